# What the tool loop itself says to the model.
no_tool_call: You have not looked at your memory. Call a tool first, and then answer.
nothing_stored: You have stored nothing. If this part holds anything worth remembering, call a tool to store it.
calls_as_text: That call was written as text, so nothing ran. Make it as a real tool call.
tool_error: None of your calls has worked. Correct the call, and then answer.
no_more_calls: You can make no more calls. Answer now, from what you have seen.
nothing: Nothing found.
cut: (The rest is left out, since your context is full.)
