defaults: [chat, _self_]
name: gpt-4o-mini
