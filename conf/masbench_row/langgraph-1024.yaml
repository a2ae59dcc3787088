# @package _global_
defaults: [{override /system: langgraph}]
system: {window: 1024}
