# A table with one row per message, as a help desk or a database exports it.
title: one message per row
has: [role, text]
columns:
  role: [speaker, sender, from, author, author_type, author_role]
  text: [content, message, body]
  user: [user_id, customer, customer_id, requester_id]
  session: [session_id, conversation, conversation_id, ticket, ticket_id, thread_id, chat_id]
  date: [timestamp, created_at, sent_at]
fields: {role: role, text: text, user: user, session: session, date: date}
