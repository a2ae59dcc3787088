"""Finds what runs would cost, by going through them with no call."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace

from memtrial.config.run import Run
from memtrial.io.files import sha256_of_text
from memtrial.llm.dry_run import DryRun, Estimate
from memtrial.llm.endpoint import Endpoint
from memtrial.llm.messages import Ask, Outcome
from memtrial.llm.money import Budget
from memtrial.llm.store import ReplyStore
from memtrial.pipeline.answer import answer_one
from memtrial.pipeline.contexts import Asked, Context, questions_in_context
from memtrial.pipeline.jobs import ReplyFiles, Resources, no_llm, run_to_end
from memtrial.pipeline.judge import batches
from memtrial.pipeline.verdicts import judge_batch
from memtrial.records import OK
from memtrial.systems.base import Reuse


def estimate(runs: Iterable[tuple[Run, ReplyFiles]]) -> Estimate:
    total = Estimate()
    for run, files in runs:
        total.own_code |= {part.name for part in (run.model, run.judge, *run.extra_metrics) if part.own_code}
        if run.endpoints or run.system.outside:
            run_to_end(_rehearse(run, files, total))
    return total


def unknowns(cost: Estimate) -> list[str]:
    """List what an estimate cannot know in advance."""
    agent = ["What your system spends by itself, and how much text it retrieves."] if cost.agent_pending else []
    if cost.own_code:
        agent.append(f"What your code for {', '.join(sorted(cost.own_code))} spends by itself.")
    if not cost.calls:
        return agent
    return [
        *agent,
        *(f"The price of {model}. Give .price.input and .price.output." for model in sorted(cost.unpriced)),
        "How long replies are. Low takes one token, and high three times what is typical of the prompt and model.",
        "Whether the provider's prefix cache serves each shared context. Only high supposes that it never does.",
        "The answers that the judge will read, which are taken to be short.",
        "Exact token counts (four characters each here), and calls that depend on a reply, such as second attempts.",
    ]


async def _rehearse(run: Run, files: ReplyFiles, total: Estimate) -> None:
    def dry(endpoint: Endpoint | None, store: ReplyStore) -> Ask:
        return DryRun(endpoint, store, total, run.trial).ask if endpoint else no_llm

    with closing(Resources(run, Budget(), files, buys=False)) as resources:
        store, answers = resources.answer_store, []
        total.agent_pending |= not run.reuses_outputs
        # What a system gave last is the best guess at what it will give.
        system = run.system.start(run.reusing(Reuse(any=True)).setup(Budget(), store))
        for asked in questions_in_context(run, system, run.episodes()):
            if asked.pending:
                total.agent_pending, asked = True, _with_stand_in(run, asked)
            if run.model.own_code and not run.answer_endpoint:  # running it would count nothing, and might call
                asked = replace(asked, context=Outcome(OK, sha256_of_text(asked.question.id)))
            answers.append(await answer_one(resources.run, dry(run.answer_endpoint, store), asked))
        if endpoint := run.judge_endpoint:
            ask = dry(endpoint, resources.judge_store)
            for batch, repeat in batches(resources.run, answers):
                await judge_batch(resources.run, batch, repeat, ask)


def _with_stand_in(run: Run, asked: Asked) -> Asked:
    """Stand in for what the system has yet to give, with a text that is different for each question."""
    text = sha256_of_text(asked.question.id)
    return replace(
        asked, context=Outcome(OK, text) if run.system.answers_itself else Context(0, text, 1, 1, frozenset())
    )
