"""Each stage of dvc.yaml depends on the code and the config files that it runs, and on no others."""

import ast
import importlib
import inspect
import json
import re
import sys
from functools import cache
from pathlib import Path

import grimp
import pytest
import yaml
from support import ROOT, needs_mirror, shell

STAGES = {
    name: stage.get("do", stage)
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items()
    if not stage.get("always_changed")
}
ALL_STAGES = {"data", *STAGES}
STUDIES = sorted(path.stem for path in (ROOT / "conf/study").glob("*.yaml"))
ENTRY_POINTS = {
    **{name: f"memtrial.project.stages.{name}" for name in ("compose", "answer", "judge")},
    **{name: f"memtrial.project.result_stages.{name}" for name in ("aggregate", "tables", "report")},
    "sweep": "memtrial.project.sweep_stage.sweep",
    "reproduce": "memtrial.cli.reproduce.command",
    "calibrate": "memtrial.cli.audit.command",
}
# Runs commands, and lists the files that each one opens. With --no-pins a study stops at its first pinned file.
TRACER = """
import json, sys
opened = []
sys.addaudithook(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
from memtrial.cli.main import main
from memtrial import pins
from memtrial.project.installed import fingerprint
from memtrial.results.published import known_file

def unavailable(pin):
    raise pins.UnavailableError("no pins")

if "--no-pins" in sys.argv:
    pins.Pin.locate = unavailable
fingerprint()  # reads the whole package once, to identify it, and runs none of it
found = {}
for command in json.loads(sys.argv[1]):
    opened.clear()
    known_file.cache_clear()
    found[command] = main(command.split()), list(opened)
with open("trace.json", "w") as file:
    json.dump(found, file)
"""


@cache
def import_graph():
    return grimp.build_graph("memtrial", exclude_type_checking_imports=True, cache_dir=None)


def entry_imports(stage):
    """The stage's module, and what is imported at its top or in the stage's own function."""
    module, _, function = ENTRY_POINTS[stage].rpartition(".")
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    others = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name in ALL_STAGES and n.name != function]
    skipped = {line for node in others for line in range(node.lineno, node.end_lineno + 1)}
    graph = import_graph()
    return module, {
        imported
        for imported in graph.find_modules_directly_imported_by(module)
        for detail in graph.get_import_details(importer=module, imported=imported)
        if detail["line_number"] not in skipped
    }


def configured_modules():
    """Those of the classes that conf/ names, which are imported by name."""
    texts = (path.read_text("utf-8") for path in (ROOT / "conf").rglob("*.yaml"))
    return {module for text in texts for module in re.findall(r"_target_: (memtrial[\w.]+)\.\w+", text)}


def code_of(stage):
    """The source files that a stage can import, apart from cli/ and those that hold only a docstring."""
    entry, waiting = entry_imports(stage)
    reached = {entry}
    waiting.add(entry.rpartition(".")[0])
    while waiting:
        if (module := waiting.pop()) and module not in reached and not module.startswith("memtrial.cli"):
            reached.add(module)
            waiting |= {module.rpartition(".")[0], *import_graph().find_modules_directly_imported_by(module)}
            if module == "memtrial.config.build":
                waiting |= configured_modules()
    files = set()
    for module in reached:
        path = Path("src", *module.split("."))
        file = path / "__init__.py" if (ROOT / path).is_dir() else path.with_suffix(".py")
        if file.parts[2] != "cli" and len(ast.parse((ROOT / file).read_text("utf-8")).body) > 1:
            files.add(file)
    return files


def deps_of(stage):
    return [Path(dep) for dep in STAGES[stage]["deps"]]


def uncovered(stage, files):
    return sorted(str(file) for file in files if not any(map(file.is_relative_to, deps_of(stage))))


def dependents(path):
    return [stage for stage in STAGES if not uncovered(stage, [Path("src/memtrial", path)])]


def files_opened(commands, *flags):
    """For each command: its status, and the files of conf/ and src/ that it opens, other than code."""
    shell(sys.executable, "-c", TRACER, json.dumps(commands), *flags).ok()
    found = {}
    for command, (status, names) in json.loads(Path("trace.json").read_text()).items():
        paths = {Path(name) for name in names if Path(name).is_file() and not re.search(r"\.pyc?\b", name)}
        ours = {p.relative_to(ROOT) for p in paths if p.is_relative_to(ROOT / "conf") or p.is_relative_to(ROOT / "src")}
        found[command] = status, ours
    return found


def unused_by_studies(file):
    """The default prompt is read to be checked, but no study has a model that is given it."""
    return file == Path("conf/prompt/plain.txt")


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports(stage):
    code = code_of(stage)
    assert uncovered(stage, code) == []
    listed = [dep for dep in deps_of(stage) if dep.parts[0] == "src"]
    assert [str(dep) for dep in listed if not any(file.is_relative_to(dep) for file in code)] == [], "not imported"


def test_the_command_line_the_router_and_the_page_rerun_no_more_than_they_must():
    assert dependents("cli/stage.py") == []
    assert not {"aggregate", "tables"} & set(dependents("router/server.py"))
    assert dependents("report/page/report.css") == ["report"]


def test_a_stage_depends_on_the_config_files_that_it_reads():
    Path("params.yaml").write_text("{synthetic: {conversations: 2}, runs: {a: {system: none}}, sweeps: {s: {}}}")
    stages = ("data", "compose", "answer a", "judge a", "aggregate a", "sweep s", "tables", "report")
    commands = [f"stage {stage}" for stage in stages]
    found = files_opened([*commands, *(f"reproduce {study}" for study in STUDIES)], "--no-pins")
    for command in commands[1:]:  # data runs every time
        status, files = found[command]
        stage = command.split()[1]
        # answer and judge refuse to run unless conf/ still gives the settings that compose wrote, which they depend on.
        assert (status, uncovered("compose" if stage in ("answer", "judge") else stage, files)) == (0, []), command
    assert Path("conf/memtrial.yaml") in found["reproduce locomo-baselines"][1], "the trace sees what Hydra reads"
    for study in STUDIES:
        files = [file for file in found[f"reproduce {study}"][1] if not unused_by_studies(file)]
        assert uncovered("reproduce", files) == [], study


@needs_mirror
def test_a_study_depends_on_the_config_files_that_it_reads_after_its_pinned_ones(mirror):
    # Only these two go on to read conf/: for the claims, and for the datasets of the imported files.
    for command, (status, files) in files_opened(["reproduce locomo-full-context", "reproduce vendor-claims"]).items():
        assert (status, uncovered("reproduce", [f for f in files if not unused_by_studies(f)])) == (0, []), command
