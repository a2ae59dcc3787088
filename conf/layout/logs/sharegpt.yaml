# ShareGPT, as FastChat and most fine-tuning tools write it.
title: ShareGPT
has: [conversations]
columns: {conversations: [], user: [user_id]}
fields: {messages: conversations, user: user}
