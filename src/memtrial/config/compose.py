"""Composes configs with Hydra, from the study's conf/ laid over the bundled one."""

import copy
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.utils import create_config_search_path
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, RangeSweep
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from memtrial.config.build import GROUPS, build_run
from memtrial.config.overrides import CHOICES
from memtrial.config.run import Run
from memtrial.errors import UsageError
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF
from memtrial.io.secret_options import holds_secret

# Not "config", which the conf/ of any other Hydra project in the working folder would replace.
PRIMARY = "memtrial"
MOST_JOBS = 1000
_PLUMBING = ("hydra", "_target_", "pin", "upstream", "exports", "titles", "templates", "hashes", "url")


@dataclass(frozen=True)
class Job:
    overrides: list[str]
    swept: dict[str, str]  # the values that tell this job from the others of its sweep
    run: Run


class Grid(NamedTuple):
    """The overrides of a multirun, and what goes before the swept values in the label of each of its jobs."""

    overrides: list[str]
    label: Mapping[str, str] = {}


class _Base(NamedTuple):
    """What one choice of groups composes to, before any option is overridden."""

    config: DictConfig  # without Hydra's own section
    choices: dict[str, str]


class Composer:
    def __init__(self, *, overlay: bool = True, primary: str = PRIMARY) -> None:
        self._primary = primary
        setbase("1.3")
        setup_globals()
        # Hydra's public API can only append to the search path, and an overlay has to come first.
        search_path = create_config_search_path(f"file://{BUNDLED_CONF}")
        if overlay and STUDY_CONF.is_dir():
            search_path.prepend("study", f"file://{STUDY_CONF.resolve()}")
        self.loader = ConfigLoaderImpl(search_path)
        # Hydra takes a tenth of a second for each composition, and the runs of a study share most of theirs.
        self._bases: dict[tuple[str, ...], _Base] = {}
        self._parsed: dict[str, Override] = {}

    def run(self, overrides: list[str]) -> Run:
        run, keys = build_run(self.resolved(overrides)), {text.partition("=")[0].lstrip("+") for text in overrides}
        return run.model_copy(update={"dataset": run.system.questions(run.dataset, keys, run.out)})

    def sweep(self, overrides: list[str]) -> list[Job]:
        """Return a job for each combination, with any grid that the experiment names."""
        return self.jobs([Grid(overrides)])

    def jobs(self, grids: Sequence[Grid]) -> list[Job]:
        """Return the jobs of several grids. An option goes to those that have it, and is an error if none does."""
        with _explained():
            axes = [self._axes(grid.overrides) for grid in grids]
            if (size := sum(math.prod(map(_size, each)) for each in axes)) > MOST_JOBS:
                raise UsageError(f"This sweep has {size:,} jobs; the limit is {MOST_JOBS:,}. Split it.")
            combinations = [
                (grid, {o.get_key_element() for o in each if o.is_sweep_override()}, combination)
                for grid, each in zip(grids, axes, strict=True)
                for combination in BasicSweeper.split_arguments(each, None)[0]
            ]
        fitting = [self._fitting(combination) for _, _, combination in combinations]
        used = {text for overrides in fitting for text in overrides}
        jobs, narrowed = list[Job](), set()
        for (grid, swept, combination), overrides in zip(combinations, fitting, strict=True):
            if unused := [text for text in combination if text not in used]:
                raise self._no_such_option(self._parse(unused)[0].key_or_group, combination)
            if overrides != combination:  # the values of an option that it lacks would give the same job again
                if tuple(overrides) in narrowed:
                    continue
                narrowed.add(tuple(overrides))
            values = {o.get_key_element(): str(o.value()) for o in self._parse(overrides)}
            labels = {key.lstrip("+").rpartition("@")[2]: value for key, value in values.items() if key in swept}
            labels |= {key: f"hidden{len(jobs) + 1}" for key, value in labels.items() if holds_secret(key, value)}
            jobs.append(Job(overrides, {**grid.label, **labels}, self.run(overrides)))
        return _apart_by_secrets(jobs)

    def names_a_grid(self, overrides: list[str]) -> bool:
        named = any(override.startswith("experiment=") for override in overrides)
        return named and bool(self._experiment_grid(overrides))

    def resolved(self, overrides: list[str]) -> dict[str, Any]:
        """Return the config as plain data, which nothing interpolates again."""
        base = self._base(overrides)
        config = copy.deepcopy(base.config)
        with self._checked(overrides, RunMode.RUN):
            options = [override for override in self._parse(overrides) if self._is_option(override)]
            ConfigLoaderImpl._apply_overrides_to_config(options, config)
        resolved = plain_values(config)
        for group in GROUPS:
            if not isinstance(resolved.get(group), dict):
                raise UsageError(f"Choose a {group}: {', '.join(self.options(group))}.")
            resolved[group].setdefault("name", base.choices.get(group))
        return resolved

    def load(self, overrides: list[str], mode: RunMode) -> DictConfig:
        with self._checked(overrides, mode):
            return self.loader.load_configuration(self._primary, overrides, mode)

    def without_options(self, overrides: list[str]) -> list[str]:
        """Return the overrides that choose groups or configure Hydra."""
        with _explained():
            return [text for text, o in zip(overrides, self._parse(overrides), strict=True) if not self._is_option(o)]

    def launcher_context(self, config: DictConfig) -> HydraContext:
        return HydraContext(config_loader=self.loader, callbacks=Callbacks(config))

    def options(self, group: str) -> list[str]:
        return self.loader.get_group_options(group)

    def _parse(self, overrides: list[str]) -> list[Override]:
        if new := [text for text in overrides if text not in self._parsed]:
            self._parsed |= zip(new, OverridesParser.create(self.loader).parse_overrides(new), strict=True)
        return [self._parsed[text] for text in overrides]

    def _is_option(self, override: Override) -> bool:
        key = override.key_or_group
        is_choice = self.loader.repository.group_exists(key) and not isinstance(override.value(), dict)
        return not (is_choice or key.partition(".")[0] == "hydra")

    def _base(self, overrides: list[str]) -> _Base:
        if (chosen := tuple(self.without_options(overrides))) not in self._bases:
            config = self.load(list(chosen), RunMode.RUN)
            own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
            OmegaConf.set_struct(own, True)
            self._bases[chosen] = _Base(own, dict(config.hydra.runtime.choices))
        return self._bases[chosen]

    def _experiment_grid(self, overrides: list[str]) -> dict[str, str]:
        return dict(self.load(self.without_options(overrides), RunMode.MULTIRUN).hydra.sweeper.get("params") or {})

    def _axes(self, overrides: list[str]) -> list[Override]:
        """Return one override for each key of a multirun. A later one takes the place of an earlier."""
        named = [f"{key}={values}" for key, values in self._experiment_grid(overrides).items()]
        own = [text for text in overrides if not text.lstrip("+~").startswith("hydra")]
        return list({override.get_key_element(): override for override in self._parse([*named, *own])}.values())

    def _fitting(self, overrides: list[str]) -> list[str]:
        """Return the overrides, without those of options that the chosen parts lack."""
        config = self._base(overrides).config

        def fits(override: Override) -> bool:
            group, _, option = override.key_or_group.partition(".")
            if group not in GROUPS or not option or override.is_add() or override.is_force_add():
                return True
            return isinstance(part := config.get(group), DictConfig) and option.partition(".")[0] in list(part)

        return [text for text, override in zip(overrides, self._parse(overrides), strict=True) if fits(override)]

    @contextmanager
    def _checked(self, overrides: list[str], mode: RunMode) -> Iterator[None]:
        with _explained():
            for override in self._parse(overrides):
                self._check_choice(override, mode)
            try:
                yield
            except HydraException as error:
                if found := re.match(r"Could not override '([^']*)'", str(error)):
                    raise self._no_such_option(found[1], overrides) from None
                raise

    def _check_choice(self, override: Override, mode: RunMode) -> None:
        key = override.key_or_group
        if override.is_sweep_override() and mode is RunMode.RUN:
            raise UsageError(f"{override.input_line} names several values. To run each, use `memtrial run -m`.")
        if key == "hydra/launcher" and override.value() not in self.options(key):
            raise UsageError(
                f"The launcher {override.value()} is not installed; these are: {', '.join(self.options(key))}. "
                "Install the extra joblib, submitit or ray: pip install '.[joblib]' in memtrial's folder."
            )
        if key in CHOICES and not override.is_delete():
            for value in override.sweep_string_iterator() if override.is_sweep_override() else [override.value()]:
                if str(value).strip("'\"") not in self.options(key):
                    raise UsageError(f"There is no {key} {value!r}. Choose from: {', '.join(self.options(key))}.")

    def _no_such_option(self, key: str, overrides: list[str]) -> UsageError:
        choices = [text for text, o in zip(overrides, self._parse(overrides), strict=True) if o.key_or_group in CHOICES]
        config = self.loader.load_configuration(self._primary, choices, RunMode.MULTIRUN)
        section, owner = config, "a run" if self._primary == PRIMARY else f"the {self._primary}"
        for step in key.split(".")[:-1]:
            if not isinstance(inner := section.get(step), DictConfig):
                break
            choice = config.hydra.runtime.choices.get(step) if section is config else None
            section, owner = inner, f"{step}={choice}" if choice else step
        valid = ", ".join(str(name) for name in section if name not in _PLUMBING)
        hint = f" An argument of your code is passed as +{key}=VALUE." if owner.endswith("=custom") else ""
        return UsageError(f"{key} is not an option of {owner}, which has {valid or 'none'}.{hint}")


