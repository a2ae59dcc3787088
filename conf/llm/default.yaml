# The model of every bundled judge, and the one that a product extracts memories with.
model: gpt-6-luna # the LLM that judges or extracts; the model that answers is set apart
