"""Works out the mapping of a file in an unknown layout, from its values and the names of its fields."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from memtrial.analysis.matching import normalized
from memtrial.errors import UsageError
from memtrial.importing.base import is_yes_or_no, read_golds, read_votes
from memtrial.importing.layouts import column, field_list, is_complete, require_fields
from memtrial.importing.rows import Document, Rows
from memtrial.io.expressions import identity
from memtrial.records import Answer

# Each is searched for in a field's whole name, in lower case and without its separators.
_QUESTION = re.compile(r"question(text)?$|^(q|query|input|problem|prompt)$")
_ID = re.compile(r"^(question|qa|q|qapair|doc)?id$")
_GOLD = re.compile(r"gold|truth|expected|reference|target|ideal|^gt|^(correct|true|right|ref)answers?$")
_PREDICTION = re.compile(
    r"(answer|response|predict(ion|ed)|pred|output|hypothesis|completion|reply|generated)(text|s)?$"
)
_VERDICT = re.compile(r"(score|grade|verdict|correct|judge?ments?|votes|label|result|match|pass|passed|success|ok)$")
_OPTIONAL = {
    "category": re.compile(r"^(category|questiontype)$"),
    "episode": re.compile(r"^(conversation|conv|episode|user)(id|idx|index)?$"),
    "context": re.compile(r"^retrieved(contents?|contexts?|memories|passages)?$"),
}
_NEITHER = re.compile(  # prediction nor verdict
    r"reason|rationale|explanation|thinking|thought|context|retriev|memories|evidence|passage|error|exception|categor"
    r"|^(notes?|comments?|class|split|(sub)?task|difficulty|rubric)$|adversarial|abstention|cached|duration|token|(type|method|index|idx|date|time|timestamp|latency|cost|count|hash)$"
    r"|^(num|conversation|session|episode|speaker|user)|(^|_)(model|system|provider|run|epoch)(name)?$"
)
_METRIC = re.compile(r"f1|bleu|rouge|meteor|bert|precision|recall|similarity|confidence")
_JUDGES = re.compile(r"judge|grader|status|label")  # a text that is about the answer
HEADINGS = ("id", "question", "query", "q", "answer", "gold", "prediction", "response", "score", "correct", "verdict")
_MOST_SHOWN = 8
_GOLD_SHARE = 0.9  # publishers mend a few golds
_MOST_REPEATED = 0.1  # LoCoMo itself repeats 6% of one conversation's questions


class Fields:
    """What each field of some rows could be, by its name and by a benchmark's questions."""

    def __init__(self, rows: Rows, questions: Sequence[Answer]) -> None:
        self.rows = rows
        filled = {name: values for name, values in rows.columns.items() if any(v not in (None, "") for v in values)}
        votes = [name for name, values in filled.items() if _are_numbered_votes(values)]
        self.columns = {
            name: values
            for name, values in filled.items()
            if name in votes or not (name.rpartition(".")[0] in votes or any(map(_is_nested, values)))
        }
        self._by_text, self._by_id = defaultdict(list), {normalized(q.id): [q] for q in questions}
        for question in questions:
            self._by_text[normalized(question.question)].append(question)
        if questions:
            self.questions = self._most(lambda at, value: _plain(value) in self._by_text, 0.5)
            self.ids = self._most(lambda at, value: _plain(value) in self._by_id and not _is_figure(value), 0.5)
        else:
            named = [name for name in self.named(_QUESTION) if not all(map(_is_figure, self.columns[name]))]
            self.questions = self.distinct([name for name in named if "question" in name] or named)
            self.ids = self.named(_ID)[:1]
        key = [*self.questions, *self.ids]
        self.keys = [_plain(value) for value in self.columns[key[0]]] if key else []
        self.matched = bool(questions and key)

    def named(self, pattern: re.Pattern[str]) -> list[str]:
        return [name for name in self.columns if pattern.search(re.sub(r"[\W_]", "", name))]

    def distinct(self, names: Iterable[str], read: Callable[[Any], Any] = identity) -> list[str]:
        """Keep the first of the fields that hold the same values."""
        found: dict[tuple[Any, ...], str] = {}
        for name in names:
            found.setdefault(tuple(map(read, self.columns[name])), name)
        return list(found.values())

    def _most(self, agrees: Callable[[int, Any], bool], share: float, among: Sequence[int] = ()) -> list[str]:
        """Return the fields that agree in the most rows, if they do in at least this share."""
        among = among or range(len(self.rows.records))
        counts = {name: sum(agrees(at, values[at]) for at in among) for name, values in self.columns.items()}
        return [name for name, count in counts.items() if count == max(counts.values()) >= share * len(among)]

    @property
    def are_results(self) -> bool:
        """Whether the rows are of questions, and no group of them is something else or repeats another."""
        groups, keyed = defaultdict(set), set()
        for record, key in zip(self.rows.records, self.keys, strict=False):
            groups[record.group].add(identity(record.raw) if len(self.rows.groups) > 1 else "")
            keyed |= {record.group} if key else set()
        repeated = any(a is not b and a <= b for a in groups.values() for b in groups.values())
        outcomes = self.matched or self.questions or self.named(_PREDICTION) or self.named(_VERDICT)
        return bool(self.keys and outcomes) and len(keyed) == len(groups) and not repeated

    def repeats(self, other: "Fields") -> bool:
        """Tell whether these rows are some of the other's again, with no prediction or verdict that those lack."""
        shared = [name for name in self.columns if name in other.columns]
        ours, theirs = (
            set(map(identity, zip(f.keys, *map(f.columns.get, shared), strict=True))) for f in (self, other)
        )
        own = self.candidates({})
        return ours <= theirs and {*own["prediction"], *own["verdict"]} <= set(shared)

    def candidates(self, given: Mapping[str, str]) -> dict[str, list[str]]:
        """Return the fields that could play each part, the likeliest first. The user has settled those `given`."""
        ids = [name for name in self.columns if re.search(r"(?<!val)(?<!sa)ids?$", name)]
        taken = {*self.questions, *self.ids, *ids, *self.named(_QUESTION), *map(str.lower, given.values())}
        free = [name for name in self.columns if name not in taken and name not in self.named(_NEITHER)]
        said, verdict_named = self.named(_PREDICTION), self.named(_VERDICT)
        golds = [name for name in self.named(_GOLD) if name in free and name not in verdict_named]
        if self.matched:  # a very good system's answers match too, so a field named as the gold comes first
            matching = [name for name in self._golds() if name in free and (name not in said or _is_answer(name))]
            golds = [name for name in golds if name in self._golds()] or golds or matching
        free = [name for name in free if name not in golds and (name in verdict_named or name not in self.named(_GOLD))]
        verdicts = [
            name
            for name in free
            if name not in (*said, *self.named(_METRIC))
            and (_are_grades if name in verdict_named else _are_passes)(self.columns[name])
        ]
        numeric = bool(golds) and all(map(_is_figure, self.columns[golds[0]]))  # then an answer may be a number too
        predictions = [
            name
            for name in free
            if name not in (*verdicts, *self.named(_JUDGES))
            and (name in said or numeric or _is_prose(self.columns[name]))
        ]
        if self.matched and len(predictions) > 1:  # a second copy of the gold
            predictions = [n for n in predictions if not (_is_answer(n) and n in self._golds())] or predictions
        found = {"id": self.ids[:1], "question": self.distinct(self.questions), "gold": self.distinct(golds)}
        predictions.sort(key=lambda name: (_is_answer(name) and not golds, name not in said))
        found["prediction"] = self.distinct(predictions)
        found["verdict"] = self._without_majorities(self.distinct(verdicts, _votes_or_text))
        found["verdict"].sort(key=lambda name: name not in verdict_named)
        for part, pattern in _OPTIONAL.items():
            names = [name for name in self.named(pattern) if part != "context" or _is_prose(self.columns[name])]
            found[part] = names if len(names) == 1 else []
        return {part: names for part, names in found.items() if part not in given}

    def _golds(self) -> list[str]:
        known = self._by_text if self.questions else self._by_id
        golds = [{normalized(gold) for q in known.get(key, ()) for gold in q.golds} for key in self.keys]
        among = [at for at, accepted in enumerate(golds) if accepted]
        return self._most(lambda at, value: not golds[at].isdisjoint(_texts(value)), _GOLD_SHARE, among)

    def _without_majorities(self, names: list[str]) -> list[str]:
        """Drop a field that is only the majority of another's votes."""
        votes = {name: list(map(_votes_or_text, self.columns[name])) for name in names}
        majorities = [
            [(float(2 * sum(vote == 1 for vote in row) > len(row)),) for row in rows]
            for rows in votes.values()
            if all(isinstance(row, tuple) for row in rows) and max(map(len, rows)) > 1
        ]
        return [name for name in names if votes[name] not in majorities]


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
    doubts = [
        f"the {part} could be {' or '.join(names[:_MOST_SHOWN])}" for part, names in found.items() if len(names) > 1
    ]
    if others:
        doubts.insert(0, f"the rows could be {' or '.join(other.rows.expression for other in (fields, *others))}")
    if "gold" not in mapping and (answers := [name for name in found.get("prediction", ()) if _is_answer(name)]):
        doubts += [] if fields.matched else [f"{answers[0]} could be the gold or the prediction"]
        mapping |= {"gold": answers[0]} if answers[0] != mapping["prediction"] else {}
    if not mapping.keys() & {"id", "question"}:
        doubts.append("no field is known to be the question")
        texts = [name for name in found.get("prediction", ()) if name not in fields.named(_PREDICTION)]
        mapping["question"] = texts[0] if texts else "FIELD"
        if mapping.get("prediction") == mapping["question"]:
            mapping["prediction"] = next((name for name in found["prediction"] if name != texts[0]), "FIELD")
    if not is_complete(mapping):
        doubts.append("no field is known to be the prediction or the verdict")
        mapping["prediction"] = "FIELD"
    if not doubts and "run" not in given and _holds_several_runs(document, fields, mapping):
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
    whole_file = lists[-1] if len(lists[-1].records) == 1 else None
    return best, [f for f in found if f is not best and f.rows is not whole_file and not f.repeats(best)], name or None


