# EVOUNA's answers to TriviaQA, with people's labels. By Wang et al. (2023). Apache-2.0.
url: https://raw.githubusercontent.com/wangcunxiang/QA-Eval/90007d39d4ef0720984f80d56a586c66d6241e70/EVOUNA/TQ.json
sha256: e01709ec6b979d3976f2f8f676dab2e2aea50e0a07f3c66d70dae358e5360d23
