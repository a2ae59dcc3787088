"""A study on pinned data: a file under conf/study."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from memtrial.errors import UsageError
from memtrial.files import read_yaml
from memtrial.parts import Options, describe
from memtrial.pins import Pin
from memtrial.places import BUNDLED_CONF


class StudyRun(Options):
    config: dict[str, Any]  # as a run of params.yaml
    published: Pin | None = None  # an eval_results.json, whose answers and verdicts stand in for the calls


class LocomoStudy(Options):
    kind: Literal["locomo"]
    runs: dict[str, StudyRun]
    with_claims: bool = True
    columns: list[str] | None = None


class MasbenchRow(Options):
    files: dict[str, str]  # the newest result of each split, by name, with its SHA256
    older: dict[str, str] = Field(default_factory=dict)  # results that the published row used instead
    published: list[float]  # in percent, in the order of the table's columns


class MasbenchStudy(Options):
    kind: Literal["masbench"]
    url: str
    source: str
    runs: dict[str, MasbenchRow]

    def pins(self, files: dict[str, str]) -> list[Pin]:
        return [Pin(url=self.url + name, sha256=sha256) for name, sha256 in files.items()]


Study = LocomoStudy | MasbenchStudy


def study_names() -> list[str]:
    return sorted(path.stem for path in (BUNDLED_CONF / "study").glob("*.yaml"))


def load_study(name: str) -> Study:
    if name not in study_names():
        raise UsageError(f"There is no study {name!r}. Choose from: {', '.join(study_names())}.")
    path = BUNDLED_CONF / "study" / f"{name}.yaml"
    adapter: TypeAdapter[Study] = TypeAdapter(Annotated[Study, Field(discriminator="kind")])
    try:
        return adapter.validate_python(read_yaml(path))
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}.") from None
