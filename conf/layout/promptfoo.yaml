# What `promptfoo eval --output FILE.json` writes. Each pair of a provider and a prompt is a run, and each repeat a trial.
name: promptfoo
rows: results.results
has: [testIdx, promptIdx, success, provider]
fields:
  run: concat(provider.label || provider.id, '_prompt_', promptIdx)
  id: testIdx
  question: vars.question || vars.query || prompt.raw
  gold: testCase.assert[?contains(['equals', 'contains', 'icontains'], type)].concat(value)
  prediction: response.output && to_string(response.output)
  # The reason 2 is an error of the provider. 1 is a failed assertion, as which a grader's own error is stored too.
  verdict: >-
    if(failureReason == `2` || gradingResult.metadata.graderError ||
    gradingResult.componentResults[?!pass && (metadata.graderError || match(reason, '^API (call )?error'))],
    `null`, success)
  error: failureReason == `2`
settings:
  model: {name: "match(_run, '(.*)_prompt_')"}
  prompt: {name: "results.prompts[1] && match(_run, '_(prompt_\\d+)$')"}
claims:
  - correct: results.stats.successes
    total: sum([results.stats.successes || `0`, results.stats.failures || `0`])
    when: length(results.prompts || `[]`) == `1`
