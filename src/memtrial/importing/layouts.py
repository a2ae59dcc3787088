"""Layouts: how a kind of result file is recognised, where its rows are, and which field is which."""

import re
import shlex
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import jmespath
from pydantic import Field, ValidationError, field_validator

from memtrial.errors import UsageError, describe
from memtrial.importing.base import Cells, Line, ResultFile, are_verdicts, at_row, is_verdict_name
from memtrial.importing.rows import Document, Rows
from memtrial.importing.special_cases import SPECIAL_CASES
from memtrial.io.console import warn
from memtrial.io.expressions import Evaluator
from memtrial.io.files import read_yaml, write_text, yaml_text
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.io.rows import Row, lower_keys
from memtrial.parts import Options
from memtrial.protocols import locomo
from memtrial.results.claims import Claim
from memtrial.results.config import ClaimMeasure

TABLE = "table"  # the name of a layout that is only a mapping
MAPPED = ("rows", "run", *Cells.model_fields)
OWN_LAYOUTS, BUNDLED_LAYOUTS = STUDY_CONF / "layout", BUNDLED_CONF / "layout"
_MOST_FIELDS_SHOWN = 30


class _Figures(Row):
    value: Decimal | None = None
    correct: int | None = None
    total: int | None = None


class HeaderClaim(Options):
    """Where a header states a score: as a `value`, or as a count of `correct` answers and their `total`."""

    source: str = "the header"
    value: str | None = None
    correct: str | None = None
    total: str | None = None
    out_of: Literal[1, 100] = 1
    measure: ClaimMeasure = "mean"
    split: str | None = None
    when: str = "`true`"

    def read(self, document: Document, run: str | None) -> list[Claim]:
        if not document.search(self.when, run):
            return []
        expressions = self.model_dump(include=set(_Figures.model_fields), exclude_none=True)
        stated = _Figures.model_validate({name: document.search(text, run) for name, text in expressions.items()})
        split = document.search(self.split, run) if self.split else None
        source = f"{self.source} of {split}" if split else self.source
        counted = Claim.of_count(stated.correct, stated.total, self.measure)
        return Claim.of(source, stated.value, self.measure, self.out_of, split) + counted


