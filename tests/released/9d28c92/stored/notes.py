import json
import os
import urllib.request


def post(route, **body):
    with urllib.request.urlopen(f"{os.environ['OPENAI_BASE_URL']}/{route}", json.dumps(body).encode()) as response:
        return json.load(response)


def say(text):
    reply = post("chat/completions", model="gpt-4o-mini", messages=[{"role": "user", "content": text}])
    return reply["choices"][0]["message"]["content"]


class Notes:
    def __init__(self, api_key):
        self.notes = []

    def reset(self):
        self.notes = []

    def ingest(self, context, turns):
        post("embeddings", model="text-embedding-3-small", input=context)
        self.notes = [{"text": say(context), "sources": [turn.id for turn in turns]}, say(context)]

    def retrieve(self, question, date):
        return [*self.notes, say(f"{question} {date}")]

    def memories(self):
        return self.notes
