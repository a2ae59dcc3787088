# Our own calls use Messages. A system's Chat Completions go to the compatible endpoint, which has no prefix cache.
# There are no embeddings.
defaults: [openai, _self_]
name: anthropic
base_url: https://api.anthropic.com/v1
key_variables: [ANTHROPIC_API_KEY, LLM_API_KEY]
ignores: [reasoning_effort] # fields of Chat Completions that it takes, to no effect
