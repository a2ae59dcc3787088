"""Finds the cache, the config folders and the systems' folder, and loads the .env file that may name them."""

import io
import os
import sys
from pathlib import Path

import dotenv
import platformdirs

from memtrial.io.files import read_text

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries conf/ inside the package; a checkout has it at the top.
BUNDLED_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
STUDY_CONF = Path("conf")
_FOLDER_VARIABLES = ("MEMTRIAL_CACHE", "MEMTRIAL_MIRROR", "MEMTRIAL_SYSTEMS")


def load_environment() -> None:
    """Fill in unset variables from the nearest .env, in the working folder or above it."""
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        if os.environ.get(name) == "":
            del os.environ[name]
    path, values = _dotenv()
    for name, value in values.items():
        if value and not os.environ.get(name):
            os.environ[name] = str(path.parent / Path(value).expanduser()) if name in _FOLDER_VARIABLES else value


def origin_of(variable: str) -> str:
    """Say where a variable got its value."""
    path, values = _dotenv()
    if not values.get(variable):
        return "in the shell's environment"
    if values[variable] == os.environ.get(variable):
        return f"in {path}"
    return f"in the shell's environment, where it hides another value in {path} (`unset {variable}` to use that)"


def dotenv_file() -> Path | None:
    return Path(found) if (found := dotenv.find_dotenv(usecwd=True)) else None


def _dotenv() -> tuple[Path, dict[str, str | None]]:
    text = read_text(file) if (file := dotenv_file()) else ""
    return file or Path(), dotenv.dotenv_values(stream=io.StringIO(text), interpolate=False)


def calls_forbidden() -> bool:
    return os.environ.get("MEMTRIAL_NO_CALLS") == "1"


def cache_folder() -> Path:
    chosen = os.environ.get("MEMTRIAL_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("memtrial")


def systems_folder() -> Path:
    """Return where outside systems are installed: in our virtual environment, if any, to be deleted with it."""
    if chosen := os.environ.get("MEMTRIAL_SYSTEMS"):
        return Path(chosen).expanduser().absolute()
    ours = sys.prefix != sys.base_prefix and os.access(sys.prefix, os.W_OK)
    return Path(sys.prefix, "memtrial-systems") if ours else platformdirs.user_data_path("memtrial") / "systems"


def conf_file(name: str) -> Path:
    """Return a file of the study's conf/, or else of the bundled one."""
    return STUDY_CONF / name if (STUDY_CONF / name).is_file() else BUNDLED_CONF / name
