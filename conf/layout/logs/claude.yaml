# conversations.json of a Claude export. Where messages name their parents, the branch of the last one is read.
title: a Claude export
has: [chat_messages]
personal: true
columns: {chat_messages: [], account: [], created_at: []}
fields:
  user: account.uuid
  date: created_at
  messages: >-
    if(chat_messages[-1].parent_message_uuid,
      branch(index_by(chat_messages, 'uuid'), chat_messages[-1].uuid, 'parent_message_uuid'), chat_messages)
    | [].{role: sender, content: content || text}
