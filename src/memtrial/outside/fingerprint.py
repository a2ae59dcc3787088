"""A coarse fingerprint of all that a user's code may depend on. It does not try to know what the code reads."""

import hashlib
import json
import os
import subprocess
import sysconfig
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from memtrial.io.files import read_text, sha256_of_text
from memtrial.io.own_code import OwnCode
from memtrial.io.paths import BUNDLED_CONF, STUDY_CONF, cache_folder, dotenv_file, systems_folder
from memtrial.io.secret_options import texts_in, without_secrets
from memtrial.io.sums import SUMS

MOST_FILES = 20_000  # past this, nothing is taken to be unchanged
NOTES = Path("data/fingerprints.yaml")
_NO_INPUTS = (
    *("/results/", "/outputs/", "/dvc_plots/", "/params.yaml", "/data/recorded-runs.txt", f"/{NOTES.as_posix()}"),
    *("/dvc.yaml", "/dvc.lock", ".dvc/", ".dvcignore", ".gitignore", ".env", ".launcher-*/", ".*.tmp"),
    # The settings hold these.
    f"/{STUDY_CONF}/*.yaml",
    *(f"/{STUDY_CONF}/{group.name}/*.yaml" for group in BUNDLED_CONF.iterdir() if group.is_dir()),
)
_NEVER_INPUTS = (".git", "__pycache__", ".DS_Store")
Mark = Callable[[Path], object]


def content(file: Path) -> str | None:
    """Hash a file, whichever line endings git gave it. None if it cannot be read."""
    digest = hashlib.sha256()
    try:
        with file.open("rb") as lines:
            for line in lines:
                digest.update(line.replace(b"\r\n", b"\n"))
    except OSError:
        return None
    return digest.hexdigest()


def last_change(file: Path) -> tuple[int, int] | None:
    """Identify a version of a file on this machine, without reading it."""
    with suppress(OSError):
        return (status := file.stat()).st_size, status.st_mtime_ns
    return None


def of_study(codes: Iterable[OwnCode], mark: Mark = content) -> str:
    """Return the part that can be committed: the study's own files, and those that the code's arguments name."""
    from pathspec import GitIgnoreSpec

    ignore = Path(".dvcignore")
    left_out = GitIgnoreSpec.from_lines([*(read_text(ignore).splitlines() if ignore.is_file() else ()), *_NO_INPUTS])
    own = (file for file in _files_in(Path()) if not left_out.match_file(file) and not _is_our_output(file))
    named = [Path(text).expanduser() for text in sorted({text for code in codes for text in _arguments(code)})]
    return _hash([_marks(Path(), own, mark), *(_marks(path, _files_at(path), mark) for path in named)])


def of_machine(codes: Iterable[OwnCode]) -> str:
    """Return the part that stays here: .env, and what the code can import, with the files of editable packages."""
    folders = {Path(entry).resolve() for code in codes for entry in code.import_path}
    installs = sorted(install for folder in folders for install in folder.glob("*.dist-info"))
    sources = {source for install in installs if (source := _editable_source(install))}
    sources |= folders - {install.parent for install in installs}  # from PYTHONPATH or a .pth file
    study = Path.cwd()
    sources -= {study, *Path(__file__).resolve().parents[2:4]}  # the study and memtrial have their own fingerprints
    marks = [
        _marks(folder, (f for f in _files_in(folder) if folder not in study.parents or study not in f.parents), content)
        for folder in sorted(sources)
        if folder.is_dir() and not _is_python(folder)
    ]
    # By its time, since .env holds secrets and no hash may.
    keys = last_change(file) if (file := dotenv_file()) else None
    return _hash([keys, [[install.name, content(install / "RECORD")] for install in installs], marks])


def _arguments(code: OwnCode) -> Iterator[str]:
    """Yield the arguments that name a file or a folder, other than one that holds the study or its keys."""
    for text in texts_in(without_secrets({key: value for key, value in code.options.items() if key != "name"})):
        path = Path(os.path.expanduser(text))  # noqa: PTH111
        if os.path.exists(path) and not Path.cwd().is_relative_to(path.resolve()) and not path.name.startswith(".env"):  # noqa: PTH110
            yield text


def _files_at(path: Path) -> Iterator[Path]:
    return _files_in(path) if path.is_dir() else iter([path] if path.is_file() else [])


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the files that git does not ignore or, where it ignores them all or is not used, every file."""
    listed = b""
    with suppress(OSError):
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(command, cwd=folder, capture_output=True).stdout
    paths = [folder / os.fsdecode(name) for name in listed.split(b"\0") if name]
    for path in paths or _children(folder):
        if path.is_file() and not any(part in _NEVER_INPUTS for part in path.parts):
            yield path
        elif path.is_dir() and _may_hold_inputs(path):  # a submodule, or a link
            yield from _files_in(path) if paths else _walk(path)


def _walk(folder: Path) -> Iterator[Path]:
    for path in _children(folder):
        if path.is_file():
            yield path
        elif path.is_dir() and _may_hold_inputs(path):
            yield from _walk(path)


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [path for path in folder.iterdir() if path.name not in _NEVER_INPUTS]
    return []


def _may_hold_inputs(folder: Path) -> bool:
    loops = folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())
    return not loops and not (folder / "pyvenv.cfg").exists()


def _is_our_output(file: Path) -> bool:
    """Tell whether a file is of a run folder or the cache, or is where this command's own output goes."""
    if (file.parent / SUMS).is_file() and (file.parent / "metrics.json").is_file():
        return True
    if any(file.absolute().is_relative_to(folder.absolute()) for folder in (cache_folder(), systems_folder())):
        return True
    with suppress(OSError):
        return any(os.path.samestat(file.stat(), os.fstat(stream)) for stream in (1, 2))
    return False


def _is_python(folder: Path) -> bool:
    """Tell whether a folder is a part of some Python: its standard library, or the folder of its programs."""
    scripts = Path(sysconfig.get_path("scripts")).resolve()
    return folder == scripts or any((each / "os.py").is_file() for each in (folder, folder.parent))


def _editable_source(install: Path) -> Path | None:
    with suppress(OSError, ValueError, KeyError):
        origin = json.loads((install / "direct_url.json").read_bytes())
        if origin["dir_info"]["editable"]:
            return Path(url2pathname(urlsplit(origin["url"]).path)).resolve()
    return None


def _marks(top: Path, files: Iterable[Path], mark: Mark) -> object:
    found = list(islice(files, MOST_FILES + 1))
    if len(found) > MOST_FILES:
        return uuid.uuid4().hex
    return sorted([file.relative_to(top).as_posix(), mark(file)] for file in found)


def _hash(value: object) -> str:
    return sha256_of_text(json.dumps(value))[:16]
