"""Works out the mapping of a file in an unknown layout, from its values and the names of its fields."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

from memtrial.errors import UsageError
from memtrial.importing.base import are_verdicts, is_error, is_verdict_name, read_golds, read_votes
from memtrial.importing.layouts import column, field_list, require_fields, unread_verdicts
from memtrial.importing.rows import Document, Rows
from memtrial.io.expressions import identity
from memtrial.io.text import normalized
from memtrial.records import Answer

# Each is searched for in a field's whole name, in lower case and without its separators.
_QUESTION = re.compile(r"question(text)?$|^(q|query|input|problem|prompt)$")
_ID = re.compile(r"^(question|qa|q|qapair|doc)?id$")
_GOLD = re.compile(r"gold|truth|expected|reference|target|ideal|^gt|^(correct|true|right|ref)answers?$")
_PREDICTION = re.compile(
    r"(answer|response|predict(ion|ed)|pred|output|hypothesis|completion|reply|generated)(text|s)?$"
)
_NO_PREDICTION = re.compile(
    r"reason|rationale|explanation|think|thought|context|retriev|memories|evidence|error|categor|judge|status|label|note|class"
    r"|((?<!sa)ids?|type|date|time|model|system|speaker|user|episode|conversation|session)$"
)
_OPTIONAL = {
    "category": re.compile(r"^(category|questiontype)$"),
    "episode": re.compile(r"^(conversation|conv|episode|user|graph)(id|idx|index)?$"),
    "context": re.compile(r"^retrieved(contents?|contexts?|memories|passages)?$"),
}
HEADINGS = ("id", "question", "query", "q", "answer", "gold", "prediction", "response", "score", "correct", "verdict")
_GOLD_SHARE = 0.9  # publishers mend a few golds
_MOST_REPEATED = 0.1  # LoCoMo itself repeats 6% of one conversation's questions


class Fields:
    """What each field of some rows could be, by a benchmark's questions and by its name."""

    def __init__(self, rows: Rows, questions: Sequence[Answer]) -> None:
        self.rows = rows
        self.columns = {
            name: values
            for name, values in rows.columns.items()
            if any(value not in (None, "") for value in values)
            and not is_verdict_name(name.rpartition(".")[0])  # one of its votes
            and (not any(map(_is_nested, values)) or (is_verdict_name(name) and are_verdicts(values)))
        }
        by_text, by_id = defaultdict(list), {normalized(q.id): [q] for q in questions}
        for question in questions:
            by_text[normalized(question.question)].append(question)
        if questions:
            self.questions = self._agreeing(lambda at, value: _plain(value) in by_text, 0.5)
            self.ids = self._agreeing(lambda at, value: _plain(value) in by_id and not _is_figure(value), 0.5)
        else:
            named = [name for name in self.named(_QUESTION) if not all(map(_is_figure, self.columns[name]))]
            self.questions, self.ids = [name for name in named if "question" in name] or named, self.named(_ID)
        key = [*self.questions, *self.ids]
        self.keys = [_plain(value) for value in self.columns[key[0]]] if key else []
        self.matched = bool(questions and key)
        known = by_text if self.questions else by_id
        self._golds = [{normalized(gold) for q in known.get(key, ()) for gold in q.golds} for key in self.keys]

    def named(self, pattern: re.Pattern[str]) -> list[str]:
        return [name for name in self.columns if pattern.search(re.sub(r"[\W_]", "", name))]

    def distinct(self, names: Iterable[str], read: Callable[[Any], Any] = identity) -> list[str]:
        """Keep the first of the fields that hold the same values."""
        found: dict[tuple[Any, ...], str] = {}
        for name in names:
            found.setdefault(tuple(map(read, self.columns[name])), name)
        return list(found.values())

    def _agreeing(self, agrees: Callable[[int, Any], bool], share: float, among: Sequence[int] = ()) -> list[str]:
        """Return the fields that agree in the most rows, if they do in at least this share."""
        among = among or range(len(self.rows.records))
        counts = {name: sum(agrees(at, values[at]) for at in among) for name, values in self.columns.items()}
        return [name for name, count in counts.items() if count == max(counts.values()) >= share * len(among)]

    def _holding_golds(self, share: float) -> list[str]:
        if not (among := [at for at, accepted in enumerate(self._golds) if accepted]):
            return []
        return self._agreeing(lambda at, value: not self._golds[at].isdisjoint(_texts(value)), share, among)

    @property
    def are_results(self) -> bool:
        """Whether the rows are of questions, and no group of them is something else or repeats another."""
        groups = [{identity(r.raw) for r in self.rows.records if r.group == group} for group in self.rows.groups]
        keyed = {record.group for record, key in zip(self.rows.records, self.keys, strict=False) if key}
        outcomes = self.matched or self.questions or self.named(_PREDICTION) or any(map(is_verdict_name, self.columns))
        repeated = any(a <= b for a, b in permutations(filter(None, groups), 2))
        return bool(keyed and outcomes) and len(keyed) >= sum(map(bool, groups)) and not repeated

    def candidates(self, given: Mapping[str, str]) -> dict[str, list[str]]:
        """Return the fields that could play each part, the likeliest first. The user has settled those `given`."""
        taken = {*self.questions, *self.ids, *self.named(_QUESTION), *map(str.lower, given.values())}
        verdicts = [name for name in self.columns if is_verdict_name(name) and name not in taken]
        taken |= {*verdicts, *self.named(_NO_PREDICTION)}
        said, golds = self.named(_PREDICTION), [name for name in self.named(_GOLD) if name not in taken]
        texts = [n for n in self.columns if n not in taken | {*golds} and (n in said or _is_prose(self.columns[n]))]
        # A very good system's answers match the golds too, so one that matches is the gold only if another is left.
        matching, exact = self._holding_golds(_GOLD_SHARE), self._holding_golds(1)
        copies = [n for n in matching if n not in taken | {*golds} and (n not in said or _is_answer(n) or n in exact)]
        copies.sort(key=lambda name: (name in said, not _is_answer(name)))
        for copy in copies if not golds else filter(_is_answer, copies):
            if [name for name in texts if name != copy] or (not golds and (copy not in said or _is_answer(copy))):
                texts, golds = [name for name in texts if name != copy], golds or [copy]
        texts.sort(key=lambda name: (_is_answer(name) and not golds, name not in said))
        found = {"id": self.ids[:1], "question": self.distinct(self.questions)}
        found["gold"] = self.distinct([name for name in golds if name in matching] or golds)
        found["prediction"] = self.distinct(texts)
        verdicts.sort(
            key=lambda name: not isinstance(self.columns[name][0], list | dict)
        )  # votes say more than their majority
        found["verdict"] = self.distinct(verdicts, _majority)
        found |= {part: names for part, pattern in _OPTIONAL.items() if len(names := self.named(pattern)) == 1}
        found["context"] = [name for name in found.get("context", ()) if _is_prose(self.columns[name])]
        return {part: names for part, names in found.items() if part not in given}


