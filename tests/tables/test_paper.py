"""The main table, its cost, the methods paragraph and the references."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from support import ROOT, metrics, read_lines, shell

import memtrial as library
from memtrial.report.figures import wrapped
from memtrial.tables import latex
from memtrial.tables.table import Table

SWEEP = ("-m", "system=none,bm25,recent,full_context", "dataset.conversations=4")


def cells(file="t/main.md"):
    lines = [line for line in Path(file).read_text("utf-8").splitlines() if line.startswith("|")]
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


@pytest.fixture
def runs(shared_run):
    shared_run(*SWEEP, "trial=0,1", "out=runs/a")
    shared_run(*SWEEP, "dataset.seed=1", "dataset.name=other", "judge=locomo_f1", "out=runs/b")
    return ["runs/a", "runs/b"]


def test_a_row_per_system_with_the_best_in_bold_and_the_ties_of_compare(memtrial, runs):
    memtrial("tables", *runs, "--rows", "system", "--across", "dataset", "--decimals", "2", "--out", "t").ok()
    table = cells()
    assert list(table) == ["bm25", "full_context", "none", "recent"]
    for folder, column in zip(runs, ("synthetic: Score", "other: Score"), strict=True):
        best, *others = json.loads(memtrial("compare", folder, "--json").ok().out)["ranking"]
        for place in (best, *others):
            score, system = f"{100 * place['score']:.2f}", re.search(r"system=(\w+)", place["run"])[1]
            marked = f"**{score}**" if place["rank"] == 1 else score + "†" * (place["run"] in best["tied_with"])
            assert table[system][column] == marked
    assert "†" in str(table)
    assert "pools 1 to 2 trials" in Path("t/main.md").read_text("utf-8")

    for file in Path("runs").rglob("*.jsonl"):  # as in a fresh clone
        file.unlink()
    memtrial("tables", *runs, "--rows", "system", "--decimals", "2", "--out", "t").ok()
    assert cells()["bm25"]["synthetic: Score"] == table["bm25"]["synthetic: Score"]
    assert "were not tested" in Path("t/main.md").read_text("utf-8")


def test_other_settings_never_share_a_cell_and_other_judges_never_a_column(memtrial):
    sweep = ("dataset.limit=14", "system=bm25", "system.top_k=1,5", "judge=lexical,locomo_f1")
    memtrial("run", "-m", *sweep, "out=a").ok()
    memtrial("tables", "a", "--rows", "system", "--rename", "bm25 (top_k=1)=Shallow", "--out", "t").ok()
    assert list(cells()) == ["Shallow", "bm25 (top_k=5)"]
    assert {"synthetic, judge lexical: Score", "synthetic, judge locomo_f1: Score"} < set(cells()["Shallow"])
    memtrial("tables", "a", "--rows", "system.top_k", "--across", "judge", "--out", "t").ok()
    assert (
        cells()["5"]["lexical: Score"].strip("*†") == f"{100 * metrics('a/system.top_k=5,judge=lexical')['score']:.1f}"
    )
    memtrial("tables", "a", "--rows", "colour", "--out", "t").refused("'colour'", "system.top_k")
    memtrial("tables", "a", "--rename", "bm26=X", "--out", "t").refused("'bm26'", "bm25")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_it_fits_a_two_column_page_without_shrinking(memtrial, runs):
    variants = {
        "wide": ["--categories", "--cost", "--rename", r"bm25=\textsc{Ours}$_k$", "--latex-labels"],
        "narrow": ["--categories", "--environment", "table", "--caption", "50% & more", "--tex-label", "tab:ours"],
        "grouped": ["--rows", "model,system"],
        "bare": ["--environment", "tabular", "--across", "model", "--rows", "dataset,system", "--decimals", "0"],
    }
    for name, flags in variants.items():
        memtrial("tables", *runs[name == "bare" :], *flags, "--out", name).ok()
    wide, narrow, _, bare = (Path(name, "main.tex").read_text("utf-8") for name in variants)
    assert (r"\begin{table*}" in wide, r"\textsc{Ours}$_k$ &" in wide) == (True, True)
    assert (r"\caption{50\% \& more}" in narrow, r"\label{tab:ours}" in narrow) == (True, True)
    assert r"\begin{table" not in bare
    body = "".join(rf"\noindent\input{{{name}/main}}\clearpage" for name in variants)
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(rf"{start}{body}\end{{document}}")
    assert "Overfull" not in shell("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex").ok().out


def test_the_commands_in_a_latex_label_take_no_width():
    label = r"\textsc{Ours}\textsubscript{\textit{large}}"
    table = Table("main", "Scores.", ["System", "Score"], [[label, "1.0"]], groups=["", "data"], stub=1)
    assert r"\begin{table}" in latex.render(table, latex.Style(verbatim=frozenset([label])))
    assert r"\begin{table*}" in latex.render(table)


def test_full_context_has_a_cost_that_needs_no_bill(memtrial, paid):
    memtrial("run", "-m", *paid, "system=bm25,full_context", "system.top_k=3", "out=a").ok()
    for usage in Path("a").rglob("usage.json"):
        usage.unlink()
    memtrial("tables", "a", "--rows", "system", "--columns", "run,costs", "--out", "t").ok()
    answers = read_lines("a/system=full_context/answers.jsonl")
    dollars = sum(0.15e-6 * row["prompt_tokens"] + 0.6e-6 * row["completion_tokens"] for row in answers)
    assert cells("t/overall.md")["system=full_context"]["Total $"] == f"{dollars:.4f}"
    assert float(cells()["full_context"]["synthetic: $/1k"]) == pytest.approx(1000 * dollars / 28, abs=0.005)
    frame = library.load_runs("a")
    assert frame.groupby("system")["dollars"].sum()["full_context"] == pytest.approx(dollars)
    assert frame.groupby("system")["system.top_k"].first()["bm25"] == 3
    assert (frame["tokens"] == frame["prompt_tokens"] + frame["completion_tokens"]).all()


def test_the_methods_come_from_the_records_and_cite_just_what_was_used(memtrial):
    memtrial("tables", ROOT / "results/locomo-full-context", "--rows", "model,prompt", "--out", "t").ok()
    text, references = (Path("t", name).read_text("utf-8") for name in ("methods.md", "references.bib"))
    for words in ("1,540 questions in 10 episodes", "gpt-4.1-mini", "gpt-4o-mini, 3 verdicts", "published by others"):
        assert words in text
    cited = {"memtrial", "maharana2024evaluating", "evermemos", "locomo-audit"}
    assert set(re.findall(r"@([\w-]+)", text)) == set(re.findall(r"@\w+\{(.*),", references)) == cited
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == library.__version__


def test_a_name_in_a_figure_breaks_between_its_words():
    assert wrapped("system=full_context,system.top_k=10", 22) == "system=full_context,\nsystem.top_k=10"
    assert wrapped("200 of 1,540", 10) == "200 of\n1,540"
    assert wrapped("system=full_context", 10) == "system=\nfull_\ncontext"
    assert wrapped("gpt-4.1-mini summarization", 8) == "gpt-4.1-\nmini\nsummarization"
