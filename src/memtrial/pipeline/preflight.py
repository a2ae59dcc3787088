"""Checks and says all that it can before the first call."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.io.console import counted, printable, say, warn, warn_once, write
from memtrial.llm.money import ASK_FROM_DOLLARS, Budget, Consent, dollars
from memtrial.llm.store import ReplyStore
from memtrial.pipeline.estimate import estimate
from memtrial.pipeline.jobs import NO_REPLY_FILES, ReplyFiles
from memtrial.results.run_folder import RunFolder, check_destination
from memtrial.results.settings import flat_settings, shown
from memtrial.systems.base import Reuse


def preflight(runs: Sequence[Run], folders: Sequence[Path] = (), files: Sequence[ReplyFiles] = ()) -> None:
    """Raise UsageError for whatever would make these runs fail or overspend."""
    check_inputs(runs)
    for folder in folders:
        check_destination(folder)
    check_spending(runs, files)


def check_inputs(runs: Sequence[Run]) -> None:
    if len({run.budget for run in runs}) > 1:
        raise UsageError("budget covers the whole sweep, so it takes one value.")
    for run in runs:
        run.check()
        covered, whole = (len({e.category for e in each}) for each in (run.dataset.chosen, run.dataset.entries))
        if (limit := run.dataset.limit) and covered < whole:
            warn_once(f"dataset.limit={limit} covers {covered} of {whole} categories. dataset.sample draws from all.")
        if run.budget is not None and run.system.outside and not run.system.routed:
            warn("the budget covers memtrial's own calls, and not what your system spends by itself.")
        if run.budget is not None:
            for endpoint in (*run.endpoints, *run.system_endpoints):
                endpoint.require_price()


def announce(run: Run, out: Path) -> None:
    """Say what is about to run, and where its calls will go."""
    episodes = {entry.episode for entry in run.dataset.shard(run.shard, run.shards)}
    lines = [
        f"Dataset  {run.dataset.name}: {counted(run.questions, 'question')} in {counted(len(episodes), 'episode')}",
        f"System   {run.system.name}",
        "Model    the system's own" if run.system.answers_itself else f"Model    {run.model.name}, no LLM",
        f"Judge    {run.judge.name}, no LLM",
        f"Output   {out}",
    ]
    if called := [f"{endpoint.model} at {endpoint.provider.base_url}" for endpoint in run.system_endpoints]:
        lines[1] += f", which calls {' and '.join(called)}"
    if run.system.answers_itself and run.system.endpoint:
        lines[2] = f"Model    {run.system.endpoint.model}, with tools"
    if model := run.answer_endpoint:
        lines[2] = f"Model    {model.model} with the prompt {run.prompt.name}, at {model.provider.base_url}"
    if judge := run.judge_endpoint:
        repeats = counted(run.judge.verdicts_per_answer, "repeat")
        lines[3] = f"Judge    {run.judge.name}: {judge.model}, {repeats}, at {judge.provider.base_url}"
    shutdowns = (
        f"Warning  {endpoint.model} shuts down on {endpoint.facts.shutdown}; other providers may go on serving it"
        for endpoint in (*run.system_endpoints, *run.endpoints)
        if endpoint.facts.shutdown and endpoint.provider.key_required
    )
    lines[4:4] = [f"Race     against {run.race}"] if run.race else []
    if any(entry.after for entry in run.dataset.chosen):
        lines += [f"Note     {note}" for note in run.system.notes_on(run.episodes())]
    read = [f"{'' if number else 'Read':9}{line}" for number, line in enumerate(run.dataset.summary())]
    say("\n".join([*read, *lines, *_replacing(run, out), *dict.fromkeys(shutdowns)]))


def _replacing(run: Run, out: Path) -> list[str]:
    """Return a line that names the settings of the run at `out` which this one changes, if there are any."""
    try:
        before = flat_settings(RunFolder(out).config.settings)
    except UsageError:  # no run is there
        return []
    now = flat_settings(run.settings())
    changed = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    # Another part brings other options, which its name says more briefly.
    changed = [key for key in changed if "." not in key or key.partition(".")[0] not in changed]
    changes = "; ".join(f"{key} was {shown(key, before.get(key))}, now {shown(key, now.get(key))}" for key in changed)
    return [f"Replaces the run that is there: {changes}"] if changed else []


def check_spending(runs: Sequence[Run], files: Sequence[ReplyFiles] = ()) -> None:
    """Insist on the keys and the budget that new calls need, and on consent to a large bill.

    Cached replies need none of them, nor do those in `files`, which has one entry per run.
    """

    def in_doubt(run: Run) -> bool:
        providers = [endpoint.provider for endpoint in run.endpoints]
        return any(not provider.usable or provider.hosted or run.budget is not None for provider in providers)

    def keyless(run: Run) -> bool:
        return not all(endpoint.provider.usable for endpoint in run.endpoints)

    Consent.given = False
    stored = list(zip(runs, files or [NO_REPLY_FILES] * len(runs), strict=True))
    for run, own in stored:
        if (run.system_endpoints or run.system.lacks()) and _unasked(run, own):
            check_system_can_run(run)
        if not (run.system.routed or run.reuses_outputs or run.fresh):
            _refuse_to_spend_unseen(run, own)
    # A race that DVC has built may well need no call, though it never asked most of its questions.
    due = ((run, own) for run, own in stored if not (run.race and own.answer and own.answer.is_file() and keyless(run)))
    cost, budget = estimate((run, own) for run, own in due if in_doubt(run)), runs[0].budget
    # Questions that may fail are no reason to refuse the replay of the others.
    may_fail = cost.cached_calls and all(run.allow_failed for run in runs)
    if cost.keyless:
        raise cost.keyless.missing_key()
    if budget is not None and cost.dearest and cost.dearest[0] > budget and not may_fail:
        raise UsageError(cost.dearest[1].unaffordable(budget, cost.dearest[0]))
    if not cost.calls:
        return
    if cost.unpriced:
        warn(f"no price is known for {', '.join(sorted(cost.unpriced))}, so the estimate leaves it out.")
    extra = "; the system's own calls cannot be known in advance, and come on top" if cost.agent_pending else ""
    extra += "; a race may stop well before that" * any(run.race for run in runs)
    say(f"Estimate {counted(cost.calls, 'new call')}, {cost.span}{extra}")
    if cost.hosted >= ASK_FROM_DOLLARS and budget is None:
        _require_consent(f"This could cost about {dollars(cost.high)}")
    if (unpriced := cost.unpriced_hosted) and budget is None:
        _require_consent(f"This could cost anything, since {unpriced.unknown_price}", f"{unpriced.how_to_price}.")


def check_system_can_run(run: Run) -> None:
    run.system.require_ready()
    if not run.reuses_outputs and not run.provider.usable:  # its calls may all replay, and none can be bought
        return
    for endpoint in run.system_endpoints:
        endpoint.provider.key()
    if run.budget is None and any(endpoint.provider.hosted for endpoint in run.system_endpoints):
        _require_consent(f"What {run.system.name} will spend at {run.provider.name} cannot be known in advance")


def _refuse_to_spend_unseen(run: Run, files: ReplyFiles) -> None:
    if _unasked(run, files) - _unasked(run.reusing(Reuse(any=True)), files):
        raise UsageError(
            "This system has stored outputs, and with system.metered=false no budget covers what it spends. "
            "Add fresh=true to run it again, or fresh=false to reuse them."
        )


def _unasked(run: Run, files: ReplyFiles) -> set[str]:
    """Return the questions for which the system has yet to run."""
    with closing(ReplyStore(files.answer)) as store:
        system = run.system.start(run.setup(Budget(), store))
        recalls = ((episode, system.recall(episode)) for episode in filter(system.has_work, run.episodes()))
        return {q.id for episode, recall in recalls for q in episode.questions if recall(q).status == "not_asked"}


def _require_consent(risk: str, remedy: str = "Add budget=DOLLARS (--budget for full-context) to go ahead.") -> None:
    if not Consent.given and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        write(sys.stderr, printable(f"{risk}, and no budget is set. Go ahead? [y/N] "))
        Consent.given = sys.stdin.readline().strip().lower() in ("y", "yes")
    if not Consent.given:
        raise UsageError(f"{risk}, and no budget is set. {remedy}")
