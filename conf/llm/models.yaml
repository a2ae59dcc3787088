# What memtrial knows about each model, for answers, judges, products and the router. A name also covers its dated
# snapshots, under any vendor's prefix. A study's own conf/llm/models.yaml adds entries, or replaces them.
# A name that is not listed gets the last entry that covers it: gpt-5.6+ is every gpt-N from 5.6 on, and * is any text.
#
#   refuses         request fields that it does not take
#   ignores         request fields that it takes, to no effect
#   reasoning       optional: on unless reasoning_effort is none. always: it has no such setting.
#                   While it reasons, it takes no temperature.
#   thinks          true if it reasons by default in some other way, which memtrial leaves alone and only estimates
#   longest_output  tokens, with reasoning; by default the context window
#   caching         breakpoints: the prefix cache matches only where the request marks it. By default automatic.
#   shortest_prefix tokens that the prefix cache takes; by default 1,024
#   shutdown        the date that its maker has announced, with the successor to suggest

gpt-5.6+: &current
  refuses: [max_tokens]
  reasoning: optional
  longest_output: 128000
  caching: breakpoints
gpt-6-astra: &always {<<: *current, reasoning: always}
gpt-6.1-sol: *always
gpt-6.2-sol: *always
gpt-6.2-astra: *always
gpt-6.3-astra: *always

claude-*: &claude {caching: breakpoints, longest_output: 128000} # as cache_control, which OpenRouter converts them to
claude-haiku-4?5*: &long_prefix {<<: *claude, shortest_prefix: 4096}
claude-opus-4?[56]*: *long_prefix
gemini-2.5+: {thinks: true}
gemini-3.6+: {thinks: true, ignores: [temperature]}
gemini-2.5-flash-lite: {}
gpt-oss-*: {thinks: true}
deepseek-*flash: &deepseek {thinks: true, ignores: [temperature, presence_penalty, frequency_penalty]}
deepseek-*pro: *deepseek
deepseek-reasoner: *deepseek

gpt-4o-mini: &gpt-4o {longest_output: 16384, shutdown: 2027-01-14, successor: gpt-6-luna}
gpt-4o: *gpt-4o
gpt-4o-2024-05-13: {longest_output: 4096, shutdown: 2026-10-23, successor: gpt-6-luna}
gpt-4.1-mini: {<<: *gpt-4o, longest_output: 32768}
gpt-4.1: {<<: *gpt-4o, longest_output: 32768}
gpt-3.5-turbo: {longest_output: 4096, shutdown: 2026-10-23, successor: gpt-6-luna}

gpt-5-mini: &gpt-5
  refuses: [max_tokens]
  reasoning: always
  longest_output: 128000
  shutdown: 2026-12-11
  successor: gpt-6-luna
gpt-5: {<<: *gpt-5, successor: gpt-6.1-terra}
o3: {<<: *gpt-5, longest_output: 100000, successor: gpt-6.1-terra}
