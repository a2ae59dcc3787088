import os
from pathlib import Path

import pytest
import yaml
from hydra.types import RunMode
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf
from support import ROOT, conversation, locomo_file, metrics, sums, text_in

from memtrial.config.build import GROUPS
from memtrial.config.compose import Composer
from memtrial.config.overrides import from_arguments, from_mapping
from memtrial.results.run_folder import RunFolder
from memtrial.results.settings import flat_settings

OWN_GROUPS = ("dataset", "system", "model", "judge")
OWN_CODE = """
from memtrial.models.extractive import Extractive

def dataset(): yield {"context": "Mochi is a cat.", "question": "Who?", "answer": "Mochi"}
def judge(question, answer, golds): return 1
class model(Extractive): pass
class system:
    def reset(self): pass
    def ingest(self, context): pass
    def query(self, question): return "Mochi"
"""
REQUIRED = {
    "system=recorded": [f"system.path='{ROOT}/results/runs/bm25'"],
    "model=chat": ["model.name=any"],
    "provider=azure": ["provider.base_url=http://127.0.0.1/openai/v1"],
    **{f"{group}=custom": [f"{group}._target_=own_{group}.{group}"] for group in OWN_GROUPS},
    "system=http": ["system.url=http://127.0.0.1"],
    "system=add_search": ["system.url=http://127.0.0.1"],
}
NAMED_OTHERWISE = {"model=chat": "any", "model=masbench": "gpt-4o-mini", "system=letta": "letta_archive"}


@pytest.mark.parametrize(
    "choice", [f"{group}={path.stem}" for group in GROUPS for path in sorted((ROOT / "conf" / group).glob("*.yaml"))]
)
def test_every_config_builds(choice):
    group, name = choice.split("=")
    Path(f"own_{group}.py").write_text(OWN_CODE)
    run = Composer().run([choice, *REQUIRED.get(choice, [])])
    assert getattr(run, group).name == NAMED_OTHERWISE.get(choice, name)


def test_the_configs_that_tests_share_are_those_that_hydra_composes(monkeypatch):
    composer = Composer()
    cases = [["system=bm25", f"system.top_k={k}", "model=gpt-4o-mini", "+model.x=1", "~trial"] for k in (3, 4)]
    shared = [composer.load(case, RunMode.RUN) for case in cases]
    here = Path.cwd()
    monkeypatch.undo()
    monkeypatch.chdir(here)
    assert [OmegaConf.to_container(composer.load(case, RunMode.RUN)) for case in cases] == [
        OmegaConf.to_container(config) for config in shared
    ]


def test_the_published_grid_is_an_experiment():
    jobs = Composer().sweep(["experiment=locomo-full-context"])
    assert [(job.run.model.name, job.run.prompt.name) for job in jobs] == [
        (model, prompt) for model in ("gpt-4o-mini", "gpt-4.1-mini") for prompt in ("memos", "cot")
    ]
    assert {(j.run.dataset.name, j.run.system.name, j.run.judge.repeats) for j in jobs} == {
        ("locomo", "full_context", 3)
    }
    assert len(Composer().sweep(["experiment=locomo-full-context", "prompt=zep"])) == 2


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ("system=bm26", ["bm26", "bm25", "full_context", "oracle"]),
        ("-m system=none,bm26", ["bm26", "full_context"]),
        ("sytem=bm25", ["sytem", "system, model"]),
        ("system=bm25 system.k=3", ["system.k", "top_k"]),
        ("system=none system.top_k=3", ["not an option of system=none"]),
        ("+system.top_k=3", ["system.top_k", "not an option"]),
        ("judge.repeats=3", ["judge=lexical"]),
        ("judge.model=x", ["judge=lexical"]),
        ("prompt=cot", ["would be ignored"]),
        ("system=bm25 system.top_k=0", ["system.top_k", "greater than or equal to 1"]),
        ("system=bm25 system.top_k=true", ["system.top_k", "number"]),
        ("concurrency=many", ["concurrency", "many"]),
        ("budget=-1", ["budget"]),
        ("budget=nan", ["budget"]),
        ("model=chat", ["model.name"]),
        ("system=none,bm25", ["-m"]),
        ("experiment=locomo-full-context", ["-m"]),
        ("bm25", ["KEY=VALUE"]),
        ("dataset.limit=1 dataset.sample=1", ["not both"]),
        ("dataset.sample_seed=1", ["ignored"]),
        ("context.keep=start", ["ignored"]),
        ("shard=2 shards=2", ["shards count from 0"]),
        ("shards=13", ["12"]),
        ("system._target_=no.such.Thing", ["cannot import"]),
        ("system._target_=os.getcwd", ["has no reset or ingest or query"]),
        ("judge._target_=os.getcwd", ["must take (question, answer, golds)"]),
        ("provider.base_url=localhost:8000", ["http://"]),
        ("hydra.run.dir=x", ["out=DIR"]),
        ("~system", ["Choose a system"]),
        ("-m hydra/launcher=nope", ["not installed", "pip install"]),
        ("-m budget=1,2", ["one value"]),
    ],
)
def test_bad_usage_is_one_message_and_no_output(memtrial, arguments, phrases):
    memtrial("run", *arguments.split()).refused(*phrases)
    assert not list(Path().iterdir())


