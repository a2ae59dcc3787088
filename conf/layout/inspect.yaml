# Inspect AI's logs, as .json or .eval. Each epoch is a trial.
name: Inspect
rows: samples
has: [id, epoch, input, target]
when: eval.task
fields:
  run: concat('epoch_', epoch)
  id: id
  question: >-
    if(type(input) == 'array', input[?role == 'user'] | [-1].content, input)
    | if(type(@) == 'array', [?type == 'text'].text, @)
  gold: target
  prediction: output.choices[0].message.content | if(type(@) == 'array', [?type == 'text'].text, @)
  verdict: >-
    if(scores, get(scores, _file.eval.scorers[0].name || keys(scores || `{}`)[0]).value, `null`)
    | if(type(@) == 'object', to_string(@), @)
  error: error
  # input_tokens leaves out those that were read from a cache or written to one.
  prompt_tokens: >-
    output.usage && sum(output.usage.[input_tokens, input_tokens_cache_read, input_tokens_cache_write][?@ != `null`])
  completion_tokens: output.usage.output_tokens
settings:
  model: {name: eval.model}
questions: length(eval.dataset.sample_ids || `[]`)
claims:
  - source: the header's accuracy
    value: results.scores[0].metrics.accuracy.value
    when: "!(samples[?epoch > `1`])"
notes:
  - >-
    eval.scorers[1] && concat('The verdicts are those of the first scorer, ', eval.scorers[0].name,
    '. Choose another with --map verdict=scores.NAME.value.')
