# @package _global_
defaults: [{override /system: openai_agents}]
system: {window: 1024}
