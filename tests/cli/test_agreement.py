"""Every command that reads runs gives the same figures for them, on seeded sets of runs of every kind."""

import json
import random
import re
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import pytest
from reports import Page
from support import metrics

from memtrial import load_runs

KINDS = ("computed", "trial", "weighted", "subset", "failed", "imported", "judged again", "all right", "all wrong")
MODEL = """
import json
from pathlib import Path
from memtrial import Model
from memtrial.llm.messages import Outcome

class Scripted(Model):
    lines: int

    async def answer(self, question, context, prompt, ask):
        text = json.loads(Path("said.json").read_text())[question]
        return Outcome("ok", text) if text else Outcome("rejected")
"""


@dataclass
class Made:
    label: str
    config: str  # the same for runs that differ in nothing but their trial
    protocol: str  # the same for runs that are not known to differ in their judge or questions
    passed: dict[str, bool]  # of each scored question
    weighted: bool = False


class Study:
    """Makes runs whose verdicts are drawn, and so are known without asking memtrial."""

    def __init__(self, memtrial, seed):
        self.memtrial, self.draw, self.runs = memtrial, random.Random(seed), []
        sizes = [self.draw.randint(2, 5) for _ in range(self.draw.randint(1, 4))]
        self.rows = [
            {"id": f"q{e}-{n}", "episode": f"e{e}", "category": "common" if n else "rare", "answer": "Oslo"}
            | {"question": f"Where {e}-{n}?", "context": f"Talk {e} was in Oslo."}
            for e, size in enumerate(sizes)
            for n in range(size)
        ]
        Path("q.json").write_text(json.dumps(self.rows))
        Path("scripted.py").write_text(MODEL)

    def verdicts(self, kind):
        rate = {"all right": 1, "all wrong": 0}.get(kind, self.draw.random())
        return {row["id"]: self.draw.random() < rate for row in self.rows}

    def run(self, kind, name, *settings, protocol="whole"):
        label, passed = f"run{len(self.runs)}", self.verdicts(kind)
        if kind == "failed":
            del passed[self.rows[-1]["id"]]
        said = {row["question"]: {True: "Oslo", False: "Rome"}.get(passed.get(row["id"])) for row in self.rows}
        Path("said.json").write_text(json.dumps(said))
        given = [
            "dataset=file",
            "dataset.path=q.json",
            "system=bm25",
            f"system.top_k={name}",
            "model._target_=scripted.Scripted",
        ]
        self.memtrial("run", *given, *settings, "allow_failed=1", f"out={label}").ok()
        if kind == "subset":
            del passed[self.rows[-1]["id"]]
        self.runs.append(Made(label, f"{name}", protocol, passed, kind == "weighted"))

    def add(self, kind):
        name = len(self.runs) + 1
        if kind == "imported":  # twice, with nothing to tell their settings apart
            for _ in range(2):
                label, passed = f"run{len(self.runs)}", self.verdicts(kind)
                rows = [row | {"prediction": label, "correct": passed[row["id"]]} for row in self.rows]
                Path("theirs.json").write_text(json.dumps(rows))
                mapping = [f"--map={pair}" for pair in ("id=id", "prediction=prediction", "verdict=correct")]
                self.memtrial(
                    "import", "theirs.json", "dataset=file", "dataset.path=q.json", *mapping, "--out", label
                ).ok()
                self.runs.append(Made(label, label, "whole", passed))
        elif kind == "judged again":
            self.run(kind, name)
            source, label = self.runs[-1], f"run{len(self.runs)}"
            self.memtrial(
                "run", "system=recorded", f"system.path={source.label}", "judge=locomo_f1", f"out={label}"
            ).ok()
            self.runs.append(Made(label, label, "f1", source.passed))
        elif kind == "trial":
            for trial in (1, 0):
                self.run(kind, name, f"trial={trial}")
        elif kind == "weighted":
            self.run(kind, name, "+dataset.aggregation.name=balanced", protocol=kind)
        elif kind == "subset":
            self.run(kind, name, f"dataset.limit={len(self.rows) - 1}", protocol=kind)
        else:
            self.run(kind, name)

    def score(self, run):
        groups = {}
        for row in self.rows:
            if row["id"] in run.passed:
                groups.setdefault(run.weighted and row["category"], []).append(run.passed[row["id"]])
        return sum(sum(same) / len(same) for same in groups.values()) / len(groups)


