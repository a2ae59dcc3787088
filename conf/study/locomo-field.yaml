# The public LoCoMo runs that have per-question files. A model, prompt or judge is named here only if the publisher's
# files, README or scripts state it at the pinned commit. A script shows what it would run, not what was run.
kind: field
dataset: [dataset=locomo]
field_of: {sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4}
publishers:
  TrueMemory:
    licence: AGPL-3.0
    sells: TrueMemory
    url: https://raw.githubusercontent.com/buildingjoshbetter/TrueMemory/e7f1fd79e4188637f9b168337c5a219af890a613/benchmarks/locomo/results/
    source: Its README and scripts give every system the same prompts. Answers are cut at 200 tokens.
    model: gpt-4.1-mini
    prompt: TrueMemory's
    judge: TrueMemory's prompt
    judge_model: gpt-4o-mini
    runs:
      truememory-evermemos:
        system: EverMemOS
        notes: [Its retrieval was computed beforehand; the script only answers and judges.]
        files:
          evermemos_v2_run1.json: a78c5ef2c89c8435752f552896ef0b107663bcc04c38031b6ac2bff8c34cf19f
      truememory-pro:
        system: TrueMemory
        notes: ["This is the Pro tier, and the first of its three published trials."]
        files:
          truememory_pro_v060_run1.json: 8e88f1aa6475a77528e726c64797f4b370f9b040e1e1b2dccafe4bb2a4847270
      truememory-engram:
        system: Engram
        files:
          engram_v2_run1.json: a861c026ad18496f8f2fc41d463869ce2346ddbce03482f7342c4e59bfb271ba
      truememory-supermemory:
        system: Supermemory
        notes: ["In 260 of its 1,540 rows, num_retrieved is 0."]
        files:
          supermemory_v2_run1.json: 91f503f9ad1d6c6b6e21c25161eebd5d8c5c9e1c1c95acb62d3dd4c7dec575cd
      truememory-mem0:
        system: Mem0
        files:
          mem0_v2_run1.json: d82619980ccc224772b0e053dafedf1e0497f086335a14f0f4a88ce456c370e0
      truememory-rag:
        system: Dense retrieval of the top 100
        baseline: true
        files:
          rag_v2_run1.json: 06afbebc0af33a17de391f765c581b5b6be652b60ffa221d86dbae43652b31bb
      truememory-bm25:
        system: BM25 of the top 100
        baseline: true
        files:
          bm25_v2_run1.json: 135992c16bbe92e8b0d5e3c2d86cdf8fa200e629cf72a061eb885492c1a1f268
  MIRIX:
    licence: MIT
    sells: MIRIX
    url: https://raw.githubusercontent.com/Mirix-AI/MIRIX/33e4bde55b005508111bd9f354b74050a0da0c7b/public_evaluations/
    source: >-
      Its README names the model for MIRIX, Mem0 and LangMem. The other three scripts read theirs from the environment.
      Its two copies of llm_judge.py have the same prompt and model. The answer prompts differ.
    judge: MIRIX's llm_judge.py
    judge_model: gpt-4o-mini
    runs:
      mirix-1:
        system: MIRIX
        model: gpt-4.1-mini
        prompt: the agent's own
        trial: 1
        files:
          evaluation_metrics/evaluation_metrics_run1.json: 610558f09cae3ae1e9230f9c3f15f03b11065dd22f96bc83740f8bf5e9d0f060
      mirix-2:
        system: MIRIX
        model: gpt-4.1-mini
        prompt: the agent's own
        trial: 2
        files:
          evaluation_metrics/evaluation_metrics_run2.json: f851aa39ff07cdb484c5e9fad68f8d39bbccb6af3bb19245809c449fb643c349
      mirix-3:
        system: MIRIX
        model: gpt-4.1-mini
        prompt: the agent's own
        trial: 3
        files:
          evaluation_metrics/evaluation_metrics_run3.json: 003fcb15b7bcd6d0deb5fb1ece12256c902ceb6282f6ef7b5287b269b8e795ab
      mirix-langmem:
        system: LangMem
        model: gpt-4.1-mini
        prompt: ANSWER_PROMPT
        files:
          baselines/mem0/evaluation/eval_results/langmem_results.json: 2c797b4fe732a7fcd7db58e627de21832134a0177e3753525ecf3314cbf467e4
      mirix-mem0:
        system: Mem0
        model: gpt-4.1-mini
        prompt: ANSWER_PROMPT
        files:
          baselines/mem0/evaluation/eval_results/mem0_results_top_30_filter_False_graph_False.json: 9b14f5752a7ea0e0d9c392abccf6f9e3c4ddb8c75d76cf3b99deea30aaee259c
      mirix-zep:
        system: Zep
        prompt: ANSWER_PROMPT_ZEP
        notes: [This is the run made with Mem0's scripts. For Zep the README names another file from Zep's own scripts.]
        files:
          baselines/mem0/evaluation/eval_results/zep_search_results.json: 38e0a4559ae21b365e1540af743bdbc642f5010bcfd90ae1bf897ff6604f1e98
      mirix-rag-whole:
        system: Full context
        prompt: PROMPT of rag.py
        baseline: true
        notes: [Its chunk size of -1 makes rag.py give the model the whole conversation.]
        files:
          baselines/mem0/evaluation/eval_results/rag_results_-1_k1.json: 4730ee3fd81b91c5e1823f8fdea4c73e984b1c96b5d15b0d84f78bbf92d51062
      mirix-rag-500:
        system: Dense retrieval of one 500-token chunk
        prompt: PROMPT of rag.py
        baseline: true
        files:
          baselines/mem0/evaluation/eval_results/rag_results_500_k1.json: 6e58f22bd40c86d288c4649237b8ffd9f40a49d7dbe2f270e24cfdab1c4cba8d
  EverMind:
    licence: Apache-2.0
    sells: EverMemOS
    url: https://raw.githubusercontent.com/EverMind-AI/EverOS/5cb4ccdb6e95a31d0e6e9a56936bb3dab73dabaa/evaluation/locomo_evaluation/results_ref/locomo_evaluation_event_log/
    source: The model is that of config.py, and the judge that of stage5_eval.py. The scripts have two answer prompts.
    model: gpt-4.1-mini
    judge: EverMind's stage5_eval.py
    judge_model: gpt-4o-mini
    runs:
      evermind-evermemos:
        system: EverMemOS
        notes: [This is not the file behind EverMind's claim of 92.32.]
        files:
          judged.json: 9e9783e903f30d086c478117686a14267ce525c1011d28a0696d1c2ce0fb398b
  RedPlanetHQ:
    licence: ISC
    sells: CORE
    url: https://raw.githubusercontent.com/RedPlanetHQ/core-benchmark/0a73c18a02b82a88885b8ea2f5b655d644d432c5/locomo/evals/
    source: Its scripts answer and judge with the model of lib/model.server.js.
    model: gpt-4.1
    prompt: CORE's qaService.js
    judge: CORE's evaluateService.js
    judge_model: gpt-4.1
    runs:
      core:
        system: CORE
        notes: ["Its README gives 85%, beside counts of 1,205 answers, which are not those of these files."]
        files:
          evaluation_locomo1.json: 1f4b73c1261eb866e6936dd60ffbb5d8dcfc34c5dfefd9b965f187facdeec17d
          evaluation_locomo2.json: 107c57a9c44b080bce2920b25ae135145a40dee1246d1aea21cfe8c3cdc3a7a9
          evaluation_locomo3.json: 175cda223cd53da739cdd93b637edaf31516902edace29a38f2dce449324f159
          evaluation_locomo4.json: cebc88cbb43a03347dfc1ac09d50b6250a7aefbae41b5c0db116d8a2fc8ade6c
          evaluation_locomo5.json: d3944d62caea40c73f9f3bc25b3ae77e6d36f1debc668fb524ad7d553f5af8d8
          evaluation_locomo6.json: 00bedeb1f5401d5daf4fca69ec9486299682dc74965d5ca1e8cc47953c0aad6b
          evaluation_locomo7.json: 7d716cccd2bd2769188bcaf682c7165d9077cad8546862ab4821c32b6903623b
          evaluation_locomo8.json: b56e83506f637deb609cb7522e3b0cd54ffc8dd296de76edd181baf85063563d
          evaluation_locomo9.json: d77d86971fb8a33e26a7759f42590d68f61b6cc6456a3946d8d466dc00e6be61
          evaluation_locomo10.json: 88ac12d44928727123753ebaa88f55027667960e53539c7fc5b47938951ae3ff
  MemoryLake:
    sells: MemoryLake
    url: https://raw.githubusercontent.com/memorylake-ai/memorylake-locomo-benchmark/4ede2a6a37eebc6897c585a7a7bb1cffa287b8b6/
    source: It publishes no script for the run. Its README names its competitors' model, and neither its own nor a judge.
    runs:
      memorylake:
        system: MemoryLake
        claims: [{source: "MemoryLake's README", percent: "94.03"}]
        files:
          locomo_result_1.json: dc4a38b16e64b4c807bbe492f0c619201b8b19272c663c227e7b925ccc57e895
          locomo_result_2.json: 742a466394d83f9519327bd1210138203c4e7f2b90658d94c34f7318e907398b
          locomo_result_3.json: 096eb58b7ce523d46ef625008903a38d55e015c0d04862f6db454392b2782185
          locomo_result_4.json: e2f1f04c54977ecf1a357e86467da250236d8ea53390be998dc3091d1a65067d
          locomo_result_5.json: 73fae77f9c88787a3558dfa8a3537f5eb5e0cbb47e82e0f227f800fca84eefb9
          locomo_result_6.json: 49383e2c8a80eb4a3c54f21cbb9cad9b8ed418357fe8502f0fa8d34e1a76f6d2
          locomo_result_7.json: 5456d08dabf33a5c90c7bc00d063a4d1837fd38f580e30495629819f9fef30ac
          locomo_result_8.json: 5f392344c18544fdfc7a8b5555b63413c4dcf74a232bdc86bc7f51ffdcd0e1c6
          locomo_result_9.json: 9473e55d47c5a294b07034acf575decb5342d68b3fb380b64b3520e16bc3b790
          locomo_result_10.json: 7bcb8c9b11c9fe17eca75260b79685f42b1d8ea35db60b26fb9f013c3c32349d
  planetaryescape:
    licence: MIT
    url: https://raw.githubusercontent.com/planetaryescape/cognitive-memory-benchmarks/4ffeae9349bf630070ab3ff9d253abc4c1974207/locomo/results/v6/parallel/
    source: The files name the model and the prompt mode. The judge's model is the default of shared/metrics.py.
    prompt: mode mem0
    judge: cognitive-memory's metrics.py
    judge_model: gpt-4o-mini
    runs:
      cognitive-memory:
        system: cognitive-memory
        notes: [The publisher is the system's author. Its README calls these v6 files legacy.]
        files:
          conv0.json: b050c4bb9e86b5cf8f0dc5c844a9366df0e01bf1689f08a91433895c2aa8cbce
          conv1.json: c88826e776c0c98cc756ee088df0e81db372eb7e5d3d3de81c81b62054be650f
          conv2.json: c94f90db1c4495fc0fa52864db0e3e223b8fed9dc06f94a7375569cc02c5a50c
          conv3.json: fea76d95762698e2d4d544ac27998ec699e37b4794056f4948aeed6ea30257c5
          conv4.json: 0b3f521f7b352553e4344edc84bbadeb5ec1e594c7897be2bb057999cc07a41c
          conv5.json: 4ecab06eb6f678f1f54dd445b1ac0a5378389395657145fe95d27fad93c3e29c
          conv6.json: cfb688fa4c14fd10f91720c38fa066ccf7e2b2c5aea9931119be9a446de6c10f
          conv7.json: ba476ce66abe539f383e01a7ab90e2dbd1169d4b6075d37c3b5b9042a1a929a7
          conv8.json: 0a2cc51356c6c4d23de6320d693976c8b630988c536e0d1976d2a48d1c61a300
          conv9.json: d1e521f11e827bbe485d932cb6a3f25c638ba0eeb523844f3b6e25ce74d350bf
  Mem0:
    licence: Apache-2.0
    sells: Mem0
    source: The files name the model and the judge's model, and neither prompt.
    runs:
      mem0-top200: {system: Mem0, pinned: vendor-claims/mem0-locomo-top200}
      mem0-top50: {system: Mem0, pinned: vendor-claims/mem0-locomo-top50}
  Memobase:
    licence: Apache-2.0
    sells: Memobase
    source: The judge is that of metrics/llm_judge.py. The answering script reads its model from the environment.
    judge: Memobase's llm_judge.py
    judge_model: gpt-4o-mini
    runs:
      memobase-0.0.32: {system: Memobase, pinned: vendor-claims/memobase-0.0.32}
      memobase-0.0.37: {system: Memobase, pinned: vendor-claims/memobase-0.0.37}
  Zep:
    licence: CC BY-NC-SA 4.0
    sells: Zep
    source: The model is that of zep_locomo_responses.py, and the judge that of zep_locomo_eval.py.
    model: gpt-4o-mini
    prompt: zep_locomo_responses.py
    judge: Zep's zep_locomo_eval.py
    judge_model: gpt-4o-mini
    runs:
      zep: {system: Zep, pinned: vendor-claims/zep}
  dial481:
    licence: CC BY-NC 4.0
    source: The files name the models and the answer prompts. Its README says that the judge is EverMemOS's.
    judge: locomo
    runs:
      full-context-4o-mini-memos: {system: Full context, baseline: true, pinned: locomo-full-context/gpt-4o-mini-memos}
      full-context-4o-mini-cot: {system: Full context, baseline: true, pinned: locomo-full-context/gpt-4o-mini-cot}
      full-context-4.1-mini-memos: {system: Full context, baseline: true, pinned: locomo-full-context/gpt-4.1-mini-memos}
      full-context-4.1-mini-cot: {system: Full context, baseline: true, pinned: locomo-full-context/gpt-4.1-mini-cot}
