"""Hydra's parallel launchers, each for real on this machine."""

import os
from pathlib import Path

import pytest
from stand_in import error
from support import MEMTRIAL, metrics, shell, sums

LAUNCHERS = {
    "joblib": ["hydra.launcher.n_jobs=2"],
    "submitit_local": [],
    "ray": ["+hydra.launcher.ray.init.num_cpus=2", "+hydra.launcher.ray.init.include_dashboard=false"],
}


@pytest.fixture(params=LAUNCHERS)
def sweep(request, tmp_path):
    # Without this file Ray asks cloud metadata services where it runs, even with usage statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    os.environ.update(HOME=str(tmp_path), RAY_USAGE_STATS_ENABLED="0", RAY_ADDRESS="local")
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # keeps it on loopback, on Linux too
    launcher = [f"hydra/launcher={request.param}", *LAUNCHERS[request.param]]
    return lambda *overrides: shell(*MEMTRIAL, "run", "-m", *launcher, *overrides, timeout=300)


def test_launched_shards_merge_to_the_unsplit_run(sweep, memtrial, judged, provider):
    said = sweep(*judged, "shard=0,1", "shards=2", "out=parts").ok().err
    assert f"on {len(provider.calls)} calls" in said
    assert sorted(path.name for path in Path("parts").iterdir()) == ["shard=0", "shard=1"]
    memtrial("merge", "parts", "--out", "merged").ok()
    os.environ["MEMTRIAL_CACHE"] += "-other"
    memtrial("run", *judged, "out=whole").ok()
    assert sums("merged") == sums("whole")


def test_jobs_divide_the_budget_and_fail_alone(sweep, paid, provider):
    provider.script = lambda call: error(404, "model_not_found") if call.body["model"] == "gone" else None
    a_cent_a_call = ["model.price.input=0", "model.price.output=2000", "model.price.longest_output=5"]
    result = sweep(*paid, *a_cent_a_call, "model.name=gone,a,b", "budget=0.315", "out=a")
    assert result.status == 3, result.err
    assert "does not know the model gone" in result.err
    assert [metrics(f"a/model.name={name}")["scored"] for name in ("gone", "a", "b")] == [0, 10, 10]


def test_jobs_that_need_the_same_replies_buy_them_once(sweep, paid, provider):
    sweep(*paid, "allow_failed=0,1", "out=a").ok()
    assert len(provider.calls) == 28
