"""The report, its figures and load_runs. tests/slow/test_browser.py drives the page itself."""

import csv
import json
import os
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from reports import MARKUP, Page, embedded, marked_up_runs, vendor_file
from stand_in import error
from support import MEMTRIAL, ROOT, metrics, needs_mirror, read_json, read_lines, shell

import memtrial as package
from memtrial.analysis.cost import dollars_per_thousand
from memtrial.results.run_folder import RunFolder


@pytest.fixture
def runs(shared_run):
    shared_run("-m", "system=none,bm25,oracle", "dataset.conversations=3", "out=runs")
    return [Path("runs", f"system={name}") for name in ("oracle", "bm25", "none")]


def test_it_shows_the_runs_own_numbers_and_loads_nothing(memtrial, runs):
    memtrial("report", runs[0], runs[2], "--out", "r.html", "--baseline", runs[1], "--title", "Mine").ok()
    page, (best, middle, _) = Page(), [100 * metrics(run)["score"] for run in runs]
    assert (
        f"system=bm25 has the highest score of the runs that are not given the evidence, {middle:.2f}%"
        in page.words["header"]
    )
    for found in metrics(runs[1])["by_category"].values():
        assert f" {100 * found['score']:.1f} " in page.words["categories"]
    assert "Context tokens per question" in page.words["cost"]
    assert re.search(rf"Against system=bm25 +system=oracle +\+{best - middle:.2f}", page.words["differences"])
    assert "no-memory control" in page.words["audit"]
    assert "more chances to touch the gold" not in page.words["audit"]
    assert all(word in page.words["protocols"] for word in [*(runs[1] / "SHA256SUMS").read_text().split(), "top_k: 10"])
    assert all(words in page.words["header"] for words in ("Mine", "Synthetic data"))
    links = [v for _, attributes in page.tags for k, v in attributes.items() if k in ("src", "href", "xlink:href")]
    assert [link for link in links if not link.startswith(("#", "data:"))] == []
    ids = [attributes["id"] for _, attributes in page.tags if "id" in attributes]
    assert len(ids) == len(set(ids))

    data = embedded("r.html")
    for (*_, cells), answer in zip(data["questions"], read_lines(runs[1] / "answers.jsonl"), strict=True):
        text, _, _, _, context, *_ = cells[data["runs"].index("system=bm25")]
        _, *passages = data["contexts"][context]
        assert (data["texts"][text], len(passages)) == (answer["answer"], answer["passages"])


