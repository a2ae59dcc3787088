"""The ranking of one dataset's runs, protocol by protocol, and the conclusion that opens the page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from memtrial.analysis.claims import DatasetClaims, claims_for
from memtrial.analysis.leaks import in_words
from memtrial.analysis.paired import rank
from memtrial.analysis.scored import NothingSharedError, arm_of, pooled
from memtrial.io.console import counted
from memtrial.protocols import average_of
from memtrial.report.figures import Mark, Row, forest
from memtrial.report.html import Chart, Section
from memtrial.report.pairs import Pairs, key_of
from memtrial.report.sections import finished, pooled_rows
from memtrial.results.comparability import YARDSTICK, ProtocolGroup, by_protocol, differences, unknowns
from memtrial.results.config import NOT_STATED
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions, scores
from memtrial.tables.claims import claim_notes, claims_table
from memtrial.tables.comparison import points
from memtrial.tables.table import percent, rate

_MOST_NAMED = 3
_ROLES = {"full-context": "its model reads the whole history", "no-memory": "its model sees none of the history"}


def protocol_groups(ranked: Sequence[RunFolder]) -> list[ProtocolGroup]:
    """Group runs by protocol. First come those that compare with the claims, then the other known ones by size."""
    claims = _others_claims(ranked)

    def order(group: ProtocolGroup) -> tuple[bool, bool, bool, bool, int]:
        best = group.runs[0]
        unlike = not claims or bool(claims.differences(best))
        return best.metrics.stopped_early, best.metrics.score is None, not group.rankable, unlike, -len(group.runs)

    return [
        group if group.rankable else replace(group, runs=sorted(group.runs, key=lambda run: run.label))
        for group in sorted(by_protocol(ranked), key=order)
    ]


def ranking(dataset: str, groups: Sequence[ProtocolGroup]) -> Section:
    runs = [run for group in groups for run in group.runs]
    rows: dict[str, list[Row]] = {}
    tables = []
    for group in groups:
        heading = heading_of(dataset, group, groups)
        mark: Mark = "solid" if group.rankable else "untested"
        configs = list(pooled_rows(group.runs))
        own = [replace(row, mark=mark) for _, row, _ in configs]
        rows.setdefault(heading, []).extend(sorted(own, key=lambda row: -(row.value or 0)) if group.rankable else own)
        tables.append(replace(scores.overall(group.runs), caption=f"{heading}. Scores are in percent."))
        tables[-1].notes.extend(f"Pooled, {row.label} scores {row.stated}." for trials, row, _ in configs if trials[1:])
    caption = captions.interval_notes(runs)
    caption += dict.fromkeys(average.figure_note() for run in runs if (average := average_of(run.config.dataset)))
    if not all(group.rankable for group in groups):
        caption.append("Squares are runs whose protocol is not known, listed by name.")
    claims, imported = _others_claims(runs), [row for run in runs for row in _own_claims(run)]
    if claims or imported:
        caption.append("Diamonds are claims, which have no interval.")
    if imported:
        rows["Claimed for the imported files"] = imported
        tables[-1].notes.extend(f"Claimed for {row.label}: {row.stated}." for row in imported)
    if claims:
        stated = sorted(claims.claims, key=lambda claim: -claim.percent)
        rows["Claimed by others, not recomputed"] = [
            Row(claim.label, float(claim.percent), None, claim.stated, "claim") for claim in stated
        ]
        caption += claim_notes(claims, [], claims.claims)
        if unlike := sum(bool(claims.differences(run)) for run in runs):
            caption.append(f"The tables' notes say why {counted(unlike, 'run')} cannot be set against the claims.")
        tables.append(claims_table(runs, claims))
        tables[-1].notes.extend(claim_notes(claims, runs, claims.claims))
    chart = Chart("ranking", partial(forest, rows, "Score (%)"), " ".join(caption), tables)
    lead = "Runs are ranked only against those with the same questions, answer key and judge."
    return Section("ranking", "Ranking", lead, [chart])


def _how_scored(run: RunFolder) -> str:
    if not run.config.judge.target:
        return "recounted from stored verdicts"
    return "others' answers judged again" if run.config.answering.by_others else "computed"


def heading_of(dataset: str, group: ProtocolGroup, groups: Sequence[ProtocolGroup]) -> str:
    """Say where a group's verdicts come from, and what sets it apart from the other groups."""
    judge = group.runs[0].config.judge
    if not judge.stated:
        origin = f"Imported verdicts on {dataset}, not ranked"
        parts = [f"Judge: {judge.model}, prompt {NOT_STATED}" if judge.model else f"Judge: {NOT_STATED}"]
    else:
        verbs = " or ".join(sorted({_how_scored(run) for run in group.runs}))
        origin, parts = f"{verbs.capitalize()} on {dataset}", [f"Judge: {group.parts['judge']}"]
    for part, name in (("subset", "Scope"), ("answer key", "Answer key"), ("dataset", "Data")):
        if any(other.parts[part] != group.parts[part] for other in groups):
            parts.append(f"{name}: {group.parts[part]}")
    return ". ".join([origin, *parts])


