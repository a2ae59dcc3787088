"""The contents of a run's config.yaml, as read back. Reading it imports none of the parts that it names."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from memtrial.parts import Amount, Options
from memtrial.results.metrics import StoredModel

NOT_STATED = "not stated"  # of a setting that an imported file does not give
Control = Literal["no-memory", "full-context"]
ClaimMeasure = Literal["mean", "majority", "pass_rate", "split_local"]
# What these classes record is in users' hashes and cannot gain a `control`, so the class stands for it.
_BUNDLED_CONTROLS: dict[str, Control] = {
    "memtrial.systems.none.NoMemory": "no-memory",
    "memtrial.systems.full_context.FullContext": "full-context",
}
# An imported run has no class, and is a control if its user gives it a control's name.
_IMPORTED_CONTROLS: dict[str, Control] = {"none": "no-memory", "full_context": "full-context"}


class Section(BaseModel):
    """A mapping of config.yaml. What memtrial reads has a field, and `settings` has all of it as written."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)
    settings: dict[str, Any] = Field(repr=False)

    @model_validator(mode="before")
    @classmethod
    def _keep_settings(cls, written: Any) -> Any:
        return written | {"settings": written} if isinstance(written, dict) else written


class PartRecord(Section):
    """The recorded settings of a dataset, system, model, prompt or judge."""

    name: str
    target: str | None = Field(None, alias="_target_")  # its class; None in an imported run

    @field_validator("*", mode="wrap")
    @classmethod
    def _skip_foreign_option(cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
        """Read a value of another type as absent: a user's part may have its own option of the same name."""
        try:
            return validate(value)
        except ValidationError:
            if (field := cls.model_fields[str(info.field_name)]).is_required():
                raise
            return field.default


class AverageRecord(Options):
    """A dataset's own average. It is data, so that a run can be read and compared without its dataset's code."""

    name: str = Field(min_length=1)
    groups: dict[str, list[str]] = Field(default_factory=dict)  # a category in none is a group of its own
    weights: dict[str, Annotated[Amount, Field(gt=0)]] = Field(default_factory=dict)  # by group; 1 if not given

    @model_validator(mode="after")
    def _groups_are_disjoint(self) -> Self:
        uses = Counter(category for members in self.groups.values() for category in members)
        if repeated := [category for category, count in uses.items() if count > 1]:
            raise ValueError(f"the category {repeated[0]!r} is listed twice; put it in one group")
        return self


class DatasetRecord(PartRecord):
    sha256: str | None = None
    full_size: int | None = None
    limit: int | None = None
    sample: int | None = None
    sample_seed: int | None = None
    ids: tuple[str, ...] | None = None
    part: Literal["dev", "test"] | None = None
    questions_per_episode: int | None = None
    synthetic: bool = False
    aggregation: AverageRecord | str | None = None  # the dataset's own average, or the name of a bundled one
    answer_key: str | None = None  # None for the original one
    # These three are of imported files.
    questions_from: str | None = None  # the hash of a file with the same questions, where the variant is not known
    missing_questions: int = 0
    missing_splits: tuple[str, ...] = ()


class PromptRecord(PartRecord):
    key: str | None = None


class ProviderRecord(Section):
    base_url: str | None = None


class JudgeRecord(PartRecord):
    model: str | None = None
    repeats: int = 1
    stated: bool = True  # False for the verdicts of an imported file, whose prompt is not known

    @property
    def is_lexical(self) -> bool:
        return self.target == "memtrial.judges.lexical.Lexical"

    @property
    def splits_at_spaces(self) -> bool:
        return self.target == "memtrial.judges.locomo_f1.LocomoF1"


class SystemRecord(PartRecord):
    method: str | None = None  # None for a system that runs inside memtrial
    control: Control | None = None
    sees_evidence: bool = False
    cutoff: str | None = None
    run_by: str | None = None  # who made the answers of an imported file
    of: "AnswerConfig | None" = None  # how the answers were made, in a run that only judges them again

    @property
    def answers_itself(self) -> bool:
        return self.method == "query"

    @property
    def is_sealed(self) -> bool:
        """Whether it is known to call models only through the router, as a user's code or a server is not."""
        return str(self.target).startswith("memtrial.") and self.settings.keys().isdisjoint(
            ("options", "command", "url")
        )

    @property
    def role(self) -> Control | None:
        """Which control the system is, if it is one. The name of its YAML file decides nothing."""
        return self.control or (
            _BUNDLED_CONTROLS.get(self.target) if self.target else _IMPORTED_CONTROLS.get(self.name)
        )


class AnswerConfig(Section):
    """The settings that a run's answers were made with."""

    system: SystemRecord
    model: PartRecord | None = None
    prompt: PromptRecord | None = None
    provider: ProviderRecord | None = None
    context: dict[str, Any] | None = None
    trial: int | None = None

    @property
    def by_others(self) -> bool:
        """Whether they come from someone's file. Every part that memtrial ran has a class."""
        return not self.system.target or bool(self.model and not self.model.target)


class CheckedClaim(StoredModel):
    """A claim beside its recount, both from 0 to 1."""

    source: str
    measure: ClaimMeasure
    value: float
    recount: float | None
    holds: bool


class Recount(StoredModel):
    score: float | None
    questions: int


class ImportRecord(StoredModel):
    """Where an imported run came from, what was claimed for it, and what its rows show."""

    layouts: list[str]
    sha256: list[str]
    joined: bool  # to its dataset
    claims: list[CheckedClaim]
    rows: dict[str, int]  # those that are not sound, by kind
    set_apart: Recount
    counted_wrong: Recount
    notes: list[str]


class PublishedRecord(StoredModel):
    """The study's pinned eval_results.json that a run was recounted from."""

    study: str = ""
    run: str = ""
    sha256: str


class RunConfig(AnswerConfig):
    """All of config.yaml."""

    dataset: DatasetRecord
    judge: JudgeRecord
    shard: int | None = None
    shards: int = 1
    stated_tokens: dict[str, int] | None = None  # totals, from a published file that has no count for each question
    imported: ImportRecord | None = None
    published: PublishedRecord | None = None

    @property
    def answering(self) -> AnswerConfig:
        """The settings that the answers were made with, which a run that only judges them again carries along."""
        return self.system.of or self

    @property
    def trials(self) -> tuple[int, int]:
        """The trial of its answers and that of its verdicts, which may differ in a run that only judges again."""
        return self.answering.trial or 0, self.trial or 0

    def name_of(self, part: str) -> str | None:
        """Return the name of the dataset, system, model, prompt or judge, or None if the run has no such part."""
        record: PartRecord | None = getattr(self, part)
        return record.name if record else None
