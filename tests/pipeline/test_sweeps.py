from pathlib import Path

import pytest
from stand_in import error
from support import metrics, read_lines, sums


def test_a_sweep_gives_a_folder_each_and_one_table(memtrial, paid, judged, provider):
    sweep = ["run", "-m", *paid, "model=gpt-4o-mini,gpt-4.1-mini", "system=none,bm25", "out=a"]
    shown = memtrial(*sweep).ok().out
    names = [f"model={m},system={s}" for m in ("gpt-4.1-mini", "gpt-4o-mini") for s in ("bm25", "none")]
    assert sorted(path.name for path in Path("a").iterdir()) == names
    assert shown.count("95% interval") == 1
    assert all(name in shown for name in names)
    provider.reset()
    memtrial(*sweep).ok()
    assert not provider.calls
    memtrial(*sweep, *judged[len(paid) :]).ok()
    assert provider.verdicts
    assert not provider.answers


def test_one_failed_job_does_not_lose_the_others(memtrial, paid, provider):
    provider.script = lambda call: error(404, "model_not_found") if call.body["model"] == "a/gone" else None
    result = memtrial("run", "-m", *paid, "model.name=a/gone,b", "out=a")
    assert result.status == 3
    assert "a/gone (incomplete)" in result.out
    assert (metrics("a/model.name=a_gone")["score"], metrics("a/model.name=b")["complete"]) == (None, True)


def test_bad_input_in_the_last_job_is_found_before_the_first_call(memtrial, paid, provider):
    Path("good.txt").write_text("{context} {question}")
    memtrial("run", "-m", *paid, "prompt.file=good.txt,gone.txt").refused("gone.txt")
    assert not provider.calls


def test_values_that_would_share_a_folder_do_not(memtrial, paid):
    memtrial("run", "-m", *paid, "model.name=a/b,a:b", "dataset.limit=1", "out=a").ok()
    assert len(list(Path("a").iterdir())) == 2


def test_shards_merge_to_the_bytes_of_the_whole(memtrial, judged):
    run = ["run", *judged, "dataset.conversations=5", "dataset.sample=20", "system=bm25"]
    memtrial(*run, "-m", "shard=range(3)", "shards=3", "out=parts").ok()
    memtrial(*run, "out=whole").ok()
    memtrial("merge", "parts/shard=2", "parts/shard=0", "parts/shard=1", "--out", "merged").ok()
    assert sums("merged") == sums("whole")


@pytest.mark.parametrize(
    ("folders", "phrase"),
    [
        ("shard=0,trial=0", "Missing shard 1 of 2"),
        ("shard=0,trial=0 shard=1,trial=1", "differ in trial"),
        ("shard=0,trial=0 shard=0,trial=0", "both shard 0"),
    ],
)
def test_merge_names_what_is_wrong(memtrial, shared_run, folders, phrase):
    shared_run("-m", "dataset.limit=15", "shard=0,1", "trial=0,1", "shards=2", "out=.")
    memtrial("merge", *folders.split(), "--out", "merged").refused(phrase)
    assert not Path("merged").exists()


def test_an_option_goes_to_the_swept_parts_that_have_it(memtrial):
    memtrial("run", "-m", "dataset.limit=3", "system=none,bm25", "system.top_k=3,5", "out=a").ok()
    names = ["system=bm25,system.top_k=3", "system=bm25,system.top_k=5", "system=none"]
    assert sorted(path.name for path in Path("a").iterdir()) == names
    memtrial("run", "-m", "system=none,oracle", "system.top_k=3").refused("system.top_k is not an option")


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ("-m system=bm25 system.top_k=range(1,100000000)", "99,999,999 jobs"),
        ("-m trial=range(1000) shard=range(1000) shards=range(1000)", "1,000,000,000 jobs"),
        ("-m trial=range(1,5,0)", "step of 0"),
        ("-m system=none,bm25 hydra.sweep.dir=x", "out=DIR"),
        ("hydra.run.dir=x", "out=DIR"),
        ("--cfg hydra", "--cfg job"),
        ("dataset.part_seed=1", "ignored without part"),
        ("dataset.part=dev dataset.conversations=1", "share one"),
    ],
)
def test_what_cannot_work_is_refused(memtrial, words, phrase):
    memtrial("run", *words.split()).refused(phrase)


def test_cfg_job_works_as_in_hydra(memtrial):
    assert memtrial("run", "--cfg", "job", "system=bm25").ok().out == memtrial("run", "--cfg", "system=bm25").ok().out


def test_a_run_says_what_it_replaces(memtrial):
    run = ["run", "dataset.limit=3", "system=bm25", "out=a"]
    assert "Replaces" not in memtrial(*run).ok().err + memtrial(*run).ok().err
    assert "there: system.top_k was 10, now 3\n" in memtrial(*run, "system.top_k=3").ok().err


def test_a_prompt_with_no_place_for_the_context_is_refused_unless_there_is_none(memtrial, paid, provider):
    Path("mine.txt").write_text("{memories} {question}")
    memtrial("run", *paid, "prompt.file=mine.txt").refused("mine.txt has no {context}")
    assert not provider.calls
    memtrial("run", *paid, "prompt.file=mine.txt", "system=none", "dataset.limit=1").ok()


def test_dev_and_test_share_no_episode_and_keep_their_ids(memtrial):
    run = ["run", "-m", "system=none", "dataset.conversations=5"]
    assert "dev part" in memtrial(*run, "dataset.part=dev,test,null", "out=a").ok().out
    memtrial(*run, "dataset.part=dev", "dataset.part_seed=3", "out=b").ok()
    folders = (*(f"a/dataset.part={part}" for part in ("dev", "test", "None")), "b/run")
    dev, test, whole, other = ({(r["episode"], r["id"]) for r in read_lines(f"{f}/answers.jsonl")} for f in folders)
    assert (dev | test, len(dev), len(test)) == (whole, 28, 42)
    assert not {episode for episode, _ in dev} & {episode for episode, _ in test}
    assert other != dev
    assert "part" not in Path(folders[2], "config.yaml").read_text()
