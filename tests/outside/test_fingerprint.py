import json
from pathlib import Path

import pytest
from repos import git

from memtrial.io.own_code import OwnCode
from memtrial.outside import fingerprint


def changes(file, of):
    (file := Path(file)).parent.mkdir(parents=True, exist_ok=True)
    before = of()
    file.write_text(f"# {before}")
    return of() != before


@pytest.mark.parametrize("in_git", [True, False])
def test_the_committed_part_has_the_studys_own_files_and_what_the_arguments_name(in_git):
    if in_git:
        git("init", "--quiet")
        Path(".gitignore").write_text("store/")
    Path(".dvcignore").write_text("paper/")
    Path("../notes").mkdir()
    code = OwnCode("mine", [], {"folder": "../notes", "separator": "."})
    counted = ["mine.py", "prompts/a.txt", "conf/prompt/a.txt", "conf/own/a.yaml", "data/big.dvc", "../notes/new"]
    others = ["results/a", "dvc.lock", "params.yaml", "conf/system/a.yaml", "paper/a.tex", ".env", "../other"]
    files = [*counted, *others, *(["store/db"] if in_git else [])]
    assert [file for file in files if changes(file, lambda: fingerprint.of_study([code]))] == counted


@pytest.mark.parametrize("source", ["..", "ignored/library"], ids=["around the study", "inside it"])
def test_the_machines_part_has_the_files_of_an_editable_package_wherever_it_is(source, tmp_path_factory):
    (info := tmp_path_factory.mktemp("site") / "library-1.dist-info").mkdir()
    origin = {"url": Path(source).resolve().as_uri(), "dir_info": {"editable": True}}
    (info / "direct_url.json").write_text(json.dumps(origin))
    code = OwnCode("mine", [str(Path.cwd()), str(info.parent)], {})
    counted = [f"{source}/library.py", info / "RECORD", ".env"]
    files = [*counted, "results/a"]
    assert [file for file in files if changes(file, lambda: fingerprint.of_machine([code]))] == counted


def test_a_folder_with_too_many_files_never_counts_as_unchanged(monkeypatch):
    monkeypatch.setattr(fingerprint, "MOST_FILES", 1)
    for name in "ab":
        Path(name).touch()
    assert fingerprint.of_study([]) != fingerprint.of_study([])
