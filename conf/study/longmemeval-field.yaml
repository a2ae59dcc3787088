# The public runs on LongMemEval's variant s that have per-question files.
kind: field
dataset: [dataset=longmemeval] # joined to the variant oracle, which has the same questions and is small
field_of: {sha256: d6f21ea9d60a0d56f34a05b609c79c88a451d2ae03597821ea3d5a9678c3a442}
publishers:
  Mem0:
    licence: Apache-2.0
    sells: Mem0
    source: The files name the model and the judge's model, and neither prompt.
    runs:
      mem0-top200:
        system: Mem0
        notes: [The file does not show its variant. The one beside it has the question dates of s.]
        pinned: vendor-claims/mem0-longmemeval-top200
      mem0-top50: {system: Mem0, pinned: vendor-claims/mem0-longmemeval-top50}
  TrueMemory:
    licence: AGPL-3.0
    sells: TrueMemory
    url: https://raw.githubusercontent.com/buildingjoshbetter/TrueMemory/e7f1fd79e4188637f9b168337c5a219af890a613/benchmarks/longmemeval/results/
    source: Its README and script. Answers are cut at 200 tokens. It does not say whether it read the cleaned release.
    model: gpt-4.1-mini
    prompt: TrueMemory's
    judge: TrueMemory's prompt
    judge_model: gpt-4o-mini
    runs:
      truememory-pro-1:
        system: TrueMemory
        trial: 1
        map: &short {id: question_id, gold: gold, prediction: hypothesis, verdict: judge_votes}
        files:
          truememory_pro_longmemeval_s_run1.json: b99af3ea8408060f31469b873dbac2a4b2443b8063d052c31167ed1c84ea4fba
      truememory-pro-2:
        system: TrueMemory
        trial: 2
        map: *short
        files:
          truememory_pro_longmemeval_s_run2.json: b3ca6295d8b5a28e5a9bcb75a9ece9b01c9c2e3a74cdd3da28157aa0654d7f5a
      truememory-pro-3:
        system: TrueMemory
        trial: 3
        map: *short
        files:
          truememory_pro_longmemeval_s_run3.json: 1c73cd167ef3d92b2cc10bd04ca2c258f6bc9d08c221a37c12f4799424f588f1
  planetaryescape:
    licence: MIT
    sells: cognitive-memory
    url: https://raw.githubusercontent.com/planetaryescape/cognitive-memory-benchmarks/4ffeae9349bf630070ab3ff9d253abc4c1974207/longmemeval/results/
    source: The files name the models. run_longmemeval.py has its own copy of the judge's prompts, and cuts answers at 200 tokens.
    model: gpt-4o-mini
    prompt: run_longmemeval.py
    judge: cognitive-memory's run_longmemeval.py
    judge_model: gpt-4o-2024-08-06
    runs:
      cognitive-memory:
        system: cognitive-memory
        map: &rows {id: question_id, question: question, gold: ground_truth, prediction: prediction, verdict: correct}
        claims: [{source: "cognitive-memory's README", percent: "72.6"}]
        files:
          current_sdk_20260505/primary.json: 14e55c0e4c47556211393d62628930e393fea634ef7962ff91fc72683a72ac67
      cognitive-memory-rag:
        system: Dense retrieval of the top 20
        baseline: true
        map: *rows
        files:
          naive_rag_results.json: 89250a78d3a8625f035e0a97e531d1f476099961325081e56b02b8c3fc8ae14f
  Sovantica:
    licence: MIT
    sells: Engrava
    url: https://raw.githubusercontent.com/sovantica/engrava-benchmark/a200dc4331d52fb7b95cb7ffe4d7c5d01b7358f4/results/longmemeval-s/longmemeval-official/engrava/
    source: Its result record names the data, the model and LongMemEval's own reader.
    model: gpt-4o-2024-08-06
    prompt: LongMemEval's reader
    runs:
      engrava:
        system: Engrava
        claims: [{source: "Sovantica's result record", percent: "82.4"}]
        notes: [Its verdicts are in a file of their own that is not read.]
        files:
          lme-s_engrava_0.5.0_2026-07-10/hypotheses.jsonl: e371a4b0f62f1f886665b9832a126be5a660306b2d62bbd89d75ba48f5fe4bcc
