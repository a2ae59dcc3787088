"""From the rows of result files to one answer a question, with a count of the rows that are not sound."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from memtrial.analysis.matching import match, plain, same_gold
from memtrial.analysis.protocol import MISSING_ROW
from memtrial.errors import UsageError
from memtrial.files import sha256_of_text
from memtrial.formats.imported.base import Line, ResultFile
from memtrial.records import LOCOMO_CATEGORIES, OK, Answer, Score

FAULTS = ("missing", "duplicate", "altered", "errored", "unknown")
_LEFT_OUT_OF_LOCOMO = "adversarial"


@dataclass
class Joined:
    answers: list[Answer] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    faults: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in FAULTS})  # ids, one a row
    adversarial: int = 0  # rows left out, as the protocol leaves out their category
    repeats: int = 1


def rows_of(files: Sequence[ResultFile]) -> list[tuple[int, Line]]:
    """Each row with the number of its file, an id, and the name of its category."""
    return [(number, line) for number, file in enumerate(files) for line in _named(file)]


def mostly_found(rows: Sequence[tuple[int, Line]], questions: Sequence[Answer]) -> bool:
    """Whether these are the dataset's questions at all. Anyone's data can be in a benchmark's layout."""
    texts, ids = {plain(q.question) for q in questions}, {q.id for q in questions}
    answers = [line.answer for _, line in rows if line.answer.category != _LEFT_OUT_OF_LOCOMO]
    return 2 * sum(plain(a.question) in texts if a.question else a.id in ids for a in answers) >= len(answers)


def join(rows: Sequence[tuple[int, Line]], questions: Sequence[Answer] | None, is_locomo: bool) -> Joined:
    """With no dataset, the rows' own questions and labels stand. Of two rows for one question, the first does."""
    joined = Joined(repeats=max(1, *(len(line.verdicts) for _, line in rows)))
    leaves_out = is_locomo and all(question.category != _LEFT_OUT_OF_LOCOMO for question in questions or ())
    apart = [leaves_out and line.answer.category == _LEFT_OUT_OF_LOCOMO for _, line in rows]
    if questions is None:
        kept = [line.answer for (_, line), out in zip(rows, apart, strict=True) if not out]
        questions = _by_episode(list({answer.id: answer for answer in kept[::-1]}.values())[::-1], kept)
        position = {question.id: index for index, question in enumerate(questions)}
        places = [position.get(line.answer.id) for _, line in rows]
    else:
        places = match([line.answer for _, line in rows], questions)
    by_place = defaultdict(list)
    for (file, line), place, out in sorted(zip(rows, places, apart, strict=True), key=lambda entry: entry[2]):
        # The label is not trusted: a row that is one of the dataset's questions counts, whatever its category says.
        if out and (place is None or place in by_place or not same_gold(line.answer, questions[place])):
            joined.adversarial += 1
        elif place is None:
            joined.faults["unknown"].append(line.answer.id)
        else:
            by_place[place].append((file, line))
    _refuse_two_runs(list(by_place.values()))
    judged = any(_judged(line) for _, line in rows)
    for place, question in enumerate(questions):
        _add(joined, question, by_place.get(place, []), judged)
    return joined


def _add(joined: Joined, question: Answer, rows: list[tuple[int, Line]], judged: bool) -> None:
    if not rows:
        joined.faults["missing"].append(question.id)
        joined.answers.append(replace(question, answer=None, status=MISSING_ROW))
        joined.scores += [Score(question.id, repeat, None, "no_answer") for repeat in range(joined.repeats)]
        return
    file, line = next((row for row in rows if _judged(row[1])), rows[0])
    given = line.answer
    # A file of answers beside the file of their verdicts repeats nothing.
    companions = {n: other for n, other in rows if n != file and _judged(line) and not _judged(other)}
    companions = {n: other for n, other in companions.items() if other.answer.answer == given.answer}
    joined.faults["duplicate"] += [question.id] * (len(rows) - 1 - len(companions))
    counted = next((other.answer for other in companions.values() if other.answer.prompt_tokens), given)
    if (given.question and plain(given.question) != plain(question.question)) or not same_gold(given, question):
        joined.faults["altered"].append(question.id)
    verdicts = line.verdicts + (None,) * (joined.repeats - len(line.verdicts))
    if line.errored or (judged and None in verdicts):
        joined.faults["errored"].append(question.id)
    tokens = {"prompt_tokens": counted.prompt_tokens, "completion_tokens": counted.completion_tokens}
    joined.answers.append(replace(question, answer=given.answer, status=given.status, **tokens))  # type: ignore[arg-type]
    lack = "no_answer" if given.status != OK else "error" if judged else "not_run"
    joined.scores += [Score(question.id, n, v, lack if v is None else OK) for n, v in enumerate(verdicts)]


def _judged(line: Line) -> bool:
    return any(verdict is not None for verdict in line.verdicts)


def _refuse_two_runs(by_question: list[list[tuple[int, Line]]]) -> None:
    shared = [rows for rows in by_question if len({file for file, _ in rows}) > 1]
    at_odds = sum(len({line.answer.answer for _, line in rows}) > 1 for rows in shared)
    if 2 * len(shared) > len(by_question) and at_odds:
        raise UsageError(
            f"These files are not one run: they share {len(shared):,} questions, and answer {at_odds:,} of them "
            "differently. Import each by itself, then use `memtrial compare`."
        )


def _named(file: ResultFile) -> Iterator[Line]:
    uses = Counter[str]()
    for line in file.lines:
        answer = line.answer
        if file.dataset.get("name") == "locomo":
            answer = replace(answer, category=LOCOMO_CATEGORIES.get(answer.category, answer.category.lower()))
        if not answer.id:
            # From its content, so that a question has the same id in every file that holds it.
            id = f"{answer.episode}_{sha256_of_text(plain(answer.question))[:8]}"
            uses[id] += 1
            answer = replace(answer, id=id if uses[id] == 1 else f"{id}#{uses[id]}")
        if file.dataset.get("name") == "longmemeval" and "_abs" in answer.id:
            answer = replace(answer, grading={"abstention": True})
        yield replace(line, answer=answer)


def _by_episode(questions: list[Answer], order: Sequence[Answer]) -> list[Answer]:
    first = {episode: at for at, episode in enumerate(dict.fromkeys(answer.episode for answer in order))}
    return sorted(questions, key=lambda question: first[question.episode])