class Layout(Options):
    """A file of conf/layout. docs/reference/importing.md describes its keys."""

    name: str = TABLE
    has: list[str] = Field(default_factory=list)
    lacks: list[str] = Field(default_factory=list)
    keys: re.Pattern[str] | None = None
    when: str = "`true`"
    rows: str = "@"
    fields: dict[str, str]
    dataset: dict[str, str] = Field(default_factory=dict)
    settings: dict[Literal["system", "model", "prompt", "judge"], dict[str, str]] = Field(default_factory=dict)
    whole_episodes: bool = False
    questions: str = "`null`"
    claims: list[HeaderClaim] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)

    @field_validator("fields")
    @classmethod
    def _enough(cls, fields: dict[str, str]) -> dict[str, str]:
        if not is_complete(fields) or not fields.keys() <= set(MAPPED[1:]):
            raise ValueError(f"needs id or question, and prediction or verdict, and may have {', '.join(MAPPED[1:])}")
        return fields

    @field_validator("rows", "when")
    @classmethod
    def _parses(cls, expression: str) -> str:
        jmespath.compile(expression)
        return expression

    def fits(self, document: Document) -> bool:
        try:
            rows, holds = document.rows(self.rows), document.search(self.when)
        except ValueError:  # a function was given another layout's values
            return False
        if self.keys and not (rows.groups and all(self.keys.fullmatch(key.strip().lower()) for key in rows.groups)):
            return False
        seen = rows.columns.keys()
        # Verdicts under a name that the layout lacks must not be dropped.
        renamed = seen.isdisjoint(_names_in(self.fields.get("verdict", ""))) and any(map(is_verdict_name, seen))
        present = all(name.lower() in seen for name in self.has) and seen.isdisjoint(map(str.lower, self.lacks))
        present &= bool(self.has) or all(gives_values(document, rows, text) for text in self.fields.values())
        return present and not (renamed and self.name != TABLE) and bool(holds)

    def with_mapping(self, mapping: Mapping[str, str]) -> "Layout":
        fields = {name: text for name, text in self.fields.items() if name != "verdict" or "wrong" not in mapping}
        fields |= {name: value for name, value in mapping.items() if name != "rows"}
        # What a header says is of all its rows and of its own verdicts.
        stale = (
            {"claims": [], "notes": [], "questions": "`null`"} if mapping.keys() & {"rows", "verdict", "wrong"} else {}
        )
        return self.model_copy(update={"rows": mapping.get("rows", self.rows), "fields": fields, **stale})

    def read(self, document: Document) -> list[ResultFile]:
        """Read a file into one result per run."""
        rows = document.rows(self.rows)
        if rows.strays:
            raise UsageError(
                f"{document.file}, row {rows.strays[0]}: is not a record like the others. Fix or delete it."
            )
        named = column(document, rows, self.fields.get("run", "`null`"))
        names = [name if isinstance(name, list) else [None if name is None else str(name)] for name in named]
        order = list(range(len(rows.records)))
        if self.keys:
            order.sort(key=lambda at: int(re.sub(r"\D", "", rows.records[at].group or "") or 0))
        results = (
            self._run(document, rows, [at for at in order if isinstance(named[at], list) or run in names[at]], run)
            for run in dict.fromkeys(run for runs in names for run in runs)
        )
        special = SPECIAL_CASES.get(self.name, lambda result, _: [result])
        return [each for result in results for each in special(result, document)]

    def _run(self, document: Document, rows: Rows, chosen: list[int], run: str | None) -> ResultFile:
        columns = {name: column(document, rows, text, run) for name, text in self.fields.items() if name != "run"}
        if "error" in rows.columns:
            columns.setdefault("error", rows.columns["error"])
        if len(rows.groups) > 1:
            columns.setdefault("episode", [record.group for record in rows.records])
        lines = []
        for at in chosen:
            with at_row(document.file, rows.records[at].place):
                lines.append(self._line({name: values[at] for name, values in columns.items()}))
        with at_row(document.file, "1, the header"):
            result = self._header(document, lines, run)
        if rows.totals:
            result.notes.append(f"Left out as totals: row {', '.join(map(str, rows.totals))}.")
        if "prediction" not in columns:
            result.notes.append("No predictions were read, so the verdicts cannot be checked or made again.")
        if not result.repeats and (choice := unread_verdicts(rows, self.fields)):
            warn(f"no verdict was read from {document.file}. To take one, {choice}.")
        return result

    def _line(self, values: dict[str, Any]) -> Line:
        try:
            cells = Cells.model_validate(values)
        except ValidationError as error:
            part, _, reason = describe(error).partition(": ")
            raise ValueError(f"{self.fields.get(part, part)}: {reason}") from None
        if self.name == TABLE:
            for name in ("id", "question", "episode", "category"):
                setattr(cells, name, (getattr(cells, name) or "").strip() or None)
            cells.episode = locomo.episode_of(cells.id or "") or cells.episode
        return cells.line()

    def _header(self, document: Document, lines: list[Line], run: str | None) -> ResultFile:
        def stated(expressions: Mapping[str, str]) -> dict[str, Any]:
            return {key: value for key, text in expressions.items() if (value := document.search(text, run))}

        dataset = stated(self.dataset)
        if self.name == TABLE and not dataset and lines[0].answer.episode.startswith("locomo_"):
            dataset = {"name": "locomo"}
        settings = {part: {key: str(v) for key, v in stated(texts).items()} for part, texts in self.settings.items()}
        return ResultFile(
            self.name,
            lines,
            dataset,
            {part: options for part, options in settings.items() if options},
            [claim for entry in self.claims for claim in entry.read(document, run)],
            _Figures.model_validate({"total": document.search(self.questions, run)}).total,
            run,
            None,
            [str(note) for text in self.notes if (note := document.search(text, run))],
            lower_keys(root) if isinstance(root := document.search("@"), dict) else {},
            whole_episodes=self.whole_episodes,
        )


def _names_in(expression: str) -> set[str]:
    return {expression.lower(), *re.findall(r"[\w.]+", expression.lower())}