def _holds_several_runs(document: Document, fields: Fields, mapping: Mapping[str, str]) -> bool:
    def distinct(*parts: str) -> int:
        columns = [column(document, fields.rows, mapping[part]) for part in parts if part in mapping]
        return len(set(map(identity, zip(*columns, strict=True))))

    questions = distinct("id", "question", "episode")
    return distinct("id", "question", "episode", "prediction", "verdict") - questions > max(
        1, _MOST_REPEATED * questions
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
    return varies and not all(map(_is_figure, values)) and not is_yes_or_no(values)


def _are_numbered_votes(values: list[Any]) -> bool:
    keys = {re.sub(r"\d+", "#", key) for value in values if isinstance(value, dict) for key in value}
    return len(keys) == 1 and "#" in keys.pop() and is_yes_or_no(values)


def _are_passes(values: list[Any]) -> bool:
    """Tell whether a field holds yes and no values. One number in every row may be a setting or a count."""
    return is_yes_or_no(values) and not (len(set(map(str, values))) == 1 and str(values[0])[0].isdigit())


def _are_grades(values: list[Any]) -> bool:
    """Tell whether a field is mostly figures or verdicts. Reading it then names any row that is not a verdict."""
    return 2 * sum(_is_figure(value) or isinstance(_votes_or_text(value), tuple) for value in values) > len(values)


def _votes_or_text(value: Any) -> tuple[float | None, ...] | str:
    try:
        return read_votes(value)
    except ValueError:
        return str(value)
