"""The published results that are pinned under conf/study, with their hashes and what is claimed for them."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from memtrial.errors import UsageError, describe
from memtrial.io.console import warn_once
from memtrial.io.files import read_yaml
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.parts import Options
from memtrial.pins import Pin
from memtrial.results.claims import Claim

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class StudyRun(Options):
    config: dict[str, Any]  # as a run of params.yaml
    published: Pin | None = None  # an eval_results.json, whose answers and verdicts stand in for the calls


class LocomoStudy(Options):
    """A study on LoCoMo, whose runs are computed or recounted from a published file."""

    kind: Literal["locomo"]
    runs: dict[str, StudyRun]
    with_claims: bool = True
    with_diagnosis: bool = False
    columns: list[str] | None = None

    def pins_of(self, label: str) -> list[Pin]:
        return [pin] if (pin := self.runs[label].published) else []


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

    def pins_of(self, label: str) -> list[Pin]:
        return self.pins(self.runs[label].files)


class FieldRun(Options):
    """One run of a publisher, and what is known of it beyond its files."""

    files: list[Path] | dict[str, Sha256] = Field(default_factory=list)  # your own, or names under the publisher's url
    pinned: str | None = None  # STUDY/RUN, for files that another published study pins
    system: str | None = None
    model: str | None = None
    prompt: str | None = None
    baseline: bool = False  # a plain method, which the others of its group are set against
    trial: int | None = None
    map: dict[str, str] = Field(default_factory=dict)
    layout: str | None = None
    cutoff: str | None = None
    claims: list[Claim] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class Publisher(Options):
    """Whoever made some runs, and what they state of their protocol. What is left out is not stated."""

    runs: dict[Annotated[str, Field(pattern=r"^\w[\w.=,+-]*$")], FieldRun] = Field(min_length=1)
    url: str | None = Field(None, pattern="^https?://")
    licence: str | None = None  # of its files
    sells: str | None = None  # the name of a system
    source: str | None = None  # where the protocol is stated
    model: str | None = None
    prompt: str | None = None
    judge: str | None = None  # a name for its prompt or rule
    judge_model: str | None = None

    def is_vendor_of(self, system: str) -> bool:
        """A version may follow the system's name."""
        return self.sells is not None and f"{system} ".startswith(f"{self.sells} ")

    @model_validator(mode="after")
    def _files_can_be_found(self) -> Self:
        for label, run in self.runs.items():
            if bool(run.files) == bool(run.pinned):
                raise ValueError(f"the run {label} needs either files or pinned")
            if isinstance(run.files, dict) and not self.url:
                raise ValueError(f"the run {label} gives its files' hashes, so the publisher needs a url")
        return self


class FieldStudy(Options):
    """A study of any result files, by publisher."""

    kind: Literal["field"]
    dataset: list[str] = Field(default_factory=list)  # overrides, as `memtrial import` takes them
    publishers: dict[str, Publisher] = Field(min_length=1)
    field_of: dict[str, str] = Field(default_factory=dict)  # dataset settings of the runs that `standing` adds to it
    against: str | None = None  # a study of full-context runs, with which these are paired whatever their protocol

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        labels = [label.lower() for publisher in self.publishers.values() for label in publisher.runs]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise ValueError(f"two runs are called {twice[0]}, and each needs a folder of its own")
        return self

    @property
    def runs(self) -> dict[str, FieldRun]:
        return {label: run for publisher in self.publishers.values() for label, run in publisher.runs.items()}

    def publisher_of(self, label: str) -> str:
        return next(name for name, publisher in self.publishers.items() if label in publisher.runs)

    def pins_of(self, label: str) -> list[Pin]:
        """Return a run's pinned files, which are none if they are the user's own."""
        run, url = self.runs[label], self.publishers[self.publisher_of(label)].url
        if run.pinned:
            name, _, theirs = run.pinned.partition("/")
            if theirs not in (study := load_study(name)).runs or not (pins := study.pins_of(theirs)):
                raise UsageError(f"pinned: {run.pinned} is no run with pinned files.")
            return pins
        files = run.files if isinstance(run.files, dict) else {}
        return [Pin(url=f"{url}{name}", sha256=sha256) for name, sha256 in files.items()]

    def locate(self, label: str) -> list[Path]:
        if pins := self.pins_of(label):
            return [pin.locate() for pin in pins]
        paths = [Path(path) for path in self.runs[label].files]
        if absent := [path for path in paths if not path.expanduser().is_file()]:
            raise UsageError(f"There is no file {absent[0]}. A path is read from the working folder.")
        return [path.expanduser() for path in paths]


Study = LocomoStudy | MasbenchStudy | FieldStudy


def study_names() -> list[str]:
    return sorted(_study_files())


def _study_files() -> dict[str, Path]:
    """Find the user's own and the bundled ones. A bundled one stands, since `verify` relies on its hashes."""
    return {path.stem: path for conf in (STUDY_CONF, BUNDLED_CONF) for path in (conf / "study").glob("*.yaml")}


def public_fields() -> dict[str, FieldStudy]:
    """Return the bundled studies that hold all the public runs on some data."""
    studies = {path.stem: load_study(path.stem) for path in sorted((BUNDLED_CONF / "study").glob("*.yaml"))}
    return {name: study for name, study in studies.items() if isinstance(study, FieldStudy) and study.field_of}


class KnownFile(NamedTuple):
    run_by: str
    system: str | None
    claims: list[Claim]
    notes: list[str]


@cache
def known_file(sha256: str) -> KnownFile | None:
    """Return what is on record of a published result file, whatever it is now called."""
    study = load_study("vendor-claims")
    assert isinstance(study, FieldStudy)
    for label, run in study.runs.items():
        if study.pins_of(label)[0].sha256 == sha256:
            return KnownFile(study.publisher_of(label), run.system, run.claims, run.notes)
    return None


def load_study(name: str) -> Study:
    if name not in study_names():
        raise UsageError(f"There is no study {name!r}. Choose from: {', '.join(study_names())}.")
    path, own = _study_files()[name], STUDY_CONF / "study" / f"{name}.yaml"
    if own.is_file() and own.read_bytes() != path.read_bytes():
        warn_once(f"{own} is not read, since {name} is a bundled study. Give yours another name.")
    adapter: TypeAdapter[Study] = TypeAdapter(Annotated[Study, Field(discriminator="kind")])
    try:
        return adapter.validate_python(read_yaml(path))
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}.") from None