def test_a_secret_in_the_address_is_refused_and_not_repeated(memtrial):
    assert "hunter2" not in memtrial("run", "provider.base_url=http://me:hunter2@127.0.0.1/v1").refused("password").err


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("\\${}'\",=[]()*%&| aü1.:", min_size=1, max_size=8).map("x{}".format))
@example("Zürich (1).csv")
@example("${oc.env:HOME}")
@example("007")
@example("a\\${b}\\")
@example("${")
def test_text_reaches_the_run_as_typed(text):
    assert Composer().run(from_arguments([f"out={text}"], sweep=False)).out == text
    assert Composer().run(from_mapping({"model": "chat", "set": {"model": {"name": text}}})).model.name == text


def test_a_path_with_a_comma_is_one_value_in_a_sweep(memtrial):
    dataset = locomo_file(conversation(("Cat?", "Mochi")), name="Zürich, (1).json")
    memtrial("run", "-m", *dataset, "system=none,bm25", "out=a,b").ok()
    assert metrics("a,b/system=bm25")["score"] == 1


def test_a_study_overlays_the_bundled_configs_and_another_project_does_not(memtrial):
    Path("conf/system").mkdir(parents=True)
    Path("conf/config.yaml").write_text("learning_rate: 0.1")
    Path("conf/system/bm25.yaml").write_text("\ufeff_target_: memtrial.systems.bm25.BM25\r\ntop_k: 2\r\n", "utf-8")
    assert yaml.safe_load(memtrial("run", "system=bm25", "--cfg").ok().out)["system"]["top_k"] == 2
    Path("conf/system/bm25.yaml").write_text("top_k: [")
    memtrial("run", "system=bm25").refused("bm25.yaml")


def test_only_what_can_change_a_result_is_recorded(memtrial):
    dataset = locomo_file(conversation(("Cat?", "Mochi")))
    memtrial("run", *dataset, "out=a").ok()
    moved = Path("own.json").rename("moved.json").resolve()
    memtrial(
        "run", "dataset=locomo", f"dataset.path={moved}", "concurrency=1", "budget=3", "provider=groq", "out=b"
    ).ok()
    assert sums("a") == sums("b")
    assert not {"provider", "prompt", "budget", "concurrency", "out"} & set(
        yaml.safe_load(Path("a/config.yaml").read_text())
    )


def test_dotenv_is_found_above_and_yields_to_the_environment(memtrial):
    Path("../.env").write_bytes(
        b"\xef\xbb\xbfOPENAI_API_BASE=http://127.0.0.1:1/v1\r\nGROQ_API_KEY=a${b}\r\nLLM_API_KEY=x"
    )
    os.environ.update(LLM_API_KEY="mine", OPENAI_BASE_URL="")
    assert "base_url: http://127.0.0.1:1/v1" in memtrial("run", "--cfg").ok().out
    assert (os.environ["GROQ_API_KEY"], os.environ["LLM_API_KEY"]) == ("a${b}", "mine")


def test_a_secret_is_in_no_printed_config_folder_name_or_file(memtrial, paid):
    Path("keyed.py").write_text("def judge(question, answer, golds, api_key, floor): return floor")
    own = ["judge=custom", "judge._target_=keyed.judge", "+judge.floor=1", "model.extra_body.user_token=hush-0"]
    shown = memtrial("run", *paid, *own, "+judge.api_key=hush-1", "--cfg").ok().out
    swept = memtrial("run", "-m", *paid, *own, "+judge.api_key=hush-1,hush-2", "dataset.limit=1", "out=s").ok()
    files = [path for path in Path("s").rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {"judge.api_key=hidden1", "judge.api_key=hidden2"}
    assert "floor: 1" in shown
    assert "hush" not in "".join([shown, swept.out, swept.err, *map(text_in, files)])
    assert flat_settings(RunFolder(files[0].parent).config.settings)["judge.floor"] == 1
