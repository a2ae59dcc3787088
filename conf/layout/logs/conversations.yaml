# One conversation per row. OpenAI's fine-tuning lines are such rows, with no user and no date.
title: one conversation per row
has: [messages]
columns:
  messages: []
  user: [user_id]
  customer: [customer_id]
  session: [session_id]
  date: []
  timestamp: []
  created_at: []
fields:
  messages: messages
  user: user || customer
  session: session
  date: date || timestamp || created_at
