file: prompt/plain.txt
typical_reply_tokens: 20 # for estimates only
