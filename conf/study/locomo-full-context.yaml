# The full-context baseline of dial481/locomo-audit (CC BY-NC 4.0), rebuilt from its answers and verdicts.
# Each eval_results.json that memtrial writes must have the hash of the published one.
kind: locomo
runs:
  gpt-4o-mini-memos:
    config: {dataset: locomo, system: full_context}
    published:
      url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/fc-baseline/results/gpt-4o-mini-memos/eval_results.json
      sha256: 1c55eb0ee66f9eb784c222ec54492cc39702652baa4e6c66b7fb89a7bb8a3d8f
  gpt-4o-mini-cot:
    config: {dataset: locomo, system: full_context}
    published:
      url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/fc-baseline/results/gpt-4o-mini-cot/eval_results.json
      sha256: 08212320401c65fa9a97f78dd18adfb1d527137ec9f04b1b518420aa8e651bfe
  gpt-4.1-mini-memos:
    config: {dataset: locomo, system: full_context}
    published:
      url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/fc-baseline/results/gpt-4.1-mini-memos/eval_results.json
      sha256: f573c091606b5c7691d7801ef30aada0bc8c54e406e31da3a2f807ab1ffa02e8
  gpt-4.1-mini-cot:
    config: {dataset: locomo, system: full_context}
    published:
      url: https://raw.githubusercontent.com/dial481/locomo-audit/9493fb4b4af4256ed17a18e8fd0b3cfdeec29539/fc-baseline/results/gpt-4.1-mini-cot/eval_results.json
      sha256: 7fa10ba1d8976bdc215172f9d4e1840c015644b28e8e97de840b690051e354f3
