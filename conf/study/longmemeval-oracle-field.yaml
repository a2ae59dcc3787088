# The public runs on LongMemEval's variant oracle, whose histories hold only the evidence.
kind: field
dataset: [dataset=longmemeval, dataset.variant=oracle]
field_of: {sha256: 821a2034d219ab45846873dd14c14f12cfe7776e73527a483f9dac095d38620c}
publishers:
  TrueMemory:
    licence: AGPL-3.0
    sells: TrueMemory
    url: https://raw.githubusercontent.com/buildingjoshbetter/TrueMemory/e7f1fd79e4188637f9b168337c5a219af890a613/benchmarks/longmemeval/results/
    source: Its README. Four files do not name their variant, and give the scores that the README lists under oracle.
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
          truememory_pro_longmemeval_run1.json: 0dd564e3f923d3d8bb880552a76ca201c93968be73e38c91f745e5a338e95696
      truememory-pro-2:
        system: TrueMemory
        trial: 2
        map: *short
        files:
          truememory_pro_longmemeval_run2.json: 1358838c2c25a1a9f40c7e1d9f1b100aaddaa4b4a55fd758f84ec63f10264451
      truememory-pro-3:
        system: TrueMemory
        trial: 3
        map: *short
        files:
          truememory_pro_longmemeval_run3.json: aad89e39d2612b50fbb918f81aa9a3357438cda459481d28828f015dd0eefd0b
      truememory-engram:
        system: Engram
        map: &long {id: question_id, question: question, gold: gold_answer, prediction: generated_answer, verdict: judge_votes}
        files:
          engram_run1.json: 933690358a87a16ab096d6c49999453f50771c7d2ae54e7ba5e97a8d69b27550
      truememory-mem0:
        system: Mem0
        map: *long
        files:
          mem0_run1.json: f4de2096e4d9a01927fc6697af12a602f7e55bcde699bed8947303e0961f2749
      truememory-supermemory:
        system: Supermemory
        map: *short
        notes: ["In 114 of its 500 rows, num_retrieved is 0."]
        files:
          supermemory_run1.json: 74b35d22ca886b11450c452100db4419f27d931bd05eff6a12cc17f8c6af9fb7
      truememory-rag:
        system: Dense retrieval of the top 100
        baseline: true
        map: *long
        files:
          rag_run1.json: 48d0eb93966b3e263ad2cc856c255e10ea5b7f1cd664e8241cdaa8b3b9ed33d9
      truememory-bm25:
        system: BM25 of the top 100
        baseline: true
        map: *long
        files:
          bm25_run1.json: ae22f2adc14b5dd0020adc8a48eb9b8d3e160b33eed706e40bd8fef44bee22f3
