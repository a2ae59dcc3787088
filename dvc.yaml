# Small outputs are `cache: false`, and so live in git. Per-question files live in DVC's cache.
# A stage depends on the code that it imports, apart from cli/.
# tests/project/test_stage_deps.py checks these lists, and names what is missing.
vars:
  - {runs: {}, sweeps: {}} # so that params.yaml may leave either out
stages:
  data:
    desc: Generate the synthetic conversations, and notice the changes that DVC cannot.
    cmd: memtrial stage data
    always_changed: true # since DVC cannot watch a user's code, its packages or a service
    outs: [data/synthetic.json]

  compose:
    desc: Resolve each run into a slice per stage, naming data and prompts by hash. A stage reruns if its slice changes.
    cmd: memtrial stage compose
    deps: [
      src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis, src/memtrial/config,
      src/memtrial/datasets, src/memtrial/errors.py, src/memtrial/io, src/memtrial/judges, src/memtrial/llm,
      src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py, src/memtrial/pipeline,
      src/memtrial/progress.py, src/memtrial/project/files.py, src/memtrial/project/fingerprints.py,
      src/memtrial/project/old_defaults.py, src/memtrial/project/params.py, src/memtrial/project/stages.py,
      src/memtrial/prompts.py, src/memtrial/protocols, src/memtrial/race, src/memtrial/records.py, src/memtrial/results,
      src/memtrial/router, src/memtrial/systems, src/memtrial/trace, src/memtrial/workers,
      conf, data,
    ]
    params:
      - params.yaml: # all of it, so that any section may be left out
    outs:
      - results/settings: {cache: false}

  answer:
    foreach: ${runs}
    do:
      desc: Give the system each episode, and the model each question with what the system recalls.
      cmd: memtrial stage answer ${key}
      deps: [
        src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis,
        src/memtrial/config, src/memtrial/datasets, src/memtrial/errors.py, src/memtrial/io, src/memtrial/judges,
        src/memtrial/llm, src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py,
        src/memtrial/pipeline, src/memtrial/progress.py, src/memtrial/project/files.py,
        src/memtrial/project/fingerprints.py, src/memtrial/project/old_defaults.py, src/memtrial/project/params.py,
        src/memtrial/project/stages.py, src/memtrial/prompts.py, src/memtrial/protocols, src/memtrial/race,
        src/memtrial/records.py, src/memtrial/results, src/memtrial/router, src/memtrial/systems, src/memtrial/trace,
        src/memtrial/workers,
      ]
      params:
        - results/settings/${key}.yaml: [answer]
      outs:
        - results/runs/${key}/answers.jsonl
        - results/runs/${key}/contexts.jsonl
        - results/runs/${key}/answer-replies.jsonl: {persist: true}

  judge:
    foreach: ${runs}
    do:
      desc: Score each answer against its gold.
      cmd: memtrial stage judge ${key}
      deps: [
        src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis,
        src/memtrial/config, src/memtrial/datasets, src/memtrial/errors.py, src/memtrial/io, src/memtrial/judges,
        src/memtrial/llm, src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py,
        src/memtrial/pipeline, src/memtrial/progress.py, src/memtrial/project/files.py,
        src/memtrial/project/fingerprints.py, src/memtrial/project/old_defaults.py, src/memtrial/project/params.py,
        src/memtrial/project/stages.py, src/memtrial/prompts.py, src/memtrial/protocols, src/memtrial/race,
        src/memtrial/records.py, src/memtrial/results, src/memtrial/router, src/memtrial/systems, src/memtrial/trace,
        src/memtrial/workers,
        "results/runs/${key}/answers.jsonl",
      ]
      params:
        - results/settings/${key}.yaml: [judge]
      outs:
        - results/runs/${key}/scores.jsonl
        - results/runs/${key}/judge-replies.jsonl: {persist: true}

  aggregate:
    foreach: ${runs}
    do:
      desc: Compute scores with intervals clustered by episode, and hash the run.
      cmd: memtrial stage aggregate ${key}
      deps: [
        src/memtrial/__init__.py, src/memtrial/analysis, src/memtrial/errors.py, src/memtrial/io,
        src/memtrial/llm/catalog.py, src/memtrial/llm/prices.py, src/memtrial/parts.py, src/memtrial/pins.py,
        src/memtrial/pipeline/aggregate.py, src/memtrial/project/files.py, src/memtrial/project/headlines.py,
        src/memtrial/project/result_stages.py, src/memtrial/protocols, src/memtrial/records.py, src/memtrial/results,
        "results/runs/${key}/answers.jsonl", "results/runs/${key}/contexts.jsonl", "results/runs/${key}/scores.jsonl",
        "results/settings/${key}.yaml",
      ]
      outs:
        - results/runs/${key}/eval_results.json
        - results/runs/${key}/config.yaml: {cache: false}
        - results/runs/${key}/metrics.json: {cache: false}
        - results/runs/${key}/SHA256SUMS: {cache: false}
      metrics:
        - results/metrics/${key}.json: {cache: false}

  sweep:
    foreach: ${sweeps}
    do:
      desc: Run a Hydra multirun. Only its new and changed jobs are computed.
      cmd: memtrial stage sweep ${key}
      deps: [
        src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis,
        src/memtrial/config, src/memtrial/datasets, src/memtrial/errors.py, src/memtrial/io, src/memtrial/judges,
        src/memtrial/llm, src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py,
        src/memtrial/pipeline, src/memtrial/progress.py, src/memtrial/project/files.py,
        src/memtrial/project/fingerprints.py, src/memtrial/project/headlines.py, src/memtrial/project/installed.py,
        src/memtrial/project/old_defaults.py, src/memtrial/project/params.py, src/memtrial/project/stages.py,
        src/memtrial/project/sweep_stage.py, src/memtrial/prompts.py, src/memtrial/protocols, src/memtrial/race,
        src/memtrial/records.py, src/memtrial/results, src/memtrial/router, src/memtrial/systems, src/memtrial/tables,
        src/memtrial/trace, src/memtrial/workers,
        conf, data,
      ]
      params:
        - sweeps.${key}
      outs:
        - results/sweeps/${key}/runs: {persist: true}
        - results/sweeps/${key}/tables: {cache: false}
      metrics:
        - results/sweeps/${key}/metrics.json: {cache: false}
      plots:
        - results/sweeps/${key}/plot.json:
            cache: false
            template: src/memtrial/project/starter/conf/plots/sweep.json
            title: Score against each swept value, with its 95% interval
            x: value
            y: score

  tables:
    desc: Write the tables in markdown and LaTeX. Each metrics file holds the hash of its whole run.
    cmd: memtrial stage tables
    deps: [
      src/memtrial/__init__.py, src/memtrial/analysis, src/memtrial/errors.py, src/memtrial/io,
      src/memtrial/llm/catalog.py, src/memtrial/llm/prices.py, src/memtrial/parts.py, src/memtrial/pins.py,
      src/memtrial/project/files.py, src/memtrial/project/result_stages.py, src/memtrial/protocols,
      src/memtrial/race/words.py, src/memtrial/records.py, src/memtrial/results, src/memtrial/tables,
      conf/claims, conf/references.yaml, results/settings, results/metrics,
    ]
    outs:
      - results/tables: {cache: false}

  reproduce:
    foreach: [locomo-full-context, locomo-baselines, locomo-probes, locomo-field, masbench, vendor-claims]
    do:
      desc: Rebuild a study on downloaded data. It depends on the pins, so a clone with no network is up to date.
      cmd: memtrial reproduce ${item}
      deps: [
        src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis,
        src/memtrial/audit/findings.py, src/memtrial/config, src/memtrial/datasets, src/memtrial/diagnosis,
        src/memtrial/errors.py, src/memtrial/importing, src/memtrial/io, src/memtrial/judges, src/memtrial/llm,
        src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py, src/memtrial/pipeline,
        src/memtrial/progress.py, src/memtrial/prompts.py, src/memtrial/protocols, src/memtrial/race,
        src/memtrial/records.py, src/memtrial/report/figures.py, src/memtrial/results, src/memtrial/router,
        src/memtrial/studies, src/memtrial/systems, src/memtrial/tables, src/memtrial/trace, src/memtrial/workers,
        conf/memtrial.yaml, conf/model/extractive.yaml, conf/prompt/plain.yaml, conf/judge/lexical.yaml,
        conf/provider/openai.yaml, conf/system/full_context.yaml, conf/system/none.yaml, conf/system/recent.yaml,
        conf/system/bm25.yaml, conf/system/dense.yaml, conf/system/hybrid.yaml, conf/system/oracle.yaml, conf/study,
        conf/layout, conf/claims, conf/dataset/locomo.yaml, conf/dataset/longmemeval.yaml, conf/dataset/beam.yaml,
        conf/dataset/probes.yaml, conf/dataset/probes_locomo.yaml, conf/pin/beam-files.yaml,
        conf/pin/locomo-errors.yaml,
      ]
      outs:
        # .dvcignore leaves out the per-question files, which repeat non-commercial data.
        - results/${item}: {cache: false, persist: true}

  calibrate:
    desc: Set the lexical judge against people's labels. It depends on the pins, like `reproduce`.
    cmd: memtrial audit --calibrate dataset=evouna judge=lexical --out results/evouna
    deps: [
      src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis, src/memtrial/audit,
      src/memtrial/config, src/memtrial/datasets, src/memtrial/errors.py, src/memtrial/importing, src/memtrial/io,
      src/memtrial/judges, src/memtrial/llm, src/memtrial/models, src/memtrial/outside, src/memtrial/parts.py,
      src/memtrial/pins.py, src/memtrial/pipeline, src/memtrial/progress.py, src/memtrial/prompts.py,
      src/memtrial/protocols, src/memtrial/race, src/memtrial/records.py, src/memtrial/results, src/memtrial/router,
      src/memtrial/systems, src/memtrial/tables, src/memtrial/trace, src/memtrial/workers,
      conf/memtrial.yaml, conf/judge/lexical.yaml, conf/system/recorded.yaml, conf/pin/evouna-nq.yaml,
      conf/pin/evouna-tq.yaml,
    ]
    outs:
      - results/evouna/calibration.md: {cache: false}
      - results/evouna/calibration.tex: {cache: false}

  report:
    desc: Write the HTML report, its figures as SVG and PDF, and the data of `dvc plots`.
    cmd: memtrial stage report
    deps: [
      src/memtrial/__init__.py, src/memtrial/adapters, src/memtrial/agents, src/memtrial/analysis,
      src/memtrial/audit/findings.py, src/memtrial/config, src/memtrial/datasets, src/memtrial/diagnosis,
      src/memtrial/errors.py, src/memtrial/io, src/memtrial/judges, src/memtrial/llm, src/memtrial/models,
      src/memtrial/outside, src/memtrial/parts.py, src/memtrial/pins.py, src/memtrial/progress.py,
      src/memtrial/project/files.py, src/memtrial/project/result_stages.py, src/memtrial/prompts.py,
      src/memtrial/protocols, src/memtrial/race, src/memtrial/records.py, src/memtrial/report, src/memtrial/results,
      src/memtrial/router, src/memtrial/systems, src/memtrial/tables, src/memtrial/trace, src/memtrial/workers,
      conf, data, results/settings, results/metrics, results/tables,
    ]
    outs:
      - results/report.html
      - results/figures
      - results/plots: {cache: false}

plots:
  - results/plots/scores.json:
      template: src/memtrial/project/starter/conf/plots/intervals.json
      title: Score, with its 95% interval
      x: score
      y: run
  - results/plots/categories.json:
      template: src/memtrial/project/starter/conf/plots/intervals.json
      title: Score by category, with its 95% interval
      x: score
      y: row
