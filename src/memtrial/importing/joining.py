"""Joins the rows of result files to questions, one answer each, and counts the rows that are not sound."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from memtrial.analysis.matching import match, same_gold
from memtrial.errors import UsageError
from memtrial.importing.base import Line, ResultFile
from memtrial.io.files import sha256_of_text
from memtrial.io.text import normalized
from memtrial.protocols import benchmark_of
from memtrial.protocols.base import Benchmark
from memtrial.records import OK, Answer, Score
from memtrial.results.comparability import MISSING_ROW

FAULTS = ("missing", "duplicate", "altered", "errored", "unknown")


@dataclass
class JoinedRows:
    """One answer and its scores per question, and the rows that are not sound."""

    answers: list[Answer] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    faults: dict[str, list[str]] = field(default_factory=lambda: {kind: [] for kind in FAULTS})  # ids, one a row
    left_out: int = 0  # rows of a category that the benchmark does not score
    repeats: int = 1
    contexts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by id, where the rows have them


def mostly_found(rows: Sequence[tuple[int, Line]], questions: Sequence[Answer], benchmark: Benchmark) -> bool:
    """Tell whether these are the dataset's questions at all. Anyone's data can be in a benchmark's layout."""
    texts, ids = {normalized(q.question) for q in questions}, {q.id for q in questions}
    answers = [line.answer for _, line in rows if not benchmark.leaves_out(line.answer.category)]
    return 2 * sum(normalized(a.question) in texts if a.question else a.id in ids for a in answers) >= len(answers)


def join(
    rows: Sequence[tuple[int, Line]],
    questions: Sequence[Answer] | None,
    benchmark: Benchmark,
    left_out: Collection[str] = (),
) -> JoinedRows:
    """Give each question its row, and count the rows that are not sound.

    With no dataset, the rows' own questions and labels stand. Of two rows for one question, the first does.
    `left_out` has the texts of the questions that are not scored, for rows whose category does not say so.
    """
    joined = JoinedRows(repeats=max(1, *(len(line.verdicts) for _, line in rows)))
    leaves_out = all(question.category != benchmark.left_out for question in questions or ())
    apart = [
        leaves_out and (benchmark.leaves_out(line.answer.category) or normalized(line.answer.question) in left_out)
        for _, line in rows
    ]
    if questions is None:
        rows = with_distinct_ids(rows)
        kept = [line.answer for (_, line), out in zip(rows, apart, strict=True) if not out]
        firsts = {answer.id: answer for answer in reversed(kept)}
        order = {episode: at for at, episode in enumerate(dict.fromkeys(answer.episode for answer in kept))}
        questions = sorted((a for a in kept if firsts[a.id] is a), key=lambda question: order[question.episode])
        position = {question.id: index for index, question in enumerate(questions)}
        places = [position.get(line.answer.id) for _, line in rows]
    else:
        places = match([line.answer for _, line in rows], questions)
    by_place = defaultdict(list)
    for (file, line), place, out in sorted(zip(rows, places, apart, strict=True), key=lambda entry: entry[2]):
        # The label is not trusted: a row that is one of the dataset's questions counts, whatever its category says.
        if out and (place is None or place in by_place or not same_gold(line.answer, questions[place])):
            joined.left_out += 1
        elif place is None:
            joined.faults["unknown"].append(line.answer.id)
        else:
            by_place[place].append((file, line))
    for place, same in by_place.items():  # a file that was resumed holds a failure, and then the row that succeeded
        if any(not line.errored and line.judged >= any(other.judged for _, other in same) for _, line in same):
            by_place[place] = [row for row in same if not row[1].errored]
    _refuse_two_runs(list(by_place.values()))
    judged = any(line.judged for _, line in rows)
    for place, question in enumerate(questions):
        _add(joined, question, by_place.get(place, []), judged)
    return joined


