# The options of every model and judge that calls an LLM.
temperature: 0 # null sends none, as reasoning models require
max_tokens: null
max_completion_tokens: null # the same limit, as OpenAI's reasoning models spell it
price: # dollars a million tokens; null takes the list price, where one is known
  input: null
  cached: null
  output: null
  longest_output: null # tokens
