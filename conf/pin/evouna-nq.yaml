# EVOUNA's answers to Natural Questions, with people's labels. By Wang et al. (2023). Apache-2.0.
url: https://raw.githubusercontent.com/wangcunxiang/QA-Eval/90007d39d4ef0720984f80d56a586c66d6241e70/EVOUNA/NQ.json
sha256: 617c7fd95fe4177f39e2304c943cc0abbdbf539bc8a4fb61aeaef255bed503a1
