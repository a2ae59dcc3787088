"""The properties that a memory system must have before its score can mean anything."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

from memtrial.check.needs import missing_models
from memtrial.check.subject import Subject, SubjectError, contract_to_check
from memtrial.config.run import Run
from memtrial.io.console import say
from memtrial.llm.money import Budget, Usage, bill
from memtrial.llm.store import ReplyStore
from memtrial.outside.isolation import BAKERY, BAND, Fact
from memtrial.pipeline.preflight import check_system_can_run
from memtrial.workers.routed import Site

_PATIENCE_SECONDS = (0.5, 1, 2, 4)
_LONG_CHARACTERS = 60_000


# Each property has facts of its own, so that one fault does not fail them all.
_CAT = Fact("My cat is called Quillonby.", "What is Ada's cat called?", "Quillonby")
_BOAT = Fact("My boat is named Vesperwick.", "What is Ada's boat named?", "Vesperwick")
_TOWN = Fact("I grew up in the town of Drossmere.", "In which town did Ada grow up?", "Drossmere")
_HORSE = Fact("My horse is named Tarnfellow.", "What is Ada's horse named?", "Tarnfellow")
_STREET = Fact("I live in Quenchmere Street.", "In which street does Ada live?", "Quenchmere")
_BICYCLE = Fact("My bicycle is called Farrowdale.", "What is Ada's bicycle called?", "Farrowdale")
_PARROT = Fact("My parrot is named Zandrupel.", "What is Ada's parrot named?", "Zandrupel")
_TEACHER = Fact("My violin teacher is named Harrowgild.", "What is Ada's violin teacher named?", "Harrowgild")
_DOG = Fact("Mein Hund 🐕 heißt Жёлудь東京, schön, oder?", "Wie heißt der Hund von Ada?", "Жёлудь東京")


class Verdict(NamedTuple):
    property: str
    fault: str | None = None
    tested: bool = True


def check_system(run: Run, stack: ExitStack) -> Iterator[Verdict]:
    """Yield what the provider lacks for the run's system or, if it lacks nothing, a verdict on each property."""
    run.check_choices()
    run.system.check()
    check_system_can_run(run)
    for endpoint in run.system_endpoints if run.budget is not None else ():
        endpoint.require_price()
    contract, usages = contract_to_check(run.system), [usage := Usage()]
    contract.require_allowed()
    setup = run.setup(Budget(run.budget), stack.enter_context(closing(ReplyStore())))
    stack.callback(lambda: say(bill(usages)) if any(each.calls for each in usages) else None)
    if lacks := list(missing_models(run.system, setup, usages)):
        yield from (Verdict("has the models that it calls", lack) for lack in lacks)
        return
    site = Site(contract.name, contract.routing(setup), usage, contract.secrets, routed=contract.routed, trying=True)
    yield from check(Subject(contract, stack.enter_context(site), stack))


def check(subject: Subject) -> Iterator[Verdict]:
    recalls = _verdict("recalls a planted fact", _recalls, subject)
    yield recalls
    for name, test in (
        ("can be queried straight after ingest", _is_prompt),
        ("forgets on reset", _forgets),
        ("keeps two instances apart", _keeps_apart),
        ("is not changed by questions", _is_unchanged),
        ("takes long text", _takes_long_text),
        ("takes non-English text", lambda subject: _recalls(subject, _DOG)),
        *([("adds to its memory on append", _appends)] if subject.appends else []),
    ):
        # A system that recalls nothing would pass some of these for the wrong reason.
        yield Verdict(name, tested=False) if recalls.fault else _verdict(name, test, subject)


def _verdict(name: str, test: Callable[[Subject], str | None], subject: Subject) -> Verdict:
    try:
        return Verdict(name, test(subject))
    except SubjectError as error:
        return Verdict(name, str(error))


def _recalls(subject: Subject, fact: Fact = _CAT, filler: int = 0) -> str | None:
    subject.reset()
    subject.ingest(fact.history(filler))
    return None if _shows_in_time(subject, fact) else f"asked “{fact.question}”, it did not give {fact.value}"


def _is_prompt(subject: Subject) -> str | None:
    subject.reset()
    subject.ingest(_BOAT.history())
    return None if _shows(subject, _BOAT) else "ingest returned before the fact could be found; make it wait"


def _forgets(subject: Subject) -> str | None:
    if fault := _recalls(subject, _TOWN):
        return fault
    subject.reset()
    kept = False
    with suppress(SubjectError):  # a run never asks an empty store, so an error here is no fault
        kept = _shows(subject, _TOWN)
    subject.ingest(_HORSE.history())
    if not _shows_in_time(subject, _HORSE):
        return "after reset(), it did not recall a new fact"
    return f"after reset(), it still gave {_TOWN.value}" if kept or _shows(subject, _TOWN) else None


def _keeps_apart(subject: Subject) -> str | None:
    other = subject.another()
    if fault := _recalls(subject, BAND) or _recalls(other, BAKERY):
        return fault
    if _shows(other, BAND) or _shows(subject, BAKERY):
        return "one instance gave what only the other was told"
    return None if _shows(subject, BAND) else "one instance lost its fact when the other was reset"


def _is_unchanged(subject: Subject) -> str | None:
    if fault := _recalls(subject, _PARROT):
        return fault
    before = subject.ask(_PARROT.question)
    subject.ask("Ada has a new parrot, and that parrot is named Mirthquell. What is Ada's parrot named?")
    after = subject.ask(_PARROT.question)
    if after.shows("Mirthquell"):
        return "the words of one question came back with the next"
    # An LLM may word the same thing in two ways, or search for other things.
    same = after.shows(_PARROT.value) if after.by_llm else sorted(after.output) == sorted(before.output)
    return None if same else "the same question got something else after another was asked"


def _appends(subject: Subject) -> str | None:
    if fault := _recalls(subject, _STREET):
        return fault
    subject.append(_BICYCLE.history(session=2))
    if not _shows_in_time(subject, _BICYCLE):
        return f"after append(), it did not give {_BICYCLE.value}"
    return None if _shows(subject, _STREET) else f"after append(), it no longer gave {_STREET.value}"


def _takes_long_text(subject: Subject) -> str | None:
    return _recalls(subject, _TEACHER, _LONG_CHARACTERS)


def _shows(subject: Subject, fact: Fact) -> bool:
    return subject.ask(fact.question).shows(fact.value)


def _shows_in_time(subject: Subject, fact: Fact) -> bool:
    for seconds in _PATIENCE_SECONDS if subject.may_lag else ():
        if _shows(subject, fact):
            return True
        time.sleep(seconds)
    return _shows(subject, fact)
