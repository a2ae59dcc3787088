# LoCoMo's faulty questions and their corrections, from dial481/locomo-audit. CC BY-NC 4.0.
url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/errors.json
sha256: f298ef46263fada20688a1d672be37d4f488c6da3b19343eea55ae5c1b5fe55e
