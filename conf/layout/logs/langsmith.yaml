# LangSmith's runs, of which only the root of each trace is read. Their own `session_id` is the project, not a chat.
title: LangSmith traces
has: [inputs, run_type]
columns: {inputs: [], outputs: [], run_type: [], extra: [], start_time: [], parent_run_id: []}
step: parent_run_id
fields:
  messages: inputs
  reply: outputs
  user: get(from_json(extra).metadata, 'user_id', 'userid', 'user')
  session: get(from_json(extra).metadata, 'session_id', 'thread_id', 'conversation_id')
  date: start_time
