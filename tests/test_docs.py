"""The docs say what the program does."""

import re
import runpy
import shlex
import shutil

import pytest
import yaml
from support import ROOT

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_mapping

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"(?<=\])\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    """Fenced `sh` blocks are offline; commands that need a key or a download are indented instead."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("memtrial ")]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_offline_commands_run(memtrial, page):
    shutil.copytree(ROOT / "results", "results", ignore=shutil.ignore_patterns("*.jsonl"))
    shutil.copytree(ROOT / "examples", "examples")
    for command in commands(page):
        memtrial(*command).ok()


def test_the_reference_pages_are_current():
    pages = runpy.run_path(ROOT / "docs/generate.py")["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == [], "run `make docs`"


def test_the_sample_runs_compose():
    samples = map(yaml.safe_load, blocks(ROOT / "docs/reference/pipeline.md", "yaml"))
    entries = [entry for sample in samples for entry in sample.get("runs", {}).values()]
    runs = [Composer().run(from_mapping(entry)) for entry in entries]
    assert [run.dataset.name for run in runs] == ["synthetic"] + ["locomo"] * 4


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    def exists(file, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [link for link in links if not exists(*link)] == []


def test_the_headline_table_is_the_committed_one():
    def rows(file):
        cells = [[cell.strip() for cell in line.split("|")[2:-1]] for line in file.read_text("utf-8").splitlines()]
        return [(*row[:3], row[-1]) for row in cells if row[:1] in (["claim"], ["computed"])]

    shown = rows(ROOT / "README.md")
    assert len(shown) == 5
    assert set(shown) <= set(rows(ROOT / "results/locomo-full-context/against-claims.md"))
