"""The tables of scores that others state, always labelled as claims and with their source."""

from collections.abc import Sequence

from memtrial.analysis.claims import DatasetClaims
from memtrial.results.claims import Claim
from memtrial.results.run_folder import RunFolder
from memtrial.tables import captions
from memtrial.tables.scores import categories, name_of
from memtrial.tables.table import MISSING, Table, percent, span


def claim_notes(claims: DatasetClaims, runs: Sequence[RunFolder], shown: Sequence[Claim]) -> list[str]:
    """Name the sources of the claims that are shown, and the runs that are not like for like with them."""
    sources = "; ".join(dict.fromkeys(claim.source for claim in shown))
    notes = [f"Claims are for all {claims.questions:,} questions, and were not recomputed. Source: {sources}."]
    for run in runs:
        if differences := claims.differences(run):
            notes.append(f"{run.label} is not like for like with the claims: {', '.join(differences)}.")
    return notes


def categories_with_claims(runs: Sequence[RunFolder], claims: DatasetClaims | None) -> Table:
    shown = [claim for claim in claims.claims if claim.by_category] if claims else []
    claimed = {f"Claim: {claim.label}": claim.by_category for claim in shown}
    return categories(runs, claimed, claim_notes(claims, runs, shown) if claims and shown else [])


def claims_table(runs: Sequence[RunFolder], claims: DatasetClaims) -> Table:
    return Table(
        "claims",
        f"Scores in percent that others claim on {captions.dataset_of(runs[0])}. Judge: {claims.judge}. "
        f"n = {claims.questions:,} questions.",
        ["Claim", "Claimed score", "Answer prompt", "Source"],
        [[claim.label, claim.stated, claim.prompt, claim.source] for claim in claims.claims],
        ["memtrial computed none of these. An interval would need their per-question verdicts."],
    )


def against_claims(runs: Sequence[RunFolder], claims: DatasetClaims) -> Table:
    """Return the table of computed scores and claims together, with their gaps from the best full-context run."""
    comparable = [run for run in runs if run.metrics.complete and not claims.differences(run)]
    baselines = [run for run in comparable if run.config.answering.system.role == "full-context"]
    best = max(baselines, key=lambda run: run.metrics.value, default=None)

    def gap(score: float | None) -> str:
        return MISSING if best is None or score is None else f"{score - 100 * best.metrics.value:+z.2f}"

    ranked = [
        (float(claim.percent), [claim.label, "claim", claim.stated, MISSING, gap(float(claim.percent)), claim.prompt])
        for claim in claims.claims
    ]
    for run in runs:
        share = run.metrics.score
        score = -1 if share is None else 100 * share
        cells = [percent(share), span(run.metrics.ci95), gap(score if run in comparable else None)]
        ranked.append((score, [captions.label_of(run), "computed", *cells, name_of("prompt")(run)]))
    reference = (
        f"The difference is in points, from the best full-context run ({best.label})."
        if best
        else "There is no complete, like-for-like full-context run to take differences from."
    )
    return Table(
        "against-claims",
        captions.caption("Computed scores beside published claims, in percent", runs),
        ["System", "Kind", "Score", "95% interval", "Difference", "Answer prompt"],
        [row for _, row in sorted(ranked, key=lambda entry: -entry[0])],
        [
            reference,
            *captions.interval_notes(runs),
            *claim_notes(claims, runs, claims.claims),
            *captions.caveats(runs),
        ],
    )
