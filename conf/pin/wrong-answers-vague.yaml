# Model-written answers to LoCoMo that are on topic and vague, from dial481/locomo-audit. CC BY-NC 4.0.
url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/ap-baseline/v2/ap_eval_results_scored.json
sha256: 3c32acbdcf667967a4e1f9f541b06566ae5e7361dc92f79f9043af7d068adc6b