def _add(joined: JoinedRows, question: Answer, rows: list[tuple[int, Line]], judged: bool) -> None:
    if not rows:
        joined.faults["missing"].append(question.id)
        joined.answers.append(replace(question, answer=None, status=MISSING_ROW))
        joined.scores += [Score(question.id, repeat, None, "no_answer") for repeat in range(joined.repeats)]
        return
    file, line = next((row for row in rows if row[1].judged), rows[0])
    given = line.answer
    if judged and not line.judged and not (given.answer or "").strip():  # a table has no other way to show a failure
        given = replace(given, answer=None, status="error")
    # A file of answers beside the file of their verdicts repeats nothing.
    companions = {n: other for n, other in rows if n != file and line.judged and not other.judged}
    companions = {n: other for n, other in companions.items() if other.answer.answer == given.answer}
    joined.faults["duplicate"] += [question.id] * (len(rows) - 1 - len(companions))
    counted = next((other.answer for other in companions.values() if other.answer.prompt_tokens), given)
    if normalized(given.question) not in ("", normalized(question.question)) or not same_gold(given, question):
        joined.faults["altered"].append(question.id)
    verdicts = line.verdicts + (None,) * (joined.repeats - len(line.verdicts))
    if line.errored or (judged and None in verdicts):
        joined.faults["errored"].append(question.id)
    tokens = {"prompt_tokens": counted.prompt_tokens, "completion_tokens": counted.completion_tokens}
    joined.answers.append(replace(question, answer=given.answer, status=given.status, **tokens))  # type: ignore[arg-type]
    if line.context is not None:
        joined.contexts[question.id] = line.context
    lack = "no_answer" if given.status != OK else "error" if judged else "not_run"
    joined.scores += [Score(question.id, n, v, lack if v is None else OK) for n, v in enumerate(verdicts)]


def _refuse_two_runs(by_question: list[list[tuple[int, Line]]]) -> None:
    shared = [rows for rows in by_question if len({file for file, _ in rows}) > 1]
    at_odds = sum(len({line.answer.answer for _, line in rows}) > 1 for rows in shared)
    if 2 * len(shared) > len(by_question) and at_odds:
        raise UsageError(
            f"These files are not one run: they share {len(shared):,} questions, and answer {at_odds:,} of them "
            "differently. Import each by itself, then use `memtrial compare`."
        )


def rows_of(files: Sequence[ResultFile]) -> list[tuple[int, Line]]:
    """Return each row with the number of its file, an id, and the name of its category."""
    return [(number, line) for number, file in enumerate(files) for line in _named(file)]


def _named(file: ResultFile) -> Iterator[Line]:
    uses, benchmark = Counter[str](), benchmark_of(file.dataset.get("name"))
    for line in file.lines:
        answer = line.answer
        if not answer.id:
            id = _id_from_text(answer)
            answer = replace(answer, id=f"{id}#{uses[id] + 1}" if uses[id] else id)
            uses[id] += not line.errored  # the next row of this question is its second try
        yield replace(line, answer=benchmark.labelled(answer))


def with_distinct_ids(rows: Sequence[tuple[int, Line]]) -> list[tuple[int, Line]]:
    """Give different questions different ids, since ids often start again in each episode or file."""
    episodes: dict[str, set[str]] = defaultdict(set)
    texts: dict[tuple[str, str], set[str]] = defaultdict(set)
    for _, line in rows:
        episodes[line.answer.id].add(line.answer.episode)
        texts[line.answer.id, line.answer.episode] |= {normalized(line.answer.question)} - {""}

    def distinct(answer: Answer) -> Answer:
        if len(texts[answer.id, answer.episode]) > 1:
            return replace(answer, id=f"{_id_from_text(answer)}_{answer.id}")
        return replace(answer, id=f"{answer.episode}_{answer.id}") if len(episodes[answer.id]) > 1 else answer

    return [(file, replace(line, answer=distinct(line.answer))) for file, line in rows]


def _id_from_text(answer: Answer) -> str:
    """Make an id that is the same in every file that holds the question."""
    return f"{answer.episode}_{sha256_of_text(normalized(answer.question))[:8]}"