def _apart_by_secrets(jobs: list[Job]) -> list[Job]:
    """Have jobs run their system if they differ in a secret, since no key of a stored output can tell them apart."""
    secrets = [job.run.system.secret_values for job in jobs]
    records = [
        job.run.system.record() | {"name": None} if own else None for job, own in zip(jobs, secrets, strict=True)
    ]
    pairs = list(zip(records, secrets, strict=True))
    return [
        replace(job, run=job.run.model_copy(update={"fresh": True}))
        if record and any(record == other and own != theirs for other, theirs in pairs)
        else job
        for job, (record, own) in zip(jobs, pairs, strict=True)
    ]


def _size(override: Override) -> int:
    """Count the values of an override, without listing those of a range."""
    if isinstance(sweep := override.value(), RangeSweep):
        if not sweep.step:
            raise UsageError(f"{override.input_line} has a step of 0.")
        return max(0, math.ceil(((sweep.stop or 0) - (sweep.start or 0)) / sweep.step))
    return sum(1 for _ in override.sweep_iterator()) if override.is_discrete_sweep() else 1


def plain_values(config: DictConfig) -> dict[str, Any]:
    with _explained():
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        values: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    return dict(values)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except MissingMandatoryValue as error:
        raise UsageError(f"{error.full_key} has no default. Add {error.full_key}=VALUE.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, UnicodeDecodeError) as error:
        reason = str(error).partition("Config search path")[0].strip()
        if error.__cause__ and str(error.__cause__) not in reason:
            reason += f": {error.__cause__}"
        raise UsageError(f"Cannot compose the config: {reason}") from None
