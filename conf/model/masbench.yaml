# The answer settings that MASBench published.
defaults: [gpt-4o-mini, _self_]
temperature: 0.1
max_tokens: 1500
