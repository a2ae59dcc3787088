# Any compatible server of your own. This address suits vLLM and `transformers serve`;
# Ollama listens on port 11434 and llama.cpp on 8080.
defaults: [openai, _self_]
name: local
base_url: http://127.0.0.1:8000/v1
key_variables: [LLM_API_KEY]
key_required: false # calls are sent without a key if none is set
timeout: 1800
ignores: [max_completion_tokens] # as Ollama does, so the limit is sent as max_tokens
swaps_models: true # so a cached reply is reused only if the model that wrote it is still loaded