def infer(
    document: Document, given: Mapping[str, str], benchmarks: Iterable[tuple[str, list[Answer]]], command: Sequence[str]
) -> tuple[dict[str, str], str | None]:
    """Complete a mapping, and name the benchmark that the rows match. A refusal ends in `command` with a mapping."""
    lists = [document.rows(given["rows"])] if "rows" in given else document.row_lists()
    fields, others, benchmark = _choose_rows(lists, benchmarks)
    rows = fields.rows
    if not rows.records:
        raise UsageError(f"{document.file} has no rows{' at ' + given['rows'] if 'rows' in given else ''}.")
    require_fields(document, rows, given)
    found = fields.candidates(given)
    mapping = {"rows": rows.expression} | {part: names[0] for part, names in found.items() if names} | dict(given)
    doubts = [f"the {part} could be {' or '.join(names)}" for part, names in found.items() if len(names) > 1]
    if others:
        doubts.insert(0, f"the rows could be {' or '.join(other.rows.expression for other in (fields, *others))}")
    if "gold" not in mapping and (answers := [name for name in found.get("prediction", ()) if _is_answer(name)]):
        doubts += [] if fields.matched else [f"{answers[0]} could be the gold or the prediction"]
        mapping |= {"gold": answers[0]} if answers[0] != mapping["prediction"] else {}
    if not mapping.keys() & {"verdict", "wrong"} and (choice := unread_verdicts(rows, mapping)):
        doubts.append(f"no field has a plain name for a verdict, so to take one, {choice}")
    for part, other in (("question", "id"), ("prediction", "verdict")):
        if not mapping.keys() & {part, other}:
            doubts.append(f"no field is known to be the {part}")
            mapping[part] = "FIELD"
    if not doubts and "run" not in given and _holds_several_runs(document, rows, mapping):
        doubts.append("many questions have several outcomes, as if of several runs (--map run=FIELD parts them)")
    if doubts:
        raise UsageError(
            f"{document.file} is in no layout that memtrial can be sure of: {'; '.join(doubts)}. {field_list(rows)} "
            f"Check this command, and run it:\n  {shlex.join([*command, *arguments(mapping, benchmark)])}"
        )
    distinct = {identity(record.raw) for record in rows.records}
    if not (fields.matched or rows.groups or "id" in mapping) and len(distinct) < len(rows.records):
        mapping["rows"] = f"unique({mapping['rows']})"  # otherwise, joining finds the second rows
    return mapping, benchmark


