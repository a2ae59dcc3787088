"""Says how a race ended."""

from memtrial.io.console import counted
from memtrial.results.metrics import RaceResult

ABOUT_A_STOP = (
    "A race's decision is about this benchmark's questions, not about others like them, and is wrong at most 5% of "
    "the time. The score of a race that stopped is not the benchmark's: the stop exaggerates the gap, so intervals "
    "and tests do not hold for it. The same command without race finishes the run."
)
_VERBS = {"ahead": "is ahead of", "behind": "is behind", "tied": "is tied with", None: "is undecided against"}


def outcome(label: str, race: RaceResult) -> str:
    when = f"after {race.asked:,} of" if race.asked < race.questions else "on all"
    cause = "" if race.decision else ", since some failed"
    return f"Race: {label} {_VERBS[race.decision]} {race.against}, {when} {counted(race.questions, 'question')}{cause}."
