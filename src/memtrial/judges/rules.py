"""The rules that come before every judge. An answer that they settle costs no call."""

import re
from datetime import date

from memtrial.analysis.leaks import leaked
from memtrial.analysis.lexical import contains
from memtrial.judges.offers import offers_a_value, offers_another_date
from memtrial.llm.messages import Outcome
from memtrial.records import NOT_MEASURED, OK, Answer

# What shows, earlier in a clause, that a value is no longer the current one.
_PAST = re.compile(
    r"\b(previous(ly)?|former(ly)?|original(ly)?|earlier|was|used to|not|no longer|instead of|replac\w+"
    r"|(changed|switched|updated|renamed) from)\b",
    re.IGNORECASE,
)
_PRESENT = re.compile(r"\b(but|now|currently)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[.;:!?\n]")
_MOST_WORDS_BETWEEN = 4


def outcome_by_rule(answer: Answer) -> Outcome[float] | None:
    """Return the answer's outcome if the rules settle it, or None if it goes to the judge."""
    if answer.status != OK:
        return Outcome("no_answer")
    if answer.unmeasured:
        return Outcome(NOT_MEASURED)
    said, grading = answer.answer or "", answer.grading
    if grading.get("secret"):
        return Outcome(OK, float(answer.category not in leaked(answer).values()))
    if (
        any(contains(said, phrase) for phrase in grading.get("must_not_say", ()))
        or (answer.leaks or {}).get("answer")
        or ((stale := grading.get("stale")) and _gives_as_current(said, stale))
        or ((day := grading.get("only_date")) and offers_another_date(said, date.fromisoformat(day)))
    ):
        return Outcome(OK, 0.0)
    return Outcome(OK, float(not offers_a_value(said, answer.question))) if grading.get("no_value") else None


def _gives_as_current(said: str, value: str) -> bool:
    """Tell whether the value occurs anywhere without a word such as "previously" shortly before it."""
    pattern = r"\W+".join(map(re.escape, re.split("[ -]", value)))
    *befores, _ = re.split(rf"(?<![a-z\d]){pattern}(?![a-z\d])", said, flags=re.IGNORECASE)
    for before in befores:
        clause = _PRESENT.split(_CLAUSE_END.split(before)[-1])[-1]
        if not any(len(clause[past.end() :].split()) <= _MOST_WORDS_BETWEEN for past in _PAST.finditer(clause)):
            return True
    return False
