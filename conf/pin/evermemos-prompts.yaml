# EverMemOS's evaluation prompts (Apache-2.0), as the LoCoMo audit holds them.
url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/evaluation/config/prompts.yaml
sha256: ba4f668e72c3fba74a58b8ee56064568fb9c6aae1441e4f0f7a8f5edba498ee9
