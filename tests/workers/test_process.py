"""A worker's process: what it prints, where its errors are, and the environment that it runs in."""

import os
import re
import stat
import sys
import zipfile
from pathlib import Path

import yaml
from own_code import answers, write_agent

RUN = ["run", "system=custom", "system._target_=mine.Agent", "dataset.limit=1", "out=a"]


def wheel(name, version):
    """A package of our own, so that no registry is needed."""
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(file := Path(f"{name}-{version}-py3-none-any.whl"), "w") as archive:
        archive.writestr(f"{name}/__init__.py", f"__version__ = {version!r}")
        archive.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return f"./{file}"


def test_what_a_class_prints_goes_to_a_private_log_whose_end_is_shown_after_a_fault(memtrial):
    write_agent("""
        def query(self, question):
            for n in range(3000): print("line", n)
            return 1 / int(os.environ["N"])
    """)
    os.environ["N"] = "1"
    result = memtrial(*RUN).ok()
    log = Path(re.search(r"What it printed is in (\S+\.log)", result.err)[1])
    assert ("line 2" in result.out + result.err, len(log.read_text().splitlines())) == (False, 3000)
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    os.environ["N"] = "0"
    said = memtrial(*RUN).err
    assert ("line 2999" in said, "line 2900" in said) == (True, False)


def test_an_error_keeps_its_file_and_line_in_a_folder_named_memtrial(memtrial, monkeypatch):
    Path("memtrial").mkdir()
    monkeypatch.chdir("memtrial")
    write_agent("def query(self, question): raise KeyError('oops')")
    assert "KeyError: 'oops' (mine.py, line" in memtrial(*RUN).err


def test_a_file_of_the_study_may_have_the_name_of_a_module_that_the_worker_uses(memtrial):
    write_agent("def query(self, question): return 'Ada'")
    Path("pickle.py").write_text("raise RuntimeError")
    memtrial(*RUN).ok()


def test_a_class_gets_an_environment_with_a_version_that_memtrial_cannot_use(memtrial, tmp_path):
    os.environ.update(MEMTRIAL_SYSTEMS=str(tmp_path / "systems"), UV_OFFLINE="1", UV_CACHE_DIR=str(tmp_path / "uv"))
    write_agent(
        "def ingest(self, context, turns): pass\ndef query(self, question): return __import__('openai').__version__"
    )
    for version in ("2.3.0", "2.4.0"):
        Path("needs.txt").write_text(wheel("openai", version))
        memtrial(*RUN, "system.requirements=needs.txt").ok()
        recorded = yaml.safe_load(Path("a/config.yaml").read_text())["system"]["versions"]
        assert (answers(), recorded) == ([version], {"openai": version})
    python = next(tmp_path.glob("systems/own-*/bin/python"))
    memtrial(*RUN, f"system.python={python}").ok()
    assert (answers()[0][:2], str(tmp_path) in Path("a/config.yaml").read_text()) == ("2.", False)


def test_an_environment_that_cannot_be_had_is_refused_with_its_setting(memtrial):
    write_agent("def query(self, question): pass")
    memtrial(*RUN, "system.requirements=none.txt").refused("system.requirements", "none.txt")
    memtrial(*RUN, "system.python=python0").refused("system.python", "python0")
    Path("conf/system").mkdir(parents=True)
    Path("conf/environment").mkdir()
    Path("conf/system/mine.yaml").write_text("_target_: mine.Agent")
    Path("conf/environment/mine.in").write_text("six")
    memtrial("systems", "install", "mine").refused("requirements: conf/environment/mine.in")
    write_agent("def __init__(self, python): pass\ndef query(self, question): pass")
    memtrial(*RUN, f"system.python={sys.executable}").refused("system.python is memtrial's own option")


def test_a_class_whose_methods_change_while_its_source_does_not_is_never_run_as_it_was(memtrial):
    write_agent("def retrieve(self, question): return ['Bo']\nif os.environ.get('MORE'): query = lambda *_: 'Ada'")
    memtrial(*RUN).ok()
    os.environ["MORE"] = "1"
    memtrial(*RUN).refused("Run the command again")
    memtrial(*RUN).ok()
    assert answers() == ["Ada"]


def test_where_calls_are_forbidden_a_class_gets_no_key_to_spend_with_elsewhere(memtrial):
    write_agent("def query(self, question): return os.environ['GROQ_API_KEY']")
    os.environ.update(GROQ_API_KEY="real", MEMTRIAL_NO_CALLS="1")
    memtrial(*RUN).ok()
    assert answers() == ["none"]