def conclusion(dataset: str, groups: Sequence[ProtocolGroup], pairs: Pairs) -> str:
    """Say what the runs on a dataset show. It speaks of the first protocol, and ranks nothing across protocols."""
    every = [run for group in groups for run in group.runs]
    if not (runs := [run for run in finished(every) if run.metrics.score is not None]):
        stopped = "" if every == finished(every) else ": a race that stopped early has only its decision"
        return f"No run on {dataset} has a score{stopped}."
    first = [run for run in groups[0].runs if run in runs]
    if len(runs) > 1 and not (groups[0].rankable and first):
        said = [f"The {len(runs)} scored runs on {dataset} are not known to share a protocol, so they are not ranked."]
    else:
        real = [run for run in first if not run.config.answering.system.sees_evidence] or first or runs
        said = list(_pooled_best(dataset, real, len(first))) or [
            *_best(dataset, real, len(first)),
            *_against_rivals(real, pairs),
            *_against_claims(real[0], runs),
        ]
        if others := len(runs) - len(first or runs):
            said.append(f"It is not ranked against {counted(others, 'run')} with another or an unknown protocol.")
    said += _leaks(runs)
    if quoting := [run.label for run in runs if captions.has_no_llm_reader(run)]:
        whose = "" if len(quoting) == len(runs) else f" of {_named(quoting)}"
        said.append(f"The reader{whose} is not an LLM: it quotes the lines that share words with the question.")
    if unmet := [run.label for run in runs if _has_unmet_claim(run)]:
        said.append(f"For {_named(unmet)}, a claimed score does not match the verdicts in the file.")
    return " ".join(said)


def _pooled_best(dataset: str, real: Sequence[RunFolder], among: int) -> Iterator[str]:
    """Name the best config if some have trials, since the best single trial is partly luck. Otherwise yield nothing."""
    configs = {row.label: (trials, row) for trials, row, _ in pooled_rows(real)}
    if len(configs) == len(real):
        return
    trials, row = max(configs.values(), key=lambda config: config[1].value or 0)
    aside = " of those that are not given the evidence" if len(real) < among else ""
    standing = f"has the highest score{aside}," if len(configs) > 1 else "scores"
    interval = f" (95% interval {row.ends[0]:.1f}\N{EN DASH}{row.ends[1]:.1f})" if row.ends else ""
    yield f"On {dataset}, with trials pooled, {row.label} {standing} {row.value:.2f}%{interval}."
    if role := trials[0].config.answering.system.role:
        yield f"It uses no memory system: {_ROLES[role]}."
    if all(run.has_questions for run in real):
        with suppress(NothingSharedError):
            places = rank([pooled(label, list(map(arm_of, same))) for label, (same, _) in configs.items()]).ranking
            if tied := next(place.tied_with for place in places if place.run == row.label):
                yield f"It cannot be told apart from {_named(tied)}."


def _best(dataset: str, real: Sequence[RunFolder], among: int) -> Iterator[str]:
    best = real[0]
    label, score, system = captions.label_of(best), rate(best.metrics), best.config.answering.system
    if len(real) == 1:
        yield f"On {dataset}, {label} scores {score}."
    else:
        tied = [captions.label_of(run) for run in real[1:] if run.metrics.score == best.metrics.score]
        aside = " of the runs that are not given the evidence" if len(real) < among else ""
        shared = f", which it shares with {_named(tied)}" if tied else ""
        yield f"On {dataset}, {label} has the highest score{aside}, {score}{shared}."
    if system.role:
        yield f"It uses no memory system: {_ROLES[system.role]}."


