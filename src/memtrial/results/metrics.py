"""The contents of a run's metrics.json. Fields are written in the order in which they are declared."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Decision = Literal["ahead", "behind", "tied"]


class StoredModel(BaseModel):
    """A part of a run folder's file. Fields that this version does not know are kept."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    def as_written(self) -> dict[str, Any]:
        """Return the fields for a file. An optional field that was never given is left out."""
        return self.model_dump(exclude_unset=True)


class Interval(StoredModel):
    """A 95% interval. It has no ends where there are fewer than two scores."""

    low: float | None
    high: float | None
    unit: Literal["episode", "question"]  # what was taken as independent

    @property
    def ends(self) -> tuple[float, float] | None:
        return None if self.low is None or self.high is None else (self.low, self.high)


class Bounds(StoredModel):
    """The score if every failed question had scored 0, and if every one had scored 1."""

    low: float
    high: float


class Estimate(StoredModel):
    """A mean with its standard error and interval. The score is None where nothing was scored."""

    score: float | None
    se: float | None
    ci95: Interval

    @property
    def value(self) -> float:
        """The score, for a caller who knows that something was scored."""
        assert self.score is not None
        return self.score


class GroupMean(Estimate):
    """A mean of the means of groups, such as categories."""

    scored: int


class Measure(Estimate):
    """An estimate, with the number of questions that it is for."""

    questions: int


class CountedMeasure(Measure):
    scored: int
    failed: int


class Summary(CountedMeasure):
    """The figures of a whole run, or of one category."""

    not_measured: int = 0  # questions that are neither scored nor failed
    complete: bool
    bounds: Bounds
    repeat_scores: list[float]
    repeat_deviation: float | None
    majority_vote: float | None


class Lengths(StoredModel):
    # A mean of whole numbers is written as a whole number where it is one.
    total_prompt_tokens: int | None
    mean_prompt_tokens: float | None
    total_completion_tokens: int | None
    mean_completion_tokens: float | None
    mean_context_tokens: int | float | None
    mean_context_words: int | float | None
    mean_passages: int | float | None
    mean_answer_words: int | float | None
    median_answer_words: int | float | None
    cut_off_answers: int
    mean_tool_calls: int | float | None = None  # of the questions that were answered with tools


class Served(StoredModel):
    """How the replies of the model or the judge were served."""

    models: tuple[str, ...] = ()  # that answered, if any is not the one that was asked for
    backends: tuple[str, ...] = ()
    sent: tuple[dict[str, Any], ...] = ()  # each way in which requests were changed to suit the model
    cut_prompts: int = 0
    marker_missing: int = 0
    marker_repeated: int = 0


class Leaks(StoredModel):
    """How often a system gave out what it should have forgotten, or what belongs to another user."""

    count: int  # of questions
    questions: int  # that could show a leak: they were answered, or their retrieval was seen
    by_category: dict[str, int]  # questions by the kind of value that they leaked; one may have both
    # Runs on the first revision of the probes have none of these.
    values: dict[str, int] | None = None  # distinct ones that leaked, by kind
    forgotten: int | None = None  # values that the system was asked to forget
    retained: int | None = None  # of those, how many its memories still hold; None if it does not show them


class RaceResult(StoredModel):
    """Whether a run would score above or below another, on all the questions."""

    against: str
    decision: Decision | None  # None if failed questions leave it open
    asked: int
    questions: int


class ModelTokens(StoredModel):
    """The calls that a system made to one model."""

    calls: int
    prompt_tokens: int
    completion_tokens: int


class Metrics(Summary):
    """All of metrics.json. A benchmark's own average may add fields."""

    episodes: int
    failures: dict[str, int]  # questions by status
    by_category: dict[str, Summary]
    token_f1: Measure
    evidence_recall: Measure
    evidence_hit_rate: Measure
    lengths: Lengths
    abstention: Measure | None = None
    category_mean: GroupMean | None = None
    leaks: Leaks | None = None
    baselines: dict[str, float] = Field(default_factory=dict)  # what a rule that reads no history scores, by its name
    extra: dict[str, Measure] = Field(default_factory=dict)  # the run's extra metrics, by name
    served: dict[str, Served] = Field(default_factory=dict)  # by "model" and "judge"
    # An outside system's own calls, by "ingest" and "query" and then by model. None where they were not seen.
    system_tokens: dict[str, dict[str, ModelTokens]] | None = None
    ingest_messages: int | None = None  # that the system was given for those calls
    race: RaceResult | None = None
    empty_contexts: int = 0  # counted if most are
    unspaced_golds: int = 0  # that the judge cannot split into words

    @property
    def stopped_early(self) -> bool:
        return bool(self.race and self.race.asked < self.race.questions)

    def answered_by(self, who: str) -> str | None:
        """Return the LLMs that answered for the "model" or the "judge", if any is not the one that was asked for."""
        return " and ".join(self.served.get(who, Served()).models) or None
