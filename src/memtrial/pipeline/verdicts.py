"""Scores one batch of answers: by rule where that settles them, and otherwise by the judge."""

from collections.abc import Sequence

from memtrial.config.run import Run
from memtrial.judges.custom import checked_score
from memtrial.judges.rules import outcome_by_rule
from memtrial.llm.messages import ALL_PIECES, Ask, Origin, Sharing
from memtrial.records import OK, Answer, Score


async def judge_batch(run: Run, batch: Sequence[Answer], repeat: int, ask: Ask) -> list[Score]:
    origin = Origin("judge", batch[0].id, others=tuple(answer.id for answer in batch[1:]))
    ask = Sharing(ask, ALL_PIECES if run.judge.verdicts_per_answer > 1 else 0, origin)
    settled = [outcome_by_rule(answer) for answer in batch]
    unsettled = [answer for answer, outcome in zip(batch, settled, strict=True) if outcome is None]
    given = iter(await run.judge.score_batch(unsettled, repeat, ask))
    outcomes = [outcome or next(given) for outcome in settled]
    scores = []
    for answer, outcome in zip(batch, outcomes, strict=True):
        value = checked_score(outcome.value, f"judge={run.judge.name}", answer) if outcome.status == OK else None
        scores.append(Score(answer.id, repeat, value, outcome.status, **outcome.served))
    return scores
