# Langfuse's traces, or its observations, of which only the root of each trace is read. One row per request.
title: Langfuse traces
has: [id, input, output]
columns:
  id: []
  input: []
  output: []
  user: [user_id]
  session: [session_id]
  timestamp: []
  start_time: []
  parent: [parent_observation_id]
step: parent
fields: {messages: input, reply: output, user: user, session: session, date: timestamp || start_time}
