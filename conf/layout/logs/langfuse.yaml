# Langfuse's traces, or its observations, of which only the root of each trace is read. One row per request.
title: Langfuse traces
has: [id, input, output]
columns:
  id: []
  input: []
  output: []
  user: [user_id, userid]
  session: [session_id, sessionid]
  timestamp: []
  start_time: [starttime]
  parent: [parent_observation_id, parentobservationid]
step: parent
fields: {messages: input, reply: output, user: user, session: session, date: timestamp || start_time}
