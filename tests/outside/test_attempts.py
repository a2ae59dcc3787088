"""When a user's system runs again, and when its stored outputs are taken."""

import os
from pathlib import Path

import pytest
from own_code import answers, events, write_agent
from stand_in import completion
from support import MEMTRIAL, metrics, shell

ECHO = "def query(self, question): return {}"


@pytest.mark.parametrize(
    ("reads", "file"),
    [
        ("__import__('library').NAME", "../site-packages/library.py"),
        ("os.environ['NAME']", ".env"),
        ("Path('../prompt.txt').read_text()", "../prompt.txt"),
        ("next(Path('notes').iterdir()).name", "notes/{}"),
    ],
)
def test_a_change_to_anything_gives_the_new_score(memtrial, run, reads, file):
    write_agent(ECHO.format(reads))
    os.environ["PYTHONPATH"] = str(Path("../site-packages").resolve())
    for name, score in (("Ada", 1 / 3), ("Zed", 0)):
        (path := Path(file.format(name))).parent.mkdir(exist_ok=True)
        path.write_text(f"NAME={name!r}")
        os.environ.pop("NAME", None)
        assert "Reused" not in memtrial(*run).ok().err
        assert metrics("a")["score"] == score
        path.unlink()


def test_fresh_false_reuses_the_latest_outputs_and_says_so(memtrial, run):
    write_agent(ECHO.format("say(question)[:0] + 'Ada' if os.environ['NAME'] == 'Ada' else 'Bo'"))
    for name in ("Ada", "Bo"):
        os.environ["NAME"] = name
        memtrial(*run).ok()
    os.environ["NAME"], _ = "Ada", events()
    assert "Reused 3 stored outputs: the system did not run" in memtrial(*run, "fresh=false").ok().err
    assert (answers(), events()) == (["Bo"] * 3, [])


def test_the_jobs_of_one_command_share_an_ingestion(memtrial, run):
    write_agent("def retrieve(self, question): return self.notes")
    for _ in range(2):
        memtrial(*run, "-m", "model.lines=1,2").ok()
        assert events() == ["ingest"] * 3


@pytest.mark.parametrize(("edit", "ingests"), [(False, 2), (True, 3)])
def test_a_run_that_its_budget_stopped_resumes_unless_a_file_has_changed(memtrial, provider, run, edit, ingests):
    write_agent("def query(self, question): return say(self.notes[0])")
    provider.script = lambda call: completion(call, "x", usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 1})
    assert memtrial(*run, "budget=1").status == 3
    events()
    if edit:
        Path("prompt.txt").touch()
    memtrial(*run, "budget=5").ok()
    assert (len(events()), len(provider.calls)) == (ingests, 3)
    memtrial(*run, "budget=5").ok()
    assert len(events()) == 3, "a run that finished is not resumed"


def test_a_killed_run_resumes_although_its_output_goes_to_a_file_in_the_folder(memtrial, run):
    write_agent("""
        def query(self, question):
            if "Cy" in self.notes[0] and os.environ.get("KILL"):
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(600)
            return "Ada"
    """)
    command = ["sh", "-c", '"$@" >> nohup.out 2>&1', "sh", *MEMTRIAL, *run]
    assert shell(*command, env=os.environ | {"KILL": "1"}, timeout=120).status in (-9, 137)
    events()
    shell(*command).ok()
    assert (events(), "Reused 2" in Path("nohup.out").read_text()) == (["ingest"], True)


def test_a_system_that_spends_unseen_is_not_run_again_unasked(memtrial, run):
    write_agent(ECHO.format("'Ada'"))
    memtrial(*run, "system.metered=false").ok()
    events()
    memtrial(*run, "system.metered=false").refused("fresh=true", "fresh=false")
    memtrial(*run, "system.metered=false", "fresh=false").ok()
    assert events() == []
    memtrial(*run, "system.metered=false", "fresh=true").ok()
    assert len(events()) == 3


@pytest.mark.parametrize("more", [[], ["fresh=false"]])
def test_jobs_that_differ_in_a_key_get_their_own_scores_and_only_a_plain_one_is_recorded(memtrial, run, more):
    write_agent("""
        def __init__(self, sort_key="", apiKey=""): self.name = sort_key + apiKey
        def query(self, question): return self.name
    """)
    memtrial(*run, *more, "-m", "+system.sort_key=Ada,Zed").ok()
    assert [metrics(f"a/system.sort_key={key}")["score"] for key in ("Ada", "Zed")] == [1 / 3, 0]
    assert "sort_key: Zed" in Path("a/system.sort_key=Zed/config.yaml").read_text()
    memtrial(*run, *more, "-m", "+system.apiKey=Ada,Zed", "out=b").ok()
    assert [metrics(f"b/system.apiKey=hidden{n}")["score"] for n in (1, 2)] == [1 / 3, 0]


def test_a_secret_in_any_spelling_reaches_the_class_and_no_file(memtrial, run):
    write_agent("""
        def __init__(self, **options):
            print(options)
            self.options = options
        def query(self, question): return str(self.options).count("hunter")
    """)
    secrets = ["+system.apikey=hunter1", "system.headers.Authorization=hunter2", "+system.db_url='pg://me:hunter3@db'"]
    shown = memtrial(*run, *secrets).ok().err + memtrial(*run, *secrets, "--cfg").ok().out
    memtrial("tables", "a", "--out", "t").ok()
    memtrial("report", "a", "--out", "t/report.html").ok()
    files = [file for folder in ("a", "t", os.environ["MEMTRIAL_CACHE"]) for file in Path(folder).rglob("*")]
    assert [file for file in files if file.is_file() and b"hunter" in file.read_bytes()] == []
    assert (answers(), "hunter" in shown, "pg://me@db" in Path("a/config.yaml").read_text()) == (["3"] * 3, False, True)