def arguments(mapping: Mapping[str, str], benchmark: str | None) -> list[str]:
    """Return the words of a command that give this mapping."""
    pairs = (f"{part}={text}" for part, text in mapping.items() if (part, text) != ("rows", "@"))
    return [*([f"dataset={benchmark}"] if benchmark else []), *(word for pair in pairs for word in ("--map", pair))]


def _choose_rows(
    lists: list[Rows], benchmarks: Iterable[tuple[str, list[Answer]]]
) -> tuple[Fields, list[Fields], str | None]:
    """Return the likeliest list of rows, the others that are not the same rows again, and their benchmark."""
    name = None
    for name, questions in benchmarks:  # noqa: B007
        if found := [fields for rows in lists if (fields := Fields(rows, questions)).are_results]:
            break
    else:
        name, found = None, [fields for rows in lists if (fields := Fields(rows, ())).are_results]
    found = [fields for fields in found if not any(other.rows.expression in fields.rows.inside for other in found)]
    if not found:
        return Fields(max(lists, key=lambda rows: len(rows.records)), ()), [], None
    best = max(found, key=lambda fields: (len(set(fields.keys)), len(fields.columns)))
    held = {identity(record.raw) for record in best.rows.records}
    others = [fields for fields in found if not held.issuperset(identity(r.raw) for r in fields.rows.records)]
    return best, [fields for fields in others if fields.rows.expression != "@"], name or None


def _holds_several_runs(document: Document, rows: Rows, mapping: Mapping[str, str]) -> bool:
    def distinct(*parts: str) -> int:
        columns = [column(document, rows, mapping[part]) for part in parts if part in mapping]
        return len({identity(row) for at, row in enumerate(zip(*columns, strict=True)) if not is_error(errors[at])})

    errors, questions = column(document, rows, mapping.get("error", "error")), ("id", "question", "episode")
    return distinct(*questions, "prediction", "verdict") - (count := distinct(*questions)) > max(
        1, _MOST_REPEATED * count
    )


def _plain(value: Any) -> str:
    return normalized(value) if isinstance(value, str) else "" if value is None else str(value)


def _texts(value: Any) -> Iterable[str]:
    return () if isinstance(value, dict) else map(normalized, read_golds(value))


def _is_answer(name: str) -> bool:
    return name.rpartition(".")[2] in ("answer", "answers")


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_is_nested, value)))


def _is_figure(value: Any) -> bool:
    return bool(re.fullmatch(r"[\d\s.,%:/eE+-]*|nan|None|True|False", str(value)))


def _is_prose(values: list[Any]) -> bool:
    """Tell whether a field has words, which are not the same in every row."""
    varies = len(values) < 3 or len(set(map(identity, values))) > 1
    return varies and not all(map(_is_figure, values)) and not are_verdicts(values)


def _majority(value: Any) -> object:
    votes = read_votes(value) if are_verdicts([value]) else (str(value),)
    return (float(2 * votes.count(1) > len(votes)),) if votes[1:] else votes
