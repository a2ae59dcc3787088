# Result files that vendors published, and the scores that they state for them outside the files, in percent.
# `memtrial import` knows these files by their hash, and shows the same claims.
# Mem0's files are in a fork that carries the history of mem0ai/memory-benchmarks. Its README is read at f75666d
# (April) and 4b61c5d (May); the May commit changed no result file.
kind: field
against: locomo-full-context
publishers:
  Mem0:
    sells: Mem0
    licence: Apache-2.0
    url: https://raw.githubusercontent.com/smaramwbc/statewave-memory-benchmarks/4b61c5d31b9c668a12b4f5e78064248a02c82d2b/results/platform/
    runs:
      mem0-locomo-top200:
        system: Mem0
        files:
          locomo_results.json: 36338fa6c1ca38bcf9e3fc33a5cbc3b6e53bdc4bafaeeaee0947cf13b5527911
        claims:
          - {source: "Mem0's README, April 2026", percent: "91.6"}
          - {source: "Mem0's README, May 2026", percent: "92.5"}
        notes:
          - &may The commit that raised the README's figure in May 2026 changed no result file, and holds no run that gives it.
      mem0-locomo-top50:
        system: Mem0
        files:
          locomo_top50_results.json: b4bc12d41b9864aaac747a9b58d8609ba3a0d7780ea39857d5b87a83ef3dc45a
        claims:
          - {source: "Mem0's README, April 2026", percent: "82.7"}
          - {source: "Mem0's README, May 2026", percent: "91.8"}
        notes:
          - *may
      mem0-longmemeval-top200:
        system: Mem0
        files:
          longmemeval_results.json: 58bd6d8934a54d8cd568ef481bbd3e37270c2c74a5d59713b661d4c3ddb332a1
        claims:
          - {source: "Mem0's README, April 2026", percent: "93.4"}
          - {source: "Mem0's README, May 2026", percent: "94.4"}
        notes:
          - *may
      mem0-longmemeval-top50:
        system: Mem0
        files:
          longmemeval_top50_results.json: 8bbf06e4205dce1df9c2dff9a9ddf99074865ca40019e1c5a10f0d3a37b4275c
        claims:
          - {source: "Mem0's README, April 2026", percent: "90.4"}
          - {source: "Mem0's README, May 2026", percent: "94.8"}
        notes:
          - *may
      mem0-beam-top200:
        system: Mem0
        files:
          beam_10m_results.json: e0a3578d501d29a0dec9e13218945611e61e2d859a8a4aca2d4beaf4a71d78f3
        claims:
          - {source: "Mem0's README, April and May 2026", percent: "50.5", measure: pass_rate}
          - {source: "Mem0's README, April and May 2026", percent: "48.6"}
      mem0-beam-top50:
        system: Mem0
        files:
          beam_10m_top50_results.json: fb8413c26921bf751e0ab22813a9c9a2c2cfe86660dba220a55489b02ce0aa5a
        claims:
          - {source: "Mem0's README, April and May 2026", percent: "45.5", measure: pass_rate}
          - {source: "Mem0's README, April and May 2026", percent: "41.3"}
  Memobase:
    sells: Memobase
    licence: Apache-2.0
    url: https://raw.githubusercontent.com/memodb-io/memobase/358c16bbc6d687937d79bc2f984a11c3be8da901/docs/experiments/locomo-benchmark/fixture/memobase/
    runs:
      memobase-0.0.32:
        system: Memobase 0.0.32
        files:
          memobase_eval_0503_3000.json: 3e5623255997b7d42297f1e1d687295e6e8ecc745338fed5e09697bad5400ee5
        claims:
          - {source: "Memobase's README", percent: "70.91"}
        notes:
          - &names The README calls categories 1, 3 and 4 single-hop, multi-hop and open-domain. In LoCoMo's own code they are multi-hop, open-domain and single-hop.
      memobase-0.0.37:
        system: Memobase 0.0.37
        files:
          memobase_eval_0710_3000.json: 171489e7a60dd6275027a9897270ad5a9bce83193c2b64863ecd43eba9582b5a
        claims:
          - {source: "Memobase's README", percent: "75.78"}
        notes:
          - *names
  Zep:
    sells: Zep
    licence: CC BY-NC-SA 4.0
    url: https://raw.githubusercontent.com/getzep/zep-papers/4b7f26cc76cca20743314ba9acb8c2cb6adc42f6/kg_architecture_agent_memory/locomo_eval/data/
    runs:
      zep:
        system: Zep
        files:
          zep_locomo_grades.json: 2ecb701017bb007306e88abd1af88a9cddac06098e6a7f666e4640aadce23fc6
        claims:
          - {source: "Zep's README", percent: "75.14", deviation: "0.17"}
        notes:
          - The file holds one verdict per question, so the README's ± cannot be checked.
          - The README's figures for Open Domain and Temporal are those of the temporal and the open-domain questions, in that order.
      zep-ungraded:
        system: Zep
        files:
          zep_locomo_responses.json: c4943a6e15013e8af07a079d285a0d8206282ff6815429db2f5f5d5d5ad28b6d
