"""What every layout of result file is read into."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator

from memtrial.io.rows import composed, list_in_cell, row_errors
from memtrial.records import OK, Answer
from memtrial.results.claims import Claim

_PASSES, _FAILS = (
    ("correct", "pass", "passed", "yes", "y", "true"),
    ("wrong", "incorrect", "fail", "failed", "no", "n", "false"),
)
_NO_VERDICT = ("", "none", "null", "nan", "n/a", "error")
_FAILED_CALL = "Error: Failed to generate answer"  # what the published LoCoMo script stores as the answer
_GRADES = {"C": 1, "I": 0, "P": 0.5}  # Inspect's: correct, incorrect and partial
_VERDICT = re.compile(
    r"(llm|judge|autoeval|is)?(verdict|judge?ments?|grade|score|label|correct|pass(ed)?|votes)|eval(uation)?result"
)


@dataclass(frozen=True)
class Line:
    """A row of the file. Its id is empty if the file gives none."""

    answer: Answer
    verdicts: tuple[float | None, ...]
    errored: bool = False
    context: tuple[str, ...] | None = None  # what was retrieved, if the file has it

    @property
    def judged(self) -> bool:
        return any(verdict is not None for verdict in self.verdicts)


@dataclass
class ResultFile:
    """The rows of one result file, and what it states about its run."""

    layout: str
    lines: list[Line]
    dataset: dict[str, Any] = field(default_factory=dict)  # its name and options, where the file shows them
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # what it states of system, model and judge
    claims: list[Claim] = field(default_factory=list)
    stated_questions: int | None = None
    cutoff: str | None = None  # its name, in a file that can hold several runs
    trial: int | None = None
    notes: list[str] = field(default_factory=list)
    header: dict[str, Any] = field(default_factory=dict)  # as written, for a study that needs more of it
    sha256: str = ""
    whole_episodes: bool = False  # it is meant to cover only the episodes that it has rows of

    @property
    def repeats(self) -> int:
        """The number of verdicts per question, which is 0 in a file of answers alone."""
        return max((len(line.verdicts) for line in self.lines if line.judged), default=0)


def read_verdict(value: Any) -> float | None:
    word = str(value).strip().lower()
    if word in _NO_VERDICT:
        return None
    if word in (*_PASSES, *_FAILS):
        return float(word in _PASSES)
    try:
        number = Decimal(word.removesuffix("%").replace(",", ".")) / (100 if word.endswith("%") else 1)
        if 0 <= number <= 1:
            return float(number)
    except ArithmeticError:
        pass
    raise ValueError("should be a verdict: yes or no, correct or wrong, or a score from 0 to 1")


def read_votes(value: Any) -> tuple[float | None, ...]:
    """Read one verdict, or several: a list, an object, or a cell that spells out a list."""
    if isinstance(value, str) and (listed := re.fullmatch(r"\s*\[(.*)\]\s*", value)):
        value = re.findall(r"[^,\s'\"]+", listed[1])
    votes = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return tuple(read_verdict(_GRADES.get(str(vote), vote)) for vote in votes)


def is_verdict_name(name: str) -> bool:
    """Tell whether a field's whole name is a plain word for a verdict, as is_wrong, success and top_score are not."""
    return bool(_VERDICT.fullmatch(re.sub(r"[\W_]", "", name)))


def is_error(value: Any) -> bool:
    return bool(value) and str(value).strip().lower() not in ("", "none", "null", "nan", "false", "no", "0")


def are_verdicts(values: Iterable[Any]) -> bool:
    """Tell whether a field holds verdicts, and nothing else."""
    try:
        return bool({vote for value in values for vote in read_votes(value)} - {None})
    except ValueError:
        return False


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        raise ValueError("should be text, not an object")
    if isinstance(value, list):
        return "\n".join(_text(item) or "" for item in value)
    return None if value is None or value != value else str(value)


def read_golds(value: Any) -> tuple[str, ...]:
    value = list_in_cell(value, str)
    texts = map(_text, value if isinstance(value, list) else [value])
    return tuple(text for text in texts if text and text.strip())


_Text = Annotated[str | None, BeforeValidator(_text)]
_Texts = Annotated[tuple[str, ...], BeforeValidator(read_golds)]


class Cells(BaseModel):
    """The parts of a row that a layout can map."""

    prediction: _Text = ""  # where the layout has none
    verdict: Annotated[tuple[float | None, ...], BeforeValidator(read_votes)] = ()
    wrong: Annotated[tuple[float | None, ...], BeforeValidator(read_votes)] = ()  # the verdict, turned round
    id: _Text = None
    question: _Text = None
    gold: _Texts = ()
    episode: _Text = None
    category: _Text = None
    context: _Texts | None = None
    error: Any = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    grading: dict[str, Any] | None = None

    def line(self) -> Line:
        """Make the row. A stored verdict stands, even where the answer was lost."""
        if self.id is None and self.question is None:
            raise ValueError("has neither an id nor a question; if it is a row of totals, delete it")
        said, votes = self.prediction, self.verdict or tuple(None if v is None else 1 - v for v in self.wrong)
        known = self.model_dump(
            exclude={"prediction", "verdict", "wrong", "gold", "context", "error"}, exclude_none=True
        )
        for name in known.keys() & {"id", "episode", "category"}:  # pandas writes 7 as 7.0 in a column with a gap
            known[name] = re.sub(r"^(\d+)\.0+$", r"\1", composed(known[name].strip()))
        blank: dict[str, Any] = {"id": "", "episode": "all", "category": "uncategorized", "question": ""}
        errored = is_error(self.error) or said in (None, _FAILED_CALL)
        lost = errored and said in (None, "", _FAILED_CALL) and all(verdict is None for verdict in votes)
        status = "error" if lost else OK
        answer = Answer(**blank | known, golds=self.gold, answer=None if lost else said or "", status=status)
        return Line(answer, votes, errored, self.context)


def at_row(file: str, row: int | str) -> AbstractContextManager[None]:
    return row_errors(file, row, "docs/reference/importing.md")
