"""Runs whose every text is markup, and a reader of the data inside a report."""

import base64
import csv
import gzip
import json
import re
from pathlib import Path

MARKUP = (
    "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!-- <b>bold</b> &amp; "
    "{{ 7*7 }} ${x} $\\frac{1}{$ \"quoted' #ffffff"
)
AGENT = """
class Agent:
    def __init__(self, knows):
        self.knows = knows
    def reset(self): ...
    def ingest(self, context):
        self.context = context
    def query(self, question):
        if "raises" in question and self.knows < 3:
            raise ValueError("no")
        return self.context if int(question.split()[1]) < self.knows else "No idea"
"""


def marked_up_runs(memtrial):
    """Of questions 0 to 3, `weak` gets 0 right and fails on 3, `strong` gets 0 to 2, and `reader` retrieves."""
    with Path("own.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [[f"{MARKUP} key{n}", f"Question {n} {MARKUP}", f"key{n}", "<i>$x$" if n else "plain"] for n in range(4)]
        rows[3][1] += " raises"
        csv.writer(file).writerows([["context", "question", "answer", "category"], *rows])
    Path("marked.py").write_text(AGENT)
    data = ["run", "dataset=file", "dataset.path=own.csv", "allow_failed=1"]
    for name, knows in (("weak", 1), ("strong", 3)):
        memtrial(*data, "system=custom", "system._target_=marked.Agent", f"+system.knows={knows}", f"out={name}").ok()
    memtrial(*data, "system=full_context", "out=reader").ok()
    return ["weak", "strong", "reader"]


def embedded(path):
    kind, text = re.search(r'<script id="data" type="(.*?)">(.*?)</script>', Path(path).read_text("utf-8")).groups()
    return json.loads(text if kind == "application/json" else gzip.decompress(base64.b64decode(text)))
