"""Finds where a run's replies were not served just as its settings say, and puts that into words."""

from collections.abc import Iterator, Sequence

from memtrial.analysis.doubts import LEAKS, input_doubts
from memtrial.analysis.leaks import in_words
from memtrial.io.console import counted
from memtrial.llm.catalog import IGNORED, family
from memtrial.records import Answer, Score
from memtrial.results.config import RunConfig
from memtrial.results.metrics import Metrics, Served

CUT_OFF = "Answers cut off"  # the title of that doubt


def served_section(answers: Sequence[Answer], scores: Sequence[Score], config: RunConfig) -> dict[str, Served]:
    """Return the `served` section of metrics.json, with only what has a value. It is empty for most runs."""
    model, markers = config.answering.model, [answer.marker for answer in answers]
    stages = {
        "model": _served(answers, model.name if model else None, markers),
        "judge": _served(scores, config.judge.model, []),
    }
    return {who: served for who, served in stages.items() if served.model_fields_set}


def _served(rows: Sequence[Answer] | Sequence[Score], asked: str | None, markers: Sequence[str | None]) -> Served:
    models = sorted({row.model for row in rows if row.model})
    unexpected = asked and (len(models) > 1 or any(family(model) != family(asked) for model in models))
    found = {
        "models": models if unexpected else [],
        "backends": sorted({row.backend for row in rows if row.backend}),
        "sent": list({str(row.sent): row.sent for row in rows if row.sent}.values()),
        "cut_prompts": sum(bool(row.prompt_cut) for row in rows),
        "marker_missing": markers.count("missing"),
        "marker_repeated": markers.count("repeated"),
    }
    return Served.model_validate({name: value for name, value in found.items() if value})


def doubts(metrics: Metrics) -> Iterator[tuple[str, str]]:
    """Yield a title and a clause for each thing that makes the score doubtful."""
    yield from input_doubts(metrics)
    if metrics.leaks and (leaked := in_words(metrics.leaks)):
        yield LEAKS, f"{leaked}, which the score does not show"
    if metrics.not_measured:
        yield "Isolation", "isolation is not measured, since no second user could be put in the same store"
    if metrics.leaks and metrics.leaks.values is None:
        yield (
            "Earlier probes",
            "the probes are of the first revision, which misses leaks and compares with no later one",
        )
    if cut := metrics.lengths.cut_off_answers:
        share = f"{cut:,} of {counted(metrics.questions, 'answer')}"
        yield CUT_OFF, f"{share} reached the limit on tokens, and {'was' if cut == 1 else 'were'} scored as cut off"
    for who, served in metrics.served.items():
        if len(served.models) > 1:
            yield f"Another {who}", f"the {who} was not one model, but {' and '.join(served.models)}"
        elif served.models:
            yield f"Another {who}", f"the {who} that answered was {', '.join(served.models)}, not the one asked for"
        if len(served.backends) > 1:
            yield "Several backends", f"the {who} ran on several backends ({', '.join(served.backends)})"
        if served.cut_prompts:
            yield "Prompts cut", f"the server seems to have cut {counted(served.cut_prompts, 'prompt')} of the {who}"
        if served.marker_missing:
            count = counted(served.marker_missing, "answer")
            yield "No final answer", f"{count} lacked the FINAL ANSWER: marker, so the reasoning was graded too"
        if served.marker_repeated:
            count = counted(served.marker_repeated, "answer")
            yield "Several final answers", f"{count} had the FINAL ANSWER: marker more than once"


def adaptations(metrics: Metrics) -> Iterator[str]:
    """Yield a clause for each way in which requests were changed to suit their model."""
    for who, served in metrics.served.items():
        for sent in served.sent:
            # The two names of the limit on tokens mean the same.
            fields = {name: value for name, value in sent.items() if not name.startswith("max_")}
            if ignored := [name for name, value in fields.items() if value == IGNORED]:
                yield f"the provider ignored the {who}'s {' and '.join(ignored)}"
            changed = (item for item in fields.items() if item[0] not in ignored)
            if words := [f"no {name}" if value is None else f"{name}={value}" for name, value in changed]:
                yield f"the {who} was sent {' and '.join(words)}"