def table(path):
    header, _, *rows = (
        [cell.strip().replace("**", "") for cell in line.split("|")[1:-1]]
        for line in Path(path).read_text("utf-8").splitlines()
        if line.startswith("|")
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def intervals(value):
    """Yield each interval in a JSON value, with the least that its figure can be."""
    if isinstance(value, dict):
        if (ends := value.get("ci95")) and ends["low"] is not None:
            figure = value.get("difference", value.get("score"))
            yield (-1 if "difference" in value else 0), ends["low"], figure, ends["high"]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from intervals(item)


def printed(memtrial, *words):
    found = json.loads(memtrial(*words, "--json").ok().out)
    for least, low, figure, high in intervals(found):
        assert least <= low <= figure + 1e-9, found
        assert figure - 1e-9 <= high <= 1, found
    return found


def check_each_run(memtrial, study):
    labels = [run.label for run in study.runs]
    memtrial("tables", *labels, "--columns", "run,score,interval,n", "--out", "t").ok()
    memtrial("report", *labels, "--out", "report.html").ok()
    page, frame = " ".join(Page("report.html").words["ranking"].split()), load_runs(*labels)
    for run, row in zip(study.runs, table("t/overall.md"), strict=True):
        stored, score, n = metrics(run.label), study.score(run), len(run.passed)
        assert (stored["score"], stored["scored"]) == (pytest.approx(score), n)
        ends = stored["ci95"]["low"], stored["ci95"]["high"]
        span = "\N{EN DASH}".join("" if end is None else f"{100 * end:.1f}" for end in ends)
        figure = f"{100 * stored['score']:.2f}"
        assert (row["Score"], row["95% interval"], row["n"].split()[0]) == (figure, span, str(n))
        stated = f"{figure}% (95% interval {span})" if n > 1 else f"{figure}%"
        assert f"scores {stated} on {n} question" in memtrial("audit", run.label).ok().out
        assert re.search(rf"The numbers.* {run.label} (?:(?!run\d).)*{figure} {span} {n} ", page)
        own = frame[(frame["run"] == run.label) & frame["score"].notna()]
        assert dict(zip(own["id"], own["score"] == 1, strict=True)) == run.passed
        found = printed(memtrial, "diagnose", run.label)
        assert (found["questions"], sum(found["counts"].values())) == (n, n - sum(run.passed.values()))
        assert sum(share["score"] for share in found["shares"].values()) == pytest.approx(1 - score)
        for name, count in () if run.weighted else found["counts"].items():
            assert found["shares"][name]["score"] == pytest.approx(count / n)


def check_each_pair(memtrial, study):
    for a, b in combinations(study.runs, 2):
        pair, turned = (printed(memtrial, "compare", x.label, y.label) for x, y in ((a, b), (b, a)))
        shared = a.passed.keys() & b.passed.keys()
        only = [sum(x.passed[id] and not y.passed[id] for id in shared) for x, y in ((a, b), (b, a))]
        assert (pair["questions"], [pair["only_a"], pair["only_b"]]) == (len(shared), only)
        assert (turned["difference"], turned["p"]) == pytest.approx((-pair["difference"], pair["p"]))
        assert turned["ci95"]["low"] == (pair["ci95"]["high"] and pytest.approx(-pair["ci95"]["high"]))
        if not pair["weighted"]:
            assert pair["difference"] == pytest.approx((only[0] - only[1]) / len(shared))
        if a.passed.keys() == b.passed.keys() and a.weighted == b.weighted:
            assert (pair["score_a"], pair["score_b"]) == pytest.approx((study.score(a), study.score(b)))
        assert "cannot be told" in (shown := memtrial("compare", a.label, b.label).ok().out) or "is ahead" in shown

        status = memtrial("compare", a.label, b.label, "--max-drop", "0").status
        unstated = {a.protocol, b.protocol} == {"whole", "f1"} and any(is_imported(x) for x in (a, b))
        if (a.protocol != b.protocol and not unstated) or a.passed.keys() - shared:
            assert status == 2
        else:
            assert status == (1 if pair["difference"] < -1e-9 else 3 if metrics(a.label)["failed"] else 0)


def is_imported(run):
    return "stated: false" in Path(run.label, "config.yaml").read_text()


def check_the_set(memtrial, study):
    """Only trials are pooled, and the order of the runs changes no figure."""
    labels, seen = [run.label for run in study.runs], []
    configs = {run.config: [other for other in study.runs if other.config == run.config] for run in study.runs}
    for order in (labels, labels[::-1]):
        memtrial("tables", *order, "--rows", "system", "--decimals", "3", "--out", "t").ok()
        cells = [cell for row in table("t/main.md") for name, cell in row.items() if name.endswith("Score")]
        expected = [sum(map(study.score, same)) / len(same) for same in configs.values()]
        scores = sorted(float(cell.rstrip("†‡")) for cell in cells if cell != "not run")
        assert scores == pytest.approx(sorted(100 * score for score in expected), abs=1e-3)
        found = printed(memtrial, "compare", *order)
        assert len(found["trials"]) == sum(len(same) > 1 for same in configs.values())
        ranking = {
            row["run"]: (row["rank"], row["score"], row["ci95"], set(row["tied_with"]))
            for row in found.get("ranking", ())
        }
        seen.append((sorted(cells), ranking, printed(memtrial, "audit", *order)))
        for findings in seen[-1][2].values():
            findings.sort(key=str)
    assert seen[0] == seen[1]


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_command_agrees_on_a_set_of_runs(memtrial, seed):
    study = Study(memtrial, seed)
    for kind in (KINDS[seed % len(KINDS)], KINDS[seed % len(KINDS)], study.draw.choice(KINDS))[seed % 2 :]:
        study.add(kind)
    check_each_run(memtrial, study)
    check_each_pair(memtrial, study)
    check_the_set(memtrial, study)