def unread_verdicts(rows: Rows, mapping: Mapping[str, str]) -> str:
    """Say how to map each field that could be the verdict by its values, or return "" if there is none."""
    read = {"error", *(name for text in mapping.values() for name in _names_in(text))}
    names = (name for name, values in rows.columns.items() if name not in read and are_verdicts(values))
    flags = " or ".join(shlex.join(["--map", f"verdict={name}"]) for name in names)
    return flags and f"add {flags}, or --map wrong=FIELD where yes means a wrong answer"


def is_complete(mapping: Mapping[str, str]) -> bool:
    return bool(mapping.keys() & {"id", "question"} and mapping.keys() & {"prediction", "verdict", "wrong"})


def column(document: Document, rows: Rows, text: str, run: str | None = None) -> list[Any]:
    """Return each row's value of the field that `text` names, or else of `text` as JMESPath."""
    if (values := rows.columns.get(text.lower())) is not None:
        plain = [None if isinstance(value, dict) else value for value in values]  # such as an error in place of a text
        return plain if any(value is not None for value in plain) else values
    evaluator, found = Evaluator({"_file": document.search("@"), "_run": run}), []
    for position, record in enumerate(rows.records):
        evaluator.variables.update(_group=record.group, _position=position)
        with at_row(document.file, record.place):
            found.append(evaluator.search(text, record.raw))
    return found


def mapped_layout(document: Document, mapping: Mapping[str, str]) -> Layout:
    """Make a layout of a complete mapping. Its rows are the longest plain list that has the fields."""
    fields = {name: text for name, text in mapping.items() if name != "rows"}
    lists = [document.rows(mapping["rows"])] if "rows" in mapping else document.row_lists()
    if not any(rows.records for rows in lists):
        raise UsageError(f"{document.file} has no rows{' at ' + mapping['rows'] if 'rows' in mapping else ''}.")

    def absent(rows: Rows) -> list[str]:
        return [text for text in fields.values() if not gives_values(document, rows, text)]

    rows = min(lists, key=lambda r: (len(absent(r)), bool({"[", "*"} & set(r.expression)), -len(r.records)))
    require_fields(document, rows, fields)
    return Layout(rows=rows.expression, fields=fields)


def gives_values(document: Document, rows: Rows, text: str) -> bool:
    try:
        return text.lower() in rows.columns or any(value is not None for value in column(document, rows, text))
    except UsageError:
        return False


def require_fields(document: Document, rows: Rows, mapping: Mapping[str, str]) -> None:
    for text in (text for name, text in mapping.items() if name != "rows"):
        if not gives_values(document, rows, text):
            try:
                for record in rows.records:
                    Evaluator().search(text, record.raw)
                why = "it gives no value"
            except ValueError as error:
                why = f"it fails ({str(error).splitlines()[0].rstrip(':')})"
            raise UsageError(
                f"{document.file} needs exactly one column called {text}, and as JMESPath {why}. {field_list(rows)}"
            )


def field_list(rows: Rows) -> str:
    names = [name[:60] for name, values in rows.columns.items() if not any(isinstance(v, dict) for v in values)]
    return f"Its fields are: {', '.join(names[:_MOST_FIELDS_SHOWN]) or 'none'}."


def parse_mapping(pairs: list[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.partition("="))
        if name.lower() not in MAPPED or not text:
            raise UsageError(f"--map takes NAME=COLUMN, where NAME is one of {', '.join(MAPPED)}: {pair}")
        mapping[name.lower()] = text
    if len({text.lower() for text in mapping.values()}) < len(pairs):
        raise UsageError("--map names a column, or what it holds, twice.")
    try:
        jmespath.compile(mapping.get("rows", "@"))
    except ValueError as error:
        raise UsageError(f"--map rows takes JMESPath. {error}") from None
    return mapping


def layouts_in(folder: Path) -> dict[str, Layout]:
    found = {}
    for path in sorted(folder.glob("*.yaml")):
        try:
            found[path.stem] = Layout.model_validate(read_yaml(path))
        except ValidationError as error:
            raise UsageError(f"{path}: {describe(error)}. See docs/reference/importing.md.") from None
    return found


def save_layout(layout: Layout, path: Path) -> None:
    write_text(path, yaml_text(layout.model_dump(mode="json", exclude_defaults=True)))
