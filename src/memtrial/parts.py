"""The base of everything that a YAML file under conf/ configures."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from memtrial.errors import UsageError, describe
from memtrial.io.own_code import OwnCode


def _not_a_truth_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


Count = Annotated[int, BeforeValidator(_not_a_truth_value), Field(ge=1)]
Index = Annotated[int, BeforeValidator(_not_a_truth_value), Field(ge=0)]
Amount = Annotated[float, BeforeValidator(_not_a_truth_value), Field(ge=0, allow_inf_nan=False)]


def is_unset(value: Any) -> bool:
    """Tell `exclude_if` to record an option only where it is set, so that adding one changes no hash."""
    return not value


class Options(BaseModel):
    """Checked settings. A field with `exclude=True` cannot change a result, so no hashed file holds it."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


class Part(Options):
    """A dataset, system, model, prompt, judge or provider. `name` defaults to that of its YAML file."""

    id: ClassVar[str]  # of a bundled class. It is in users' hashes, so it stays the same when the class moves.

    name: str = Field(min_length=1)

    _given: Mapping[str, Any] | None = None  # its options, before they were checked

    @property
    def recipe(self) -> tuple[str, dict[str, Any]]:
        """The class and the options from which a worker makes the same part."""
        return class_path(self), dict(self._given or self)

    @property
    def takes_calls_at_once(self) -> bool:
        """Whether a worker may be given several calls of it at the same time."""
        return True

    @property
    def own_code(self) -> OwnCode | None:
        """The user's code that it runs, if any."""
        module = type(self).__module__
        return None if module.startswith("memtrial.") else OwnCode.imported(module, self.model_dump(mode="json"))

    def check(self) -> None:
        """Read whatever the part will need, so that bad input is found before anything is spent."""

    def record(self) -> dict[str, Any]:
        """Return the settings that can change a result, for config.yaml."""
        return self.model_dump(mode="json")


def class_path(part: object) -> str:
    return f"{type(part).__module__}.{type(part).__qualname__}"


def id_of(part: object) -> str:
    """Return what runs record as a part's `_target_`: its class's constant `id`, or for a user's class its path."""
    return str(vars(type(part)).get("id") or class_path(part))


Built = TypeVar("Built", bound=Options)


def build_options(kind: type[Built], values: Mapping[str, Any], prefix: str = "") -> Built:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{describe(error, prefix)}.") from None
