defaults: [chat, _self_]
name: gpt-4.1-mini
