"""Baselines, limits, and all of running a framework or product that needs none of them installed."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from memory_service import Service
from stand_in import error
from support import KEY, MEMTRIAL, ROOT, conversation, locomo_file, metrics, read_json, read_lines, sums

from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments
from memtrial.records import Passage
from memtrial.systems.limit import ContextLimit


@pytest.fixture
def service():
    with Service() as server:
        server.system = ["system=http", f"system.url={server.url}"]
        yield server


def contexts(folder):
    return [
        [line["passages"][n] for n in c] for line in read_lines(f"{folder}/contexts.jsonl") for c in line["contexts"]
    ]


def test_a_service_gets_speakers_and_dates_is_held_to_the_limit_and_ingests_once_for_a_sweep(memtrial, service, paid):
    os.environ["MEMORY_API_KEY"] = "the-services-key"
    service.stores["theirs"] = ["kept"]
    data = locomo_file(conversation(("Cat?", "Mochi"), turns=[f"Turn {n}" for n in range(30)]))
    memtrial("run", "-m", *service.system, *data, "model=gpt-4o-mini,gpt-4.1-mini", paid[1], "out=a").ok()
    (ingest,) = [body for route, body, _ in service.requests if route == "/ingest"]
    first = {"id": "D1:1", "speaker": "Ada", "text": "Turn 0", "time": "2023-05-08T13:56:00", "session": 1}
    assert ingest["turns"][0] == first
    assert {key for *_, key in service.requests} == {"Bearer the-services-key"}
    assert "Mochi" not in json.dumps(service.requests)
    assert service.stores == {"theirs": ["kept"]}
    folder = "a/model=gpt-4.1-mini"
    assert contexts(folder) == [[f"Turn {n}" for n in range(29, 19, -1)]]
    assert read_json(f"{folder}/usage.json")["system"]["returned"]["mean_memories"] == 30
    shown = memtrial("tables", "a", "--columns", "run,score,costs,context_tokens", "--out", "t").ok().out
    assert all(words in shown for words in ("Ingest $", "p95 ms", "unmetered"))
    memtrial("check", *service.system).ok()


def test_a_service_is_asked_every_time_unless_it_has_a_version(memtrial, service):
    run = ["run", *service.system, *locomo_file(conversation(("Cat?", "Mochi"))), "out=a"]
    memtrial(*run, "system.version=2").ok()
    memtrial(*run).ok()
    service.broken = True
    for more, score in (
        (["system.version=2"], 1),
        (["fresh=false"], 1),
        ([], 0),
        (["system.version=2", "fresh=true"], 0),
    ):
        said = memtrial(*run, *more).ok().err
        assert (metrics("a")["score"], "Reused 1 stored output" in said) == (score, bool(score))


def test_jobs_side_by_side_ingest_once(service):
    run = [*MEMTRIAL, "run", *service.system, "system.version=1", "dataset.conversations=3"]
    jobs = [subprocess.Popen([*run, f"model.lines={n}", f"out={n}"]) for n in (1, 2)]
    assert [job.wait() for job in jobs] == [0, 0]
    assert [route for route, *_ in service.requests].count("/ingest") == 3


def test_a_colleague_with_only_what_dvc_carries_tries_another_model_without_the_system(memtrial, service, tmp_path):
    def answer(lines):
        options = {"system": {"url": service.system[1].partition("=")[2], "version": "1"}, "model": {"lines": lines}}
        options["dataset"] = {"conversations": 2}
        Path("params.yaml").write_text(yaml.safe_dump({"runs": {"a": {"system": "http", "set": options}}}))
        memtrial("stage", "compose").ok()
        memtrial("stage", "answer", "a").ok()
        return contexts("results/runs/a")

    mine = answer(1)
    service.requests.clear()
    os.environ.update(MEMTRIAL_CACHE=str(tmp_path / "theirs"), MEMTRIAL_NO_CALLS="1")
    assert (answer(2), service.requests) == (mine, [])


def test_an_episode_that_stored_nothing_is_no_wrong_answer(memtrial, service):
    data = locomo_file(conversation(("Cat?", "Mochi")), conversation(("Dog?", "Rex"), turns=["Unmemorable"]))
    assert memtrial("run", *service.system, *data, "out=a").status == 3
    assert (metrics("a")["failures"], metrics("a")["score"]) == ({"empty_store": 1}, 1)


def test_what_a_run_made_is_deleted_after_a_timeout_and_after_ctrl_c(memtrial, service):
    run = ["run", *service.system, *locomo_file(conversation(("Cat?", "Mochi"))), "out=a"]
    service.go_on.clear()
    assert memtrial(*run, "system.ingest_timeout=2").status == 3
    assert (metrics("a")["failures"], service.stores) == ({"ingest_timeout": 1}, {})
    with subprocess.Popen(
        [*MEMTRIAL, *run], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not service.stores and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, service.stores) == (3, {})


def test_a_limit_keeps_the_best_of_a_search_and_the_end_of_a_transcript():
    found = [Passage("best", rank=0), Passage("last", rank=2), Passage("next", rank=1)]
    assert [p.text for p in ContextLimit(max_memories=2).apply(found)] == ["best", "next"]
    assert [p.text for p in ContextLimit(max_tokens=2).apply(found)] == ["best", "nex"]
    assert [p.text for p in ContextLimit(max_memory_tokens=1, max_tokens=2).apply(found)] == ["best"]
    lines = [Passage("first"), Passage("last")]
    assert [p.text for p in ContextLimit(max_tokens=2, max_memories=1).apply(lines)] == ["rst", "last"]
    assert ContextLimit(max_memory_tokens=1).apply(lines) == lines


def test_the_recent_window_has_the_latest_turns(memtrial):
    data = locomo_file(conversation(("Cat?", "Mochi"), turns=["Old", "Newer", "Newest"]))
    memtrial("run", "system=recent", "system.window=12", *data, "out=a").ok()
    assert contexts("a") == [["[8 May 2023] Ada: Newer", "[8 May 2023] Ada: Newest"]]


def test_vectors_from_the_provider_are_metered_cached_and_never_failed_in_silence(memtrial, paid, provider):
    data = locomo_file(conversation(("Which cat?", "Mochi"), turns=["The cat is Mochi.", "It rains.", "Rex barks."]))
    run = ["run", "system=dense_api", "system.top_k=1", *data, paid[1], "provider.attempts=1", "out=a"]
    provider.script = lambda call: error(500, "server_error")
    assert (memtrial(*run).status, metrics("a")["failures"]) == (3, {"ingest_provider_error": 1})
    provider.reset()
    memtrial(*run, "budget=1").ok()
    before = sums("a")
    assert (metrics("a")["evidence_recall"]["score"], len(provider.calls)) == (1, 2)
    assert read_json("a/usage.json")["system"]["ingest"]["dollars"] == pytest.approx(10 * 0.02e-6)
    memtrial(*run, "system.keyword_weight=0.5").ok()
    assert (len(provider.calls), sums("a") == before) == (2, False)
    with_cached_vectors = sums("a")
    os.environ["MEMTRIAL_CACHE"] = "empty"
    memtrial(*run, "system.keyword_weight=0.5").ok()
    assert (len(provider.calls), sums("a")) == (4, with_cached_vectors)
    assert metrics("a")["system_tokens"]["ingest"]["text-embedding-3-small"]["prompt_tokens"] > 0


def test_a_system_that_is_not_installed_says_how_and_spends_nothing(memtrial, paid, provider, tmp_path):
    os.environ["MEMTRIAL_SYSTEMS"] = str(tmp_path / "none")
    for command in (["run"], ["run", *paid], ["check", *paid]):
        memtrial(*command, "system=agno").refused("memtrial systems install agno")
    memtrial("run", "-m", "system=bm25,agno", *paid).refused("memtrial systems install agno")
    assert provider.calls == []
    states = {line.split()[0]: line for line in memtrial("systems").ok().out.splitlines() if line.strip()}
    assert ("not installed" in states["crewai"], "ready" in states["bm25"]) == (True, True)
    memtrial("systems", "install", "nope").refused("agno")


@pytest.mark.parametrize(
    ("overrides", "phrase"),
    [
        ("system=agno model=gpt-4o-mini context.max_tokens=5", "would be ignored"),
        ("system=agno model=gpt-4o-mini system.chunk_tokens=5", "overlap"),
        ("system=agno model=gpt-4o-mini +system.model=other", "model="),
        ("system=openai_agents system.window=0", "system.window"),
        ("system=http system.url=http://me:secret@127.0.0.1", "system.url"),
        ("system=dense_api", "no budget is set"),
    ],
)
def test_bad_settings_are_refused(memtrial, overrides, phrase):
    os.environ["OPENAI_API_KEY"] = KEY
    assert "secret" not in memtrial("run", *overrides.split()).refused(phrase).err


ADAPTERS = [
    pins.stem
    for pins in sorted(ROOT.glob("conf/environment/*.txt"))
    if (ROOT / f"src/memtrial/adapters/{pins.stem}.py").exists()
]


@pytest.mark.parametrize("name", ADAPTERS)
def test_every_option_of_an_adapter_is_recorded_and_a_label_costs_no_ingestion(name):
    run = Composer().run([f"system={name}", "model=gpt-4o-mini"])
    options, settings = run.system.adapter.model_dump(mode="json"), run.settings()
    from_model = {**settings["model"], "model": settings["model"]["name"]} if run.system.answers_itself else {}
    assert options.items() <= (from_model | settings["system"]).items()
    relabelled, other_model = (
        Composer().run([f"system={name}", *more]).system.contract().identities == run.system.contract().identities
        for more in (["model=gpt-4o-mini", *from_arguments(["+system.name=mine"], False)], ["model=gpt-4.1-mini"])
    )
    assert (relabelled, other_model) == (True, not run.system.answers_itself)


def test_masbenchs_grid_has_its_rows_and_records_the_versions():
    jobs = Composer().sweep(["experiment=masbench-frameworks"])
    systems = [job.run.system.record() for job in jobs]
    published = yaml.safe_load((ROOT / "conf/study/masbench.yaml").read_text())["runs"]
    windows = sorted(int(name.partition("CTX")[2] or 0) for name in published)
    assert sorted(system.get("window") or 0 for system in systems) == windows
    adapters = [job.run.system.adapter for job in jobs]
    assert {(a.model, a.temperature, a.max_tokens) for a in adapters} == {("gpt-4o-mini", 0.1, 1500)}
    assert all(system["versions"] for system in systems)


@pytest.mark.parametrize("pins", sorted(ROOT.glob("conf/environment/*.txt")), ids=lambda path: path.stem)
def test_every_package_of_an_environment_is_pinned_by_version_alone(pins):
    lines = [line for line in Path(pins).read_text().splitlines() if not line.startswith("#")]
    assert [line for line in lines if "==" not in line.partition(";")[0] or "://" in line] == []
