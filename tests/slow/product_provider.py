"""A scripted provider that plays each product's model: it extracts every message as one memory, word for word."""

import array
import base64
import json
import math
import re
import zlib
from html import escape

from stand_in import Handler, Raw, StandIn, completion

DIMENSIONS = 1536


def vector(text, size):
    """A bag of words, in the first 1,024 places so that a product may cut it there."""
    counts = [0.0] * size
    for word in set(re.findall(r"\w+", text.lower())):
        counts[zlib.crc32(word.encode()) % min(size, 1024)] += 1
    counts[0] += 0.01
    length = math.hypot(*counts)
    return [count / length for count in counts]


def embeddings(body, size=DIMENSIONS):
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    vectors = [vector(text, size)[: body.get("dimensions")] for text in texts]
    if body.get("encoding_format") == "base64":
        vectors = [base64.b64encode(array.array("f", numbers)).decode() for numbers in vectors]
    data = [{"object": "embedding", "index": index, "embedding": numbers} for index, numbers in enumerate(vectors)]
    tokens = sum(map(len, texts)) // 4
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return Raw(200, {"object": "list", "model": body["model"], "data": data, "usage": usage})


def whole(call):
    """All the text that a call sent."""
    if "input" in call.body:
        return str(call.body["input"])
    return "\n".join(str(message["content"]) for message in call.body["messages"])


def between(text, start, end):
    return text.rpartition(start)[2].partition(end)[0].strip()


def mem0(prompt, _):
    return {"memory": [{"id": "0", "text": between(prompt, "## New Messages\n", "## Observation Date")}]}


def graphiti(prompt, body):
    """Each message is a fact between its first word and a node of its own."""
    schema = body["response_format"]["json_schema"]
    if schema["name"] == "ExtractedEntities":
        tag = "TEXT" if "</TEXT>" in prompt else "CURRENT MESSAGE"
        text = between(prompt, f"<{tag}>", f"</{tag}>")
        names = [text.split()[0].rstrip(":"), f"remark{zlib.crc32(text.encode())}"]
        return {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in names]}
    if schema["name"] == "ExtractedEdges":
        source, target = re.findall(r'"name": "(.*?)"', between(prompt, "<ENTITIES>", "</ENTITIES>"))
        time = re.search(r"\d{4}-\d\d-\d\d[ T][\d:]{8}", between(prompt, "<REFERENCE_TIME>", "</REFERENCE_TIME>"))
        fact = between(prompt, "<CURRENT_MESSAGE>", "</CURRENT_MESSAGE>")
        ends = {"source_entity_name": source, "target_entity_name": target}
        return {"edges": [{**ends, "relation_type": "SAID", "fact": fact, "valid_at": f"{time[0]}Z"}]}
    return {field: [] for field in schema["schema"]["required"]}  # no duplicates, no contradictions


def memos(prompt, _):
    if "memory list" not in prompt:
        return []  # no preferences
    said = re.findall(r"^user: (.+)", between(prompt, "Conversation:", "Your Output:"), re.MULTILINE)
    memories = [{"key": text[:40], "memory_type": "LongTermMemory", "value": text, "tags": []} for text in said]
    return {"memory list": memories, "summary": "A talk."}


def memu(prompt, _):
    if "Conversation Content:" in prompt:
        return {"segments": []}
    if "condensed version" in prompt:
        return f"<processed_content>{prompt.rpartition('Document:')[2].strip()}</processed_content>"
    if "</resource>" not in prompt:
        return "A summary."
    lines = between(prompt, "<resource>", "</resource>").splitlines() if "specific events" in prompt else []
    memory = "<memory><content>{}</content><categories><category>experiences</category></categories></memory>"
    return f"<item>{''.join(memory.format(escape(line)) for line in lines if '[assistant]' not in line)}</item>"


def evermemos(prompt, _):
    if "should_wait" in prompt:
        return {"reasoning": "One topic.", "boundaries": [], "should_wait": False}
    if "- EPISODE_TEXT:" in prompt:
        facts = between(prompt, '- EPISODE_TEXT: "', '"\n- TIME:').splitlines()
        return {"atomic_facts": {"time": between(prompt, '- TIME: "', '"'), "atomic_fact": facts}}
    if "Conversation content:" in prompt:
        said = re.findall(r'"speaker": (.*?),\s+"content": (.*?)\n {16}}', prompt, re.DOTALL)
        story = "\n".join(f"{speaker}: {text}" for speaker, text in said)
        return {"title": "A talk", "content": story, "summary": story[:200]}
    return {"core": [0], "next_queries": []}


def hindsight(prompt, _):
    if "Extract facts from the following chunk" not in prompt:  # one observation for each new fact
        ids = sorted(set(re.findall(r"\bF\d+\b", prompt)))
        return {"facts": [{"fact_id": id, "adds": "yes", "new": [f"Observed of the cat: {id}"]} for id in ids]}
    unknown = dict.fromkeys(("when", "where", "who", "why"), "N/A")
    lines = prompt.rpartition("\nContent:\n")[2].splitlines()
    return {"facts": [{"what": line, "fact_type": "world", **unknown} for line in lines]}


PLAYS = {play.__name__: play for play in (mem0, graphiti, memos, memu, evermemos, hindsight)}


class ProductHandler(Handler):
    def do_GET(self):
        payload = json.dumps({"object": "list", "data": [{"id": "gpt-4o-mini", "object": "model"}]}).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(payload))
        self.end_headers()
        self.wfile.write(payload)


class ProductProvider(StandIn):
    def __init__(self, product):
        super().__init__()
        self.RequestHandlerClass = ProductHandler
        self.play, self.size = PLAYS.get(product), DIMENSIONS
        self.script = self.reply

    def reply(self, call):
        if "input" in call.body:
            return embeddings(call.body, self.size)
        is_trial = whole(call) == "Say OK."  # by which `memtrial check` finds whether the model is served
        reply = "OK" if is_trial else self.play(whole(call), call.body)
        return completion(call, reply if isinstance(reply, str) else json.dumps(reply))