def _leaks(runs: Sequence[RunFolder]) -> Iterator[str]:
    """Say what each run leaked, once for runs that leaked alike."""
    labels = defaultdict(list)
    for run in runs:
        if run.metrics.leaks and (clause := in_words(run.metrics.leaks)):
            labels[clause].append(run.label)
    yield from (f"In {_named(same)}, {clause}." for clause, same in labels.items())


def _against_rivals(real: Sequence[RunFolder], pairs: Pairs) -> Iterator[str]:
    """Set the best run against the best full-context control, and name the runs that it cannot be told from."""
    best, *others = real
    rivals = {run: pair for run in others if (pair := pairs.get(key_of(best, run)))}
    control = next((run for run in real if run.config.answering.system.role == "full-context"), None)
    if control and (pair := rivals.pop(control, None)):
        side = "above" if pair.contrast.a == best.label else "below"
        size = "more than" if pair.significant else "within what"
        yield f"It is {points(pair.contrast)} {side} full context ({control.label}), which is {size} chance would give."
        if unlike := [part for part in (*pair.unlike, *pair.unknown) if part != "system"]:
            yield f"Those two runs also differ, or may differ, in {', '.join(unlike)}."
    if tied := [run.label for run, pair in rivals.items() if pair.contrast.difference and not pair.significant]:
        yield f"It cannot be told apart from {_named(tied)}."


def _against_claims(best: RunFolder, runs: Sequence[RunFolder]) -> Iterator[str]:
    if not (claims := _others_claims(runs)) or not claims.claims:
        return
    if unlike := claims.differences(best) + ([] if best.metrics.complete else ["it is incomplete"]):
        yield f"It is not like for like with the claims of others: {', '.join(unlike)}."
    elif ends := best.metrics.ci95.ends:
        top = max(claims.claims, key=lambda claim: claim.percent)
        share = float(top.percent) / 100
        place = "above" if share > ends[1] else "below" if share < ends[0] else "inside"
        so = ", so these questions do not show that either is better" if place == "inside" else ""
        yield f"The highest claim, {share:.2%} for {top.label}, lies {place} its interval{so}."


def cautions(dataset: str, runs: Sequence[RunFolder]) -> Iterator[str]:
    """Yield a warning if the scores on a dataset are not like for like, or may not be."""
    scored = [run for run in finished(runs) if run.metrics.score is not None]
    if len(scored) < 2:
        return
    if unlike := [part for part in differences(scored) if part in YARDSTICK]:
        yield f"The scores on {dataset} are not like for like: the runs differ in {', '.join(unlike)}."
    if unknown := [part for part in unknowns(scored) if part in YARDSTICK]:
        yield f"The scores on {dataset} may not be like for like: a run does not state its {', '.join(unknown)}."


def _named(labels: Sequence[str]) -> str:
    *others, last = labels
    if len(labels) > _MOST_NAMED:
        return f"{labels[0]} and {len(others)} other runs"
    return f"{', '.join(others)} and {last}" if others else last


def _others_claims(runs: Sequence[RunFolder]) -> DatasetClaims | None:
    """Return the claims on the dataset, unless every run had another judge, beside which they would mislead."""
    claims, judges = claims_for(runs), [run.config.judge for run in runs]
    if claims and all(judge.stated and judge.name != claims.judge for judge in judges):
        return None
    return claims


def _own_claims(run: RunFolder) -> list[Row]:
    """Return what is claimed for the mean score of an imported file, once for each figure."""
    imported = run.config.imported
    claims = [claim for claim in (imported.claims if imported else ()) if claim.measure == "mean"]
    return [
        Row(f"{run.label}, by {claim.source}", 100 * claim.value, None, stated, "claim")
        for stated, claim in {percent(claim.value): claim for claim in claims}.items()
    ]


def _has_unmet_claim(run: RunFolder) -> bool:
    imported = run.config.imported
    return any(claim.recount is not None and not claim.holds for claim in (imported.claims if imported else ()))
