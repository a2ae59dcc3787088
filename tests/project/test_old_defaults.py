"""An upgrade alone changes no study's judge or extractor."""

import shutil
from pathlib import Path

import pytest
import yaml
from support import ROOT

OLD = {"judge": {"model": "gpt-4o-mini"}}


def write_params(kind, provider, **options):
    entry = {"judge": "strict", "set": {"dataset": {"limit": 1}, "provider": {"base_url": provider.url}, **options}}
    Path("params.yaml").write_text(
        yaml.safe_dump({kind: {"a": entry | ({"trial": [0, 1]} if kind == "sweeps" else {})}})
    )


@pytest.mark.parametrize("kind", ["runs", "sweeps", "sweeps that are not pulled"])
def test_the_first_stage_stops_and_either_choice_lets_it_pass(memtrial, paid, provider, kind):
    section = kind.split()[0]
    write_params(section, provider, **OLD)
    for stage in ["data", "compose", *(["answer a", "judge a", "aggregate a"] if kind == "runs" else ["sweep a"])]:
        memtrial("stage", *stage.split()).ok()
    if "pulled" in kind:
        shutil.rmtree("results/sweeps/a/runs")
    write_params(section, provider)
    for stage in ("data", "compose"):
        memtrial("stage", stage).refused("set: {judge: {model: gpt-4o-mini}}", "set: {judge: {model: gpt-6-luna}}")
    for model in ("gpt-4o-mini", "gpt-6-luna"):
        write_params(section, provider, judge={"model": model})
        memtrial("stage", "data").ok()


def test_a_products_model_is_guarded_too_unless_the_studys_config_names_one(memtrial):
    Path("params.yaml").write_text("runs: {a: {system: mem0}}")
    Path("results/runs/a").mkdir(parents=True)
    Path("results/runs/a/config.yaml").write_text("system: {name: mem0, model: gpt-4o-mini}\njudge: {name: lexical}")
    memtrial("stage", "data").refused("run a, system mem0", "set: {system: {model: gpt-4o-mini}}")
    Path("conf/system").mkdir(parents=True)
    Path("conf/system/mem0.yaml").write_text((ROOT / "conf/system/mem0.yaml").read_text() + "model: gpt-6-luna\n")
    memtrial("stage", "data").ok()