def test_another_process_in_another_place_writes_the_same_bytes(memtrial, runs, tmp_path):
    command = ["report", "runs", "--out", "out/r.html", "--figures", "out"]
    memtrial(*command).ok()
    other = tmp_path / "other"
    shutil.copytree("runs", other / "runs")
    for file in other.glob("runs/*/usage.json"):  # of this unhashed file, the report reads only where the dataset is
        file.write_text(json.dumps({"dataset": read_json(file)["dataset"]}))
    (other / "matplotlibrc").write_text("font.size: 20\nfont.family: serif")
    changed = {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C", "SOURCE_DATE_EPOCH": "99"}
    shell(*MEMTRIAL, *command, cwd=other, env=os.environ | changed).ok()
    figures = [
        f"{name}.{kind}"
        for name in ("ranking", "categories", "diagnosis", "context", "differences")
        for kind in ("svg", "pdf")
    ]
    assert sorted(file.name for file in Path("out").iterdir()) == sorted(["r.html", *figures])
    for file in Path("out").iterdir():
        assert file.read_bytes() == (other / file).read_bytes(), file
    assert ElementTree.parse("out/ranking.svg").getroot().get("width") == "504pt"
    assert b"/Type3" not in Path("out/ranking.pdf").read_bytes(), "publishers refuse such fonts"


def test_markup_stays_text_and_questions_can_be_left_out(memtrial):
    labels = ["--label", MARKUP[:60], "--label", "記憶 $a^$ #ffffff\x1b", "--label", "reader"]
    command = ["report", *marked_up_runs(memtrial), "--out", "r.html"]
    said = memtrial(*command, *labels, "--title", MARKUP, "--figures", "figures").ok().err
    page = Page()
    assert [tag for tag, _ in page.tags if tag in ("script", "img", "i")] == ["script", "script"]
    assert MARKUP in page.words["header"]
    assert "記憶 $a^$ #ffffff\\x1b" in page.words["categories"]
    assert f"{MARKUP} key0" in embedded("r.html")["texts"]
    assert "lacks a character" in said
    ElementTree.parse("figures/categories.svg")
    memtrial(*command, "--no-questions").ok()
    assert "window.ran" not in Path("r.html").read_text("utf-8")
    assert "1 of 4 questions failed" in Page().words["header"]


def test_runs_that_cannot_be_paired_or_browsed_are_still_reported(memtrial, runs, paid, provider):
    provider.script = lambda call: error(400, "strange")
    memtrial("run", *paid, "dataset.limit=2", "allow_failed=2", "out=failed").ok()
    memtrial("report", "failed", "--out", "r.html").ok()
    assert "No run on synthetic data has a score" in Page().words["header"]
    assert "The numbers" not in Page().words["categories"], "an empty heat map"
    assert "differences" not in Page().words
    Path("one.csv").write_text("context,question,answer\nIt is blue.,Which colour is it?,blue\n")
    memtrial("run", "dataset=file", "dataset.path=one.csv", "out=one").ok()
    (runs[0] / "answers.jsonl").unlink()
    assert "dvc pull" in memtrial("report", "failed", "one", runs[0], runs[1], "--out", "r.html").ok().err
    words = Page().words
    assert all(f"Computed on {name}" in words["ranking"] for name in ("file", "synthetic data"))
    assert "no two runs" in words["differences"]
    assert "like for like" not in words["header"], "only a run with no score differs"
    assert "system=oracle" not in embedded("r.html")["runs"]


def test_each_dataset_has_figures_and_claims_of_its_own(memtrial, runs):
    Path("one.csv").write_text("context,question,answer,category\nIt is blue.,Which colour is it?,blue,fact\n")
    memtrial("run", "dataset=file", "dataset.path=one.csv", "out=one").ok()
    memtrial("run", "dataset.limit=5", "out=few").ok()
    claims = yaml.safe_load((ROOT / "conf/claims/locomo.yaml").read_text("utf-8"))
    Path("conf/claims").mkdir(parents=True)
    Path("conf/claims/file.yaml").write_text(yaml.safe_dump(claims | {"judge": "lexical"}))
    memtrial("report", runs[1], "few", "one", "--out", "r.html", "--figures", "figures").ok()
    words = Page().words
    for section in ("ranking", "categories", "cost"):
        synthetic, own = words[section].rsplit(" On file ", 1)
        assert (" system=bm25 " in synthetic, " one " in own, " system=bm25 " in own) == (True, True, False)
        assert ("EverMemOS" in synthetic, "EverMemOS" in own) == (False, section == "ranking")
    assert "on synthetic data are not like for like" in words["header"]
    assert "Holm's" not in words["differences"], "one comparison needs no correction"
    assert {"ranking.pdf", "ranking-2.pdf", "context-2.svg"} <= {file.name for file in Path("figures").iterdir()}


def test_among_many_runs_the_none_control_does_not_hide_a_terse_rival(memtrial, runs):
    Path("wordy.py").write_text(
        "class Agent:\n    def __init__(self, size): self.size = size\n    def reset(self): ...\n"
        "    def ingest(self, context): self.words = context.split()\n"
        "    def query(self, question): return ' '.join(self.words[: self.size])\n"
    )
    agent = ["system=custom", "system._target_=wordy.Agent", "+system.size=3"]
    memtrial("run", "dataset.conversations=3", *agent, "out=runs/terse").ok()
    for copy in range(3):
        shutil.copytree(runs[1], f"runs/copy{copy}")
    memtrial("report", "runs", "--out", "r.html").ok()
    assert "against 3.0 for terse" in Page().words["audit"]


def test_a_question_under_another_id_is_one_question_and_long_contexts_are_cut(memtrial):
    draw = random.Random(0)
    notes = [" ".join(f"{draw.getrandbits(32):x}" for _ in range(3000)) for _ in range(120)]
    for name in "ab":
        with Path(f"{name}.csv").open("w", newline="") as file:
            rows = [[f"{name}{n}", note, f"Number {n}?", note[:6]] for n, note in enumerate(notes)]
            csv.writer(file).writerows([["id", "context", "question", "answer"], *rows])
        memtrial("run", "dataset=file", f"dataset.path={name}.csv", "context.max_tokens=5000", f"out={name}").ok()
    memtrial("report", "a", "b", "--out", "r.html").ok()
    data = embedded("r.html")
    assert [all(cells) for *_, cells in data["questions"]] == [True] * 120
    shown = [text for text in data["texts"] if text.endswith("[…]")]
    assert 600_000 < sum(map(len, shown)) <= 1_200_000
    assert len(shown) == 120


def test_an_imported_files_claim_is_drawn_apart_from_its_recount(memtrial, runs):
    stated = read_json(runs[1] / "eval_results.json")
    stated["metadata"]["mean_accuracy"] = 0.9876
    Path("vendor.json").write_text(json.dumps(stated))
    memtrial("import", "vendor.json", "--out", "vendor").ok()
    memtrial("report", "vendor", runs[0], "--out", "r.html").ok()
    words = Page().words
    assert "Claimed for the imported files" in words["ranking"]
    assert all(f"{score:.2f}" in words["ranking"] for score in (98.76, 100 * metrics(runs[1])["score"]))
    assert re.search(
        r"Against system=oracle: another or an unknown protocol, so not tested +vendor", words["differences"]
    )
    assert "subset" not in words["protocols"]
    assert "claims 98.76%" in words["audit"]
    assert all(all(cells) for *_, cells in embedded("r.html")["questions"])

    vendor_file(memtrial, runs[1], "theirs")
    memtrial("report", "theirs", runs[0], "--out", "r.html").ok()
    assert "may not be like for like: a run does not state its judge" in Page().words["header"]


def test_cost_is_drawn_at_list_prices_and_an_unknown_one_is_named(memtrial, paid):
    memtrial("run", *paid, "out=first").ok()
    memtrial("run", *paid, "model.name=unlisted", "out=weak").ok()
    spent = read_json("first/usage.json")["answer"]["dollars_spent"]
    Path("first/usage.json").unlink()
    assert dollars_per_thousand(RunFolder(Path("first"))) == pytest.approx(1000 * spent / 28, rel=1e-3)
    memtrial("report", "first", "weak", "--out", "r.html").ok()
    assert f" {1000 * spent / 28:.2f} " in Page().words["cost"]
    assert "not drawn: weak" in Page().words["cost"]


@needs_mirror
def test_the_published_runs_fit_in_a_mail_with_the_claims_apart(memtrial, mirror):
    memtrial("reproduce", "locomo-full-context", "--out", "runs").ok()
    memtrial("report", "runs", "--out", "r.html").ok()
    words = Page().words
    assert Path("r.html").stat().st_size < 1_200_000
    assert "Claimed by others, not recomputed" in words["ranking"]
    assert re.search(
        r"gpt-4.1-mini-cot +92\.62.*Claimed by others.*EverMemOS \(run by its vendor, +EverMind\) +92\.32",
        words["ranking"],
    )
    assert re.search(
        r"no memory system.*92\.32% for EverMemOS \(run by .*\), lies inside its interval", words["header"]
    )
    assert "Computed" not in words["ranking"]
    assert "-10.67" in words["differences"]
    assert f" {(38_354_838 * 0.15 + 845_277 * 0.6) / 1e6 / 1.54:.2f} " in words["cost"]
    assert "99 questions" in words["audit"]
    data = embedded("r.html")
    contexts = [data["contexts"][cells[0][4]] for *_, cells in data["questions"]]
    assert (len(contexts), len(data["corrections"])) == (1540, 99)
    assert sum(sought == "evidence" and list in map(type, items) for sought, *items in contexts) == 1536
    first_shown = [next(item for item in items if isinstance(item, list) or item >= 0) for _, *items in contexts]
    assert all(data["texts"][item].startswith("=== Session") for item in first_shown)


def test_bad_usage_is_refused_and_writes_nothing(memtrial, runs):
    memtrial("report", "nowhere", "--out", "r.html").refused("not a run folder")
    memtrial("report", "runs", "--out", "runs").refused("runs/report.html")
    memtrial("report", "runs", "--out", runs[0] / "metrics.json").refused("HTML")
    memtrial("report", "runs", "--out", "r.html", "--baseline", "x").refused("system=bm25")
    memtrial("report", "runs", "--out", "r.html", "--label", "x").refused("once for each of the 3")
    memtrial("report", *runs[:2], "--out", "r.html", "--label", "x", "--label", "x").refused("same --label")
    with (runs[0] / "scores.jsonl").open("a") as file:
        file.write("\n")
    memtrial("report", "runs", "--out", "r.html").refused("scores.jsonl was changed")
    assert not Path("r.html").exists()


def test_load_runs_gives_a_row_a_run_and_question(memtrial, runs):
    marked_up_runs(memtrial)
    shutil.copytree("weak", "old/weak")
    frame = package.load_runs("runs", runs[0].absolute(), [Path("weak"), "old/weak"])
    assert "load_runs" in package.__all__
    assert (len(frame), frame.duplicated(["run", "id"]).any()) == (3 * 42 + 2 * 4, False)
    means = frame.groupby("run")["score"].mean()
    assert [means[run.name] for run in runs] == pytest.approx([metrics(run)["score"] for run in runs])
    weak = frame[frame["run"] == "old/weak"]
    assert weak["status"].tolist() == ["ok", "ok", "ok", "system_error"]
    assert weak["score"].fillna(-1).tolist() == [1, 0, 0, -1]
    assert weak["answer"].iloc[0] == f"{MARKUP} key0"
    with pytest.raises(package.MemtrialError, match="not a run folder"):
        package.load_runs("nowhere")
