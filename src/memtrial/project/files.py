"""Names and reads the files of the study in the working folder. Every stage depends on this, so it imports little."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from memtrial.errors import UsageError
from memtrial.io.files import read_text, read_yaml

PARAMS, PIPELINE, REQUIREMENTS = Path("params.yaml"), Path("dvc.yaml"), Path("requirements-memtrial.txt")
STARTER = Path(__file__).resolve().with_name("starter")
DATA = Path("data")
SYNTHETIC_FILE = DATA / "synthetic.json"
RESULTS = Path("results")
SETTINGS, RUNS, HEADLINES, TABLES = (RESULTS / name for name in ("settings", "runs", "metrics", "tables"))
REPORT, FIGURES, PLOTS = (RESULTS / name for name in ("report.html", "figures", "plots"))
SWEEPS, INSTALLED = RESULTS / "sweeps", RESULTS / "installed.txt"
RERUN_ON = "rerun_on"  # the part of a slice that is for DVC alone
KEEP = ".gitkeep"  # keeps a folder that a study of sweeps alone leaves empty
# DVC would read a dot in a sweep's name as a step into its entry.
_NAMES = {"run": (r"[\w.-]*", "_ . and -"), "sweep": (r"[\w-]*", "_ and -")}
_TRUTH_VALUES = {"yes": True, "on": True, "no": False, "off": False}
_NAMED = ("dataset", "system", "model", "prompt", "judge", "provider", "experiment", "name")


class _Bare(str):
    """Text that was written without quotes."""


class _Constructor(SafeConstructor):
    """Keeps bare text apart from quoted text."""


_Constructor.add_constructor("tag:yaml.org,2002:str", lambda _, node: node.value if node.style else _Bare(node.value))


def read_params() -> dict[str, Any]:
    """Read params.yaml as DVC does, and check the name and shape of each entry under `runs` and `sweeps`."""
    if not PARAMS.is_file():
        raise UsageError(f"There is no {PARAMS} here. Go to a study's folder, or give KEY=VALUE settings.")
    reader = YAML(typ="safe")
    reader.Constructor = _Constructor
    try:
        params = _plain(reader.load(read_text(PARAMS)))
    except YAMLError as error:
        raise UsageError(f"{PARAMS} is not valid YAML: {error}") from None
    params = {"runs": {}, "sweeps": {}, **(params if isinstance(params, dict) else {})}
    if not isinstance(params["runs"], dict) or not (params["runs"] or params["sweeps"]):
        raise UsageError(f"{PARAMS} needs `runs`, a mapping such as bm25: {{dataset: synthetic, system: bm25}}.")
    if not isinstance(params["sweeps"], dict):
        raise UsageError(f"{PARAMS}: `sweeps` is a mapping, such as systems: {{system: [none, bm25]}}.")
    for kind, (pattern, signs) in _NAMES.items():
        for name, entry in params[f"{kind}s"].items():
            if not isinstance(name, str):
                raise UsageError(f"{PARAMS}: DVC skips the {kind} {name}, whose name is not text. Put it in quotes.")
            if not re.fullmatch(f"[A-Za-z0-9]{pattern}", name, re.ASCII):
                raise UsageError(f"{PARAMS}: name the {kind} {name!r} with letters, digits, {signs} only.")
            if not isinstance(entry, dict):
                raise UsageError(f"{PARAMS}, {kind} {name}: expected a mapping, such as {{system: bm25}}.")
            if "out" in entry:
                raise UsageError(f"{PARAMS}, {kind} {name}: `out` would be ignored, as DVC decides the folder.")
    return params


def _plain(value: Any, key: Any = None) -> Any:
    """Turn each bare yes, no, on and off into a truth value, unless it is a key or names a part."""
    if isinstance(value, dict):
        return {str(name) if isinstance(name, str) else name: _plain(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_plain(each, key) for each in value]
    if isinstance(value, _Bare):
        return str(value) if key in _NAMED else _TRUTH_VALUES.get(value.lower(), str(value))
    return value


def read_slices(name: str) -> dict[str, Any]:
    """Read the settings that the compose stage wrote for a run, by stage."""
    if not (path := SETTINGS / f"{name}.yaml").is_file():
        raise UsageError(f"{path} does not exist. Run the stages through `dvc repro`.")
    slices = dict(read_yaml(path))
    return {stage: {key: value for key, value in each.items() if key != RERUN_ON} for stage, each in slices.items()}
