"""A study on pinned data: a file under conf/study."""

from typing import Any

from pydantic import ValidationError

from memtrial.errors import UsageError
from memtrial.files import read_yaml
from memtrial.parts import Options, describe
from memtrial.pins import Pin
from memtrial.places import BUNDLED_CONF


class StudyRun(Options):
    config: dict[str, Any]  # as a run of params.yaml
    published: Pin | None = None  # an eval_results.json, whose answers and verdicts stand in for the calls


class Study(Options):
    runs: dict[str, StudyRun]
    with_claims: bool = True
    columns: list[str] | None = None


def study_names() -> list[str]:
    return sorted(path.stem for path in (BUNDLED_CONF / "study").glob("*.yaml"))


def load_study(name: str) -> Study:
    if name not in study_names():
        raise UsageError(f"There is no study {name!r}. Choose from: {', '.join(study_names())}.")
    path = BUNDLED_CONF / "study" / f"{name}.yaml"
    try:
        return Study.model_validate(read_yaml(path))
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}.") from None
