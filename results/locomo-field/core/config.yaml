dataset:
  name: locomo
  full_size: 1540
  limit: null
  sample: null
  sample_seed: 0
  adversarial: false
  sha256: 79fa87e90f04081343b8c8debecb80a9a6842b76a7aa537dc9fdf651ea698ff4
system:
  name: CORE
  run_by: RedPlanetHQ
  method: query
judge:
  name: CORE's evaluateService.js
  stated: true
  model: gpt-4.1
  repeats: 1
model:
  name: gpt-4.1
prompt:
  name: CORE's qaService.js
imported:
  layouts:
  - CORE
  sha256:
  - 1f4b73c1261eb866e6936dd60ffbb5d8dcfc34c5dfefd9b965f187facdeec17d
  - 107c57a9c44b080bce2920b25ae135145a40dee1246d1aea21cfe8c3cdc3a7a9
  - 175cda223cd53da739cdd93b637edaf31516902edace29a38f2dce449324f159
  - cebc88cbb43a03347dfc1ac09d50b6250a7aefbae41b5c0db116d8a2fc8ade6c
  - d3944d62caea40c73f9f3bc25b3ae77e6d36f1debc668fb524ad7d553f5af8d8
  - 00bedeb1f5401d5daf4fca69ec9486299682dc74965d5ca1e8cc47953c0aad6b
  - 7d716cccd2bd2769188bcaf682c7165d9077cad8546862ab4821c32b6903623b
  - b56e83506f637deb609cb7522e3b0cd54ffc8dd296de76edd181baf85063563d
  - d77d86971fb8a33e26a7759f42590d68f61b6cc6456a3946d8d466dc00e6be61
  - 88ac12d44928727123753ebaa88f55027667960e53539c7fc5b47938951ae3ff
  joined: true
  claims: []
  rows:
    missing: 0
    duplicate: 0
    altered: 0
    errored: 0
    unknown: 0
  set_apart:
    score: 0.8818181818181818
    questions: 1540
  counted_wrong:
    score: 0.8818181818181818
    questions: 1540
  notes:
  - Each header states a score for its own file only, so none is set against the whole.
memtrial_format: 1
