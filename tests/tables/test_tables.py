import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from stand_in import error
from support import ROOT, conversation, locomo_file, shell

from memtrial.tables import markdown, terminal
from memtrial.tables.table import Table

AWKWARD = '[a]*b_ & 100% | ${x} #1 ~^\\input{/etc/passwd} <b>--`"é ą 東京 🙂 \x1b[31m'


@given(st.text("\\|`*_<>[]()~&#;$!-+=1. abé", min_size=1, max_size=20).map(str.strip).filter(bool))
def test_markdown_renders_any_text_as_typed(text):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    tokens = parser.parse(markdown.render(Table("t", "Caption", ["h"], [[text]], [text])))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert [[(part.type, part.content) for part in parts] for parts in inline[2:]] == [[("text", text)]] * 2


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_every_table_compiles(memtrial, packages):
    memtrial("run", "dataset.limit=20", "out=a").ok()
    shown = memtrial("tables", "a", "a", "--label", AWKWARD, "--label", "*" + AWKWARD, "--out", "t").ok()
    assert "\x1b" not in shown.out
    files = [*Path("t").glob("*.tex"), *ROOT.glob("results/*/*.tex")]
    assert len(files) >= 4 + 19
    body = "\n".join(file.read_text("utf-8") + r"\clearpage" for file in files)
    document = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}{body}\end{{document}}"
    Path("all.tex").write_text(document, "utf-8")
    log = shell("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex", errors="replace").ok().out
    assert "graphicx" not in packages or "Overfull" not in log


def test_labels_and_columns_are_chosen(memtrial):
    memtrial("run", "-m", "system=none,oracle", "out=a").ok()
    memtrial("tables", "a", "--label", "Floor", "--label", "Ceiling", "--columns", "run, Score,n", "--out", "t").ok()
    text = Path("t/overall.md").read_text("utf-8")
    assert text.startswith("Score in percent, on synthetic data. Judge: lexical. n = 168 questions.")
    assert "| Floor   |   0.00 | 168 |\n| Ceiling | 100.00 | 168 |" in text
    memtrial("tables", "a", "--columns", "vibes", "--out", "t").refused("vibes", "token_f1")
    memtrial("tables", "a", "--label", "one", "--out", "t").refused("each of the 2 runs")
    memtrial("tables", "t", "--out", "t").refused("not a run folder")
    Path("a/system=none/metrics.json").write_text("{}")
    memtrial("tables", "a", "--out", "t").refused("metrics.json was changed")


def test_a_narrow_terminal_gets_panels_and_no_folded_number(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    terminal.show(Table("t", "Caption", ["Run", "a", "b", "c"], [["mine", "1" * 10, "2" * 10, "3" * 10]]))
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "mine" in line]
    assert rows == [["mine", "1" * 10, "2" * 10], ["mine", "3" * 10]]


def test_every_table_of_an_incomplete_run_has_the_count_and_the_bounds(memtrial, paid, provider):
    provider.script = lambda call: error(400, "strange") if call.question == "Dog?" else "Mochi"
    dataset = locomo_file(conversation(("Cat?", "Mochi"), ("Dog?", "Rex")))
    memtrial("run", *paid[:2], *dataset, "allow_failed=1", "out=a").ok()
    memtrial("tables", "a", "--out", "t").ok()
    files = [file for file in Path("t").iterdir() if file.stem != "claims"]
    assert len(files) == 10
    for file in files:
        assert "1 of 2 questions failed" in file.read_text("utf-8")
        assert "from 50.00 to 100.00" in file.read_text("utf-8")


def test_one_conversation_beside_claims_for_ten_is_a_subset_with_both_counts(memtrial):
    memtrial("run", *locomo_file(conversation(("Cat?", "Mochi"), ("Dog?", "Rex"))), "out=a").ok()
    memtrial("tables", "a", "--out", "t").ok()
    text = Path("t/against-claims.md").read_text("utf-8")
    assert "a (subset: 2 of 1,540)" in text
    assert "2 questions against their 1,540, it read another data file, it has another judge" in text
    assert "holds for that episode only" in text
    assert "no complete, like-for-like full-context run" in text


def test_the_committed_tables_rebuild_from_what_git_holds(memtrial):
    study = ROOT / "results/locomo-full-context"
    runs = [study / f"{model}-{prompt}" for model in ("gpt-4o-mini", "gpt-4.1-mini") for prompt in ("memos", "cot")]
    memtrial("tables", *runs, "--out", "t").ok()
    assert len(list(Path("t").iterdir())) == 12
    for file in Path("t").iterdir():
        assert file.read_bytes() == (study / file.name).read_bytes()
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]]
        for line in Path("t/against-claims.md").read_text("utf-8").splitlines()
    ]
    assert ["EverMemOS (run by its vendor, EverMind)", "claim", "92.32", "\N{EN DASH}", "-0.30", "cot"] in rows
    assert ["gpt-4.1-mini-memos", "computed", "81.95", "79.2\N{EN DASH}84.4", "-10.67", "memos"] in rows
