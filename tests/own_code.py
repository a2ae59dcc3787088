"""Source for a user's module, mine.py, and what tests of outside code read back."""

import json
import textwrap
from pathlib import Path

from support import read_lines

HEAD = """
import json, os, signal, sys, time, urllib.request
from pathlib import Path

def post(route, timeout=60, **body):
    url = f"{os.environ['OPENAI_BASE_URL']}/{route}"
    with urllib.request.urlopen(url, json.dumps(body).encode(), timeout) as response:
        return response.read().decode()

def request(text):
    return {"model": "gpt-4o-mini", "max_tokens": 5, "messages": [{"role": "user", "content": text}]}

def say(text, timeout=60):
    return json.loads(post("chat/completions", timeout, **request(text)))["choices"][0]["message"]["content"]

def note(event):
    with open("../events", "a") as log:
        print(event, file=log)

class Base:
    def reset(self): pass
    def ingest(self, context):
        note("ingest")
        self.notes = [context]
"""
# It reads the address on import, and swallows every error, as frameworks do.
SWALLOWING = """
import json, os, urllib.request
ADDRESS = os.environ.get("OPENAI_BASE_URL")

def say(text):
    body = {"model": "gpt-4o-mini", "max_tokens": 5, "messages": [{"role": "user", "content": text}]}
    try:
        with urllib.request.urlopen(f"{ADDRESS}/chat/completions", json.dumps(body).encode()) as response:
            return json.load(response)["choices"][0]["message"]["content"]
    except OSError:
        return "Sorry"

class Agent:
    def reset(self): pass
    def ingest(self, context): say("Ingest " + context), say("Tidy" + context[-3:])
    def query(self, question): return say("Question: " + question)
"""


def write_module(source):
    Path("mine.py").write_text(HEAD + "\n" + textwrap.dedent(source))


def write_agent(body):
    write_module("class Agent(Base):\n" + textwrap.indent(textwrap.dedent(body), "    "))


def events():
    """Those since the last time. They are kept outside the working folder, whose files are in the fingerprint."""
    file = Path("../events")
    noted = file.read_text().splitlines() if file.exists() else []
    file.write_text("")
    return noted


def answers(folder="a"):
    return [answer["answer"] for answer in read_lines(f"{folder}/answers.jsonl")]


def statuses(folder="a"):
    return [answer["status"] for answer in read_lines(f"{folder}/answers.jsonl")]


def study(provider, **entry):
    options = {"system": {"_target_": "mine.Agent"}, "dataset": {"path": "own.json"}}
    options |= {"provider": {"base_url": provider.url}} | entry.pop("set", {})
    run = {"dataset": "locomo", "system": "custom", "set": options, **entry}
    Path("params.yaml").write_text(json.dumps({"runs": {"a": run}}))


def stages(memtrial):
    memtrial("stage", "compose").ok()
    return "".join(memtrial("stage", stage, "a").ok().err for stage in ("answer", "judge", "aggregate"))
