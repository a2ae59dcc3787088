# conversations.json of a ChatGPT export. Edits and retries make a tree, whose current branch ends at `current_node`.
title: a ChatGPT export
has: [mapping, current_node]
personal: true
columns: {mapping: [], current_node: [], create_time: []}
fields:
  date: create_time
  messages: >-
    branch(mapping, current_node, 'parent')[].message | [].{
      role: if(metadata.is_visually_hidden_from_conversation, 'system',
        if((recipient || 'all') == 'all' && contains(['text', 'multimodal_text'], content.content_type), author.role, 'tool')),
      content: content.parts || content.text
    }
