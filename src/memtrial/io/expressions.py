"""Evaluates JMESPath, with keys in any letter case, a few more functions, and variables such as `_group`."""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import jmespath
from jmespath import functions
from jmespath.visitor import TreeInterpreter

from memtrial.io.rows import lower_keys

# A number with a point is read as a Decimal, so that 1.10 stays as typed. JMESPath knows a type by its name.
functions.TYPES_MAP["Decimal"] = "number"
functions.REVERSE_TYPES_MAP["number"] += ("Decimal",)
_ANY: Any = {"types": []}


class _Functions(functions.Functions):
    @functions.signature(_ANY, _ANY, {"types": ["string"]})
    def _func_branch(self, nodes: Any, leaf: Any, parent: str) -> list[Any]:
        """Return the nodes of a tree, which are given by id, from its root to a leaf."""
        if not nodes:
            return []
        if not isinstance(nodes, dict) or str(leaf) not in nodes:
            raise ValueError(f"the conversation ends at the message {leaf!r}, which it does not have")
        path: dict[str, Any] = {}
        while (id := str(leaf)) not in path and isinstance(node := nodes.get(id), dict):
            path[id], leaf = node, node.get(parent)
        return list(reversed(path.values()))

    @functions.signature(_ANY | {"variadic": True})
    def _func_concat(self, *parts: Any) -> str | None:
        return None if None in parts else "".join(map(str, parts))

    @functions.signature(_ANY)
    def _func_from_json(self, value: Any) -> Any:
        return json.loads(value) if isinstance(value, str) and value.strip() else value

    @functions.signature(_ANY, _ANY | {"variadic": True})
    def _func_get(self, value: Any, *keys: Any) -> Any:
        fields = lower_keys(value) if isinstance(value, dict) else {}
        return next((fields[name] for key in keys if (name := str(key).strip().lower()) in fields), None)

    @functions.signature(_ANY, _ANY, _ANY)
    def _func_if(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    @functions.signature(_ANY, {"types": ["string"]})
    def _func_index_by(self, items: Any, key: str) -> dict[str, Any]:
        return {str(item.get(key)): item for item in items or () if isinstance(item, dict)}

    @functions.signature(_ANY, {"types": ["string"]})
    def _func_match(self, text: Any, pattern: str) -> str | None:
        try:
            found = None if text is None else re.search(pattern, str(text))
        except re.error as error:
            raise ValueError(f"{pattern} is no regular expression: {error}") from None
        return found[found.lastindex or 0] if found else None

    @functions.signature(_ANY, {"types": ["string"]}, {"types": ["string"]})
    def _func_replace(self, text: Any, old: str, new: str) -> str | None:
        return None if text is None else str(text).replace(old, new)

    @functions.signature({"types": ["array"]})
    def _func_unique(self, items: list[Any]) -> list[Any]:
        return list({identity(item): item for item in items}.values())


class Evaluator(TreeInterpreter):
    """Evaluates expressions with one set of variables."""

    def __init__(self, variables: Mapping[str, Any] | None = None) -> None:
        super().__init__(jmespath.Options(custom_functions=_Functions()))
        self.variables = dict(variables or {})

    def search(self, expression: str, value: Any) -> Any:
        """Return what the expression gives for the value. Raises ValueError."""
        return self.visit(jmespath.compile(expression).parsed, value)

    def visit_field(self, node: Any, value: Any) -> Any:
        if (name := node["value"]) in self.variables:
            return self.variables[name]
        if not isinstance(value, dict):
            return None
        return value[name] if name in value else lower_keys(value).get(name.lower())

    def visit_literal(self, node: Any, value: Any) -> Any:
        return Decimal(str(node["value"])) if isinstance(node["value"], float) else node["value"]


def identity(value: Any) -> str:
    """Return a text that is the same for equal values."""
    return json.dumps(value, sort_keys=True, default=str)
