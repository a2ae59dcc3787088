# On each pull request: reruns the study, posts how the scores moved, and fails on a significant drop or a new leak.
name: memtrial

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  RUN: results/runs/mine # the run that must not get worse
  # For a paid model or judge, give each run a budget in params.yaml, and pass a key:
  # OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
  #
  # To guard a memory service against leaks, name a run on probes here, such as this one in params.yaml:
  #   service: {dataset: probes, system: add_search, set: {dataset: {path: data/logs.jsonl}, system: {url: "http://127.0.0.1:8080"}}}
  # Then start the service in the step below, and keep the results in a DVC remote (dvc remote add, dvc push).

defaults:
  run:
    shell: bash
    working-directory: "."

jobs:
  study:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0

      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"

      - name: Install
        run: pip install --requirement requirements-memtrial.txt

      # Git holds the base's hashes, but not the per-question files that a paired test needs. Those are pulled, or else
      # rebuilt. A rebuilt file counts only if it has the committed hash, since a service or a model may have changed.
      - name: Get the base's results as they were committed
        id: base
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          if ! git cat-file -e "$BASE:./$RUN/SHA256SUMS" 2> /dev/null; then
            if git cat-file -e "HEAD:./$RUN/SHA256SUMS" 2> /dev/null; then
              echo "::warning::This change brings the first results of $RUN, so there is nothing to compare them with."
              exit 0
            fi
            echo "::error::No results of $RUN are committed, so no drop can be caught. Run dvc repro, and commit results/."
            exit 1
          fi
          as_committed() {
            git show "$BASE:./$RUN/SHA256SUMS" | grep -E ' (answers|scores)\.jsonl$' | (cd "$RUN" && sha256sum --check --status)
          }
          proposed=$(git rev-parse HEAD)
          git checkout --quiet --detach "$BASE"
          if [ -n "$(dvc remote list)" ]; then dvc pull --allow-missing; fi
          if ! as_committed 2> /dev/null && ! { dvc repro "judge@$(basename "$RUN")" && as_committed; }; then
            echo "::error::The base no longer gives the answers and verdicts that were committed for $RUN, so it cannot be" \
              "compared. If it calls a service or a model, keep its results in a DVC remote (dvc remote add, dvc push)." \
              "If they are only out of date, run dvc repro on the base branch and commit them."
            exit 1
          fi
          echo "commit=$BASE" >> "$GITHUB_OUTPUT"
          git checkout --quiet --force --detach "$proposed"

      # - name: Start the pull request's service
      #   run: docker compose up --detach --wait

      - name: Run the pull request
        run: |
          if [ -n "$(dvc remote list)" ]; then dvc pull --force --allow-missing; fi
          dvc repro

      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: "./results/report.html"

      - name: Post the metrics diff
        if: steps.base.outputs.commit
        env:
          BASE: ${{ steps.base.outputs.commit }}
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          {
            echo "### Scores against the base branch"
            dvc metrics diff --md "$BASE" | grep . || echo "No change."
          } | tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" ||
            echo "::warning::Could not comment, as on a pull request from a fork. The diff is in the job's summary."

      # Add --max-drop POINTS or --min-score PERCENT for limits of your own.
      # On probes, this also fails on a new leak, and checks each of the six kinds.
      # A change to the judge or the questions is refused, unless you add --allow-different.
      - name: Fail on a significant drop
        if: steps.base.outputs.commit
        env:
          BASE: ${{ steps.base.outputs.commit }}
        run: memtrial compare "$RUN" "$BASE:$RUN" --fail-if-worse
