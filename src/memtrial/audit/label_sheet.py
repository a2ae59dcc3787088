"""Writes a sheet of answers for a person to label, and reads it back."""

import csv
import io
from pathlib import Path

from memtrial.analysis.scored import Arm, align_questions, arm_of
from memtrial.errors import UsageError
from memtrial.importing.base import read_verdict
from memtrial.io.csv_cells import escape_formula
from memtrial.io.files import sha256_of_text, write_text
from memtrial.io.rows import row_errors
from memtrial.io.table_rows import NoColumnError, table_rows
from memtrial.io.text import normalized
from memtrial.records import Answer
from memtrial.results.run_folder import RunFolder

_PAGE = "docs/reference/judges.md"


def judged_arm(run: RunFolder) -> Arm:
    """Return the run's scored answers, and refuse a run that has no verdicts."""
    align_questions([arm := arm_of(run)])
    return arm


def write_sheet(arm: Arm, size: int, seed: int, file: Path) -> int:
    """Write a random sample of answers, and return its size. It shows no verdict, which could sway a label."""
    if file.exists():
        raise UsageError(f"{file} exists, and may hold someone's labels. Choose another file.")
    if file.suffix.lower() != ".csv":
        raise UsageError(f"The sheet is a CSV file, so --out should end in .csv: {file}")
    # In random order too, so that labelling the first rows only still gives a random sample.
    answers = sorted((row.answer for row in arm.rows), key=lambda a: sha256_of_text(f"{seed} {a.id}"))[:size]
    text = io.StringIO()
    sheet = csv.writer(text)
    sheet.writerow(["key", "question", "gold", "answer", "label"])
    for answer in answers:
        sheet.writerow(
            [_key(answer), *map(escape_formula, (answer.question, " | ".join(answer.golds), answer.answer or "")), ""]
        )
    write_text(file, "\ufeff" + text.getvalue())
    return len(answers)


def read_sheet(arm: Arm, file: Path) -> tuple[dict[str, float], int]:
    """Return the labels by question id, and the number of rows that have none."""
    if not file.is_file():
        raise UsageError(f"There is no file {file}.")
    ids = {_key(row.answer): row.answer.id for row in arm.rows}
    labels: dict[str, float] = {}
    blank = 0
    try:
        for number, row in table_rows(file, {"key": ("key",), "label": ("label",)}, None, ("key", "label")):
            with row_errors(file, number, _PAGE):
                if (label := _label(row["label"])) is None:
                    blank += bool(str(row["key"]).strip())
                elif (id := ids.get(normalized(str(row["key"])))) is None:
                    raise ValueError(f"the key {row['key']!r} is that of no answer of {arm.label}")
                elif labels.setdefault(id, label) != label:
                    raise ValueError("this answer has another label in an earlier row")
    except NoColumnError:
        raise UsageError(f"{file} needs one column `key` and one `label`, as --sample writes them.") from None
    if not labels:
        raise UsageError(f"{file} has no labels. Write correct or wrong in the column `label`.")
    return labels, blank


def _label(cell: object) -> float | None:
    try:
        return read_verdict(cell)
    except ValueError:
        raise ValueError(f"the label should be correct or wrong, not {cell!r}") from None


def _key(answer: Answer) -> str:
    """Return a row's key. It covers the answer, so one run's labels are never read as another's."""
    # The letter keeps a spreadsheet from taking it for a number.
    return "k" + sha256_of_text(f"{answer.id}\n{answer.answer}")[:12]
