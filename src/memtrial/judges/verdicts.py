"""Reading a judge's reply. What is not clearly a verdict is None, never a fail."""

import json
import re
from typing import Any

from memtrial.llm.messages import Reply

_LABELS = {"correct": 1.0, "wrong": 0.0, "incorrect": 0.0}
_JSON_LABEL = re.compile(r"""[{,]\s*["']label["']\s*:\s*["']([^"']*)["'](?=\s*[,}])""", re.I)


def label_score(label: object) -> float | None:
    return _LABELS.get(str(label).strip().lower())


def read_label(reply: Reply) -> float | None:
    """A JSON label, or a reply that is the label alone. Prose, or two labels at odds, is no verdict."""
    text = reply.visible_text
    verdicts = set(map(label_score, _JSON_LABEL.findall(text) or [text.strip("*`\"'. \n")]))
    return verdicts.pop() if len(verdicts) == 1 else None


def read_yes_or_no(reply: Reply) -> float | None:
    """The first word, or else the last: "No, it was yesterday" is a no."""
    words = re.findall(r"[^\W\d]+", reply.visible_text.lower())
    ends = words[:1] + (words[-1:] if reply.finish_reason != "length" else [])
    return next((float(word == "yes") for word in ends if word in ("yes", "no")), None)


def json_objects(reply: Reply) -> list[dict[str, Any]]:
    """The outermost JSON objects of a reply, in order, among any prose, lists or code fences."""
    text, decoder, objects, position = reply.visible_text, json.JSONDecoder(), [], 0
    while (position := text.find("{", position)) >= 0:
        try:
            value, position = decoder.raw_decode(text, position)
            objects.append(value)
        except (ValueError, RecursionError):
            position += 1
    return objects


def last_number(reply: Reply, key: str) -> float | None:
    """The number under this key, in the last object that has it."""
    value = next((found[key] for found in reversed(json_objects(reply)) if key in found), None)
    try:
        return None if value is None else float(value)
    except (ValueError, TypeError):
        return None
