"""Sets judges against people: EVOUNA's answers to open questions, each labelled right or wrong by a person."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memtrial.analysis.scored import Scored, arm_of
from memtrial.audit.rejudging import Judging, plan, write_answers
from memtrial.io.files import read_text
from memtrial.protocols.locomo import named_pin
from memtrial.records import OK, Answer, Score
from memtrial.results.intervals import mean_with_interval
from memtrial.results.metrics import CountedMeasure
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions
from memtrial.tables.scores import with_interval
from memtrial.tables.table import Table, rate

PAID_SAMPLE = 2000  # holds about 450 wrong answers, which gives a false-accept rate to within 5 points
ALL = "all"
_PARTS = ("nq", "tq")
_ANSWERERS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
_LENGTHS = {"up to 5": 0, "6 to 20": 6, "21 to 50": 21, "over 50": 51}  # the fewest words of each


@dataclass(frozen=True)
class Errors:
    """How a judge's verdicts differ from people's labels."""

    agreement: CountedMeasure
    false_accepts: CountedMeasure  # of the answers that people labelled wrong
    false_rejects: CountedMeasure  # of those that they labelled right


def labelled_answers(path: Path) -> RunFolder:
    """Write EVOUNA as a run whose verdicts are the labels, and whose categories are the lengths of the answers."""
    answers, labels = zip(*(labelled for part in _PARTS for labelled in _read(part)), strict=True)
    settings = {
        "dataset": {"name": "evouna", "full_size": len(answers)},
        "system": {"name": "EVOUNA's five systems", "method": "query"},
        "judge": {"name": "people"},
    }
    scores = [Score(answer.id, 0, float(label), OK) for answer, label in zip(answers, labels, strict=True)]
    return write_answers(list(answers), scores, settings, path)


def _read(part: str) -> Iterator[tuple[Answer, bool]]:
    for number, row in enumerate(json.loads(read_text(named_pin(f"evouna-{part}").locate()))):
        for answerer in _ANSWERERS:
            if row["improper"] or not isinstance(label := row[f"judge_{answerer}"], bool):
                continue
            text = row[f"answer_{answerer}"] or ""
            answer = Answer(
                id=f"{part}_{number}_{answerer}",
                episode=f"{part}_{number}",  # the answers to one question are not independent
                category=[name for name, fewest in _LENGTHS.items() if len(text.split()) >= fewest][-1],
                question=row["question"],
                golds=tuple(gold for gold in row["golden_answer"].split("/") if gold.strip()),
                answer=text,
                status=OK,
            )
            yield answer, label


def plan_judging(labelled: RunFolder, arguments: list[str], out: Path) -> list[Judging]:
    """Plan the judging of every answer, or of one sample if a judge is paid for and no size is given."""
    judgings = plan([labelled], arguments, out)
    if any(j.run.endpoints and not (j.run.dataset.sample or j.run.dataset.limit) for j in judgings):
        return plan([labelled], [f"dataset.sample={PAID_SAMPLE}", *arguments], out)
    return judgings


def errors_by_length(labelled: RunFolder, judged: RunFolder) -> dict[str, Errors]:
    """Return a judge's errors on all the answers, and on those of each length."""
    right = {row.answer.id: row.passed for row in arm_of(labelled).rows}
    verdicts = {row.answer.id: row for row in arm_of(judged).rows}

    def share(answers: Sequence[Answer], holds: Callable[[Scored], bool]) -> CountedMeasure:
        rows = [verdicts[answer.id] for answer in answers if answer.id in verdicts]
        mean = mean_with_interval([float(holds(row)) for row in rows], [row.answer.unit for row in rows])
        return CountedMeasure(**dict(mean), questions=len(answers), scored=len(rows), failed=len(answers) - len(rows))

    def errors(answers: Sequence[Answer]) -> Errors:
        return Errors(
            share(answers, lambda row: row.passed == right[row.answer.id]),
            share([answer for answer in answers if not right[answer.id]], lambda row: row.passed),
            share([answer for answer in answers if right[answer.id]], lambda row: not row.passed),
        )

    groups = {ALL: judged.answers} | {name: [a for a in judged.answers if a.category == name] for name in _LENGTHS}
    return {name: errors(answers) for name, answers in groups.items() if answers}


def sentence(judge: str, errors: Errors) -> str:
    def told(measure: CountedMeasure) -> str:
        return "an unknown share" if measure.score is None else rate(measure)

    return (
        f"{judge} agrees with people on {told(errors.agreement)} of {errors.agreement.scored:,} answers. "
        f"It accepts {told(errors.false_accepts)} of the wrong ones, "
        f"and rejects {told(errors.false_rejects)} of the right ones."
    )


def table(by_judge: dict[str, dict[str, Errors]]) -> Table:
    def cells(measure: CountedMeasure) -> list[str]:
        return [with_interval(measure), captions.size_of(measure)]

    return Table(
        "calibration",
        "Judges against people's labels of EVOUNA's answers, by the length of the answer, in percent.",
        ["Judge", "Words", "Agreement", "n", "False accepts", "Wrong", "False rejects", "Right"],
        [
            [judge, length, *cells(found.agreement), *cells(found.false_accepts), *cells(found.false_rejects)]
            for judge, by_length in by_judge.items()
            for length, found in by_length.items()
        ],
        [
            "These are open questions from Natural Questions and TriviaQA, and are not about memory.",
            "The labels were made by the annotators of Wang et al. (2023), wangcunxiang/QA-Eval (Apache-2.0).",
            "False accepts are a share of the answers that people labelled wrong, and false rejects of those that "
            "they labelled right. An answer is accepted if it scores over 0.5. "
            "Intervals are 95%, clustered by question.",
        ],
        stub=2,
    )
