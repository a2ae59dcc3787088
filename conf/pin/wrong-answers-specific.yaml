# Model-written answers to LoCoMo that are wrong in a detail, from dial481/locomo-audit. CC BY-NC 4.0.
url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/ap-baseline/v1/ap_eval_results_scored.json
sha256: a83882eda3ff02fd04dace6edddd0ceed533a245fedb3069ffde02a9503c4e3a
