# Your own chat logs, with seeded facts planted in them and questions about those. It needs no labels.
_target_: memtrial.datasets.probes.Probes
path: null # the logs, as JSON Lines, JSON or a table. Or a LoCoMo or LongMemEval file
layout: null # a name in conf/layout/logs; null recognises it
seed: 0 # draws the facts and questions
users: null # a seeded choice of N users; null takes all
per_kind: 3 # questions of each of the six kinds, for each user
isolation: true # false leaves out that kind, and so needs only one instance of the system
history_tokens: null # the length of each user's history, without the planted turns; null takes it as it is
templates: null # a YAML file of fact templates for your domain, which are used first
builtin_templates: true # false plants only your own
leave_out: [system, tool] # roles whose messages are dropped
user_speakers: [] # the roles or names that are the user, where that is not clear; the others are the assistant
columns: # your heading for each; null takes the layout's
  user: null
  session: null
  date: null
  messages: null
  reply: null
  role: null
  text: null
sheet: null # by default the first visible one that has the columns
encoding: null # of a CSV or TSV file; by default it is detected
limit: null # the first N questions
sample: null # N questions across users and kinds
sample_seed: 0
