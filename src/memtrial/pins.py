"""Finds or downloads pinned files and folders: those that are named by URL and SHA256, and never committed."""

import os
import ssl
import tarfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import sha256_of, sha256_of_text
from memtrial.io.paths import cache_folder
from memtrial.io.sums import SUMS, read_sums
from memtrial.parts import Options

_CONNECT_SECONDS, _STALL_SECONDS = 5, 15


class UnavailableError(UsageError):
    """A pinned file is neither on this machine nor downloadable."""


class Pin(Options):
    """A file's URL, and the hash that it must have."""

    url: str = Field(pattern="^https?://")
    sha256: str = Field(pattern="^[0-9a-f]{64}$")

    def locate(self) -> Path:
        """Return the file, checked: from the mirror, an earlier download or the network, in that order."""
        download = cache_folder() / "downloads" / self.sha256
        path = self._in_mirror() or download
        if path == download and not download.exists():
            self._download(download)
        if (found := self._hash_of(path)) != self.sha256:
            raise UsageError(
                f"{path} has SHA256 {found}, but {self.url} is pinned at {self.sha256}. "
                "Restore it, or delete it to have it downloaded."
            )
        return path

    @property
    def at_hand(self) -> bool:
        return self._in_mirror() is not None or (cache_folder() / "downloads" / self.sha256).exists()

    def _hash_of(self, path: Path) -> str:
        return sha256_of(path)

    def _in_mirror(self) -> Path | None:
        if not (setting := os.environ.get("MEMTRIAL_MIRROR")):
            return None
        mirror = Path(setting).expanduser()
        if not (mirror / SUMS).is_file():
            return None
        return next((mirror / name for name in self._names_in(read_sums(mirror)) if (mirror / name).exists()), None)

    def _names_in(self, sums: Mapping[str, str]) -> Iterable[str]:
        return (name for name, sha256 in sums.items() if sha256 == self.sha256)

    def _download(self, path: Path) -> None:
        self._retrieve(path, self.sha256)

    def _retrieve(self, path: Path, sha256: str | None) -> None:
        import pooch
        import requests

        pooch.get_logger().setLevel("WARNING")  # its messages name the file by its hash
        say(f"Downloading {self.url}")
        try:
            pooch.retrieve(self.url, sha256, path.name, path.parent, downloader=_download_to)
        except requests.RequestException as error:
            raise UnavailableError(
                f"Cannot download {self.url} ({_root_cause(error)}). Try again, or get the file with SHA256 "
                f"{self.sha256} some other way, list it in a {SUMS} file, and set MEMTRIAL_MIRROR to that folder."
            ) from None
        except ValueError:
            raise UsageError(
                f"{self.url} gave a file with SHA256 other than the pinned {self.sha256}. "
                "Try again, or set MEMTRIAL_MIRROR to a folder that holds the pinned file."
            ) from None


class FolderPin(Pin):
    """A folder inside a tar archive. Its files are hashed, since a host may pack the same ones into other bytes."""

    folder: str  # below the archive's one top folder

    def _hash_of(self, path: Path) -> str:
        return sha256_of_files(path, (file for file in path.rglob("[!.]*") if file.is_file()))

    def _names_in(self, sums: Mapping[str, str]) -> Iterable[str]:
        inner = f"/{Path(self.folder).name}/"
        for above in {f"/{name}".partition(inner)[0] for name in sums if inner in f"/{name}"}:
            start = f"{above}{inner}"[1:]
            listed = {name.removeprefix(start): sha256 for name, sha256 in sums.items() if name.startswith(start)}
            if _sha256_of_sums(listed) == self.sha256:
                yield start

    def _download(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as name:
            archive, unpacked = Path(name, "archive"), Path(name, "unpacked")
            self._retrieve(archive, None)
            with suppress(tarfile.TarError, EOFError), tarfile.open(archive) as tar:  # the hash then differs
                for member in tar:
                    if member.isfile() and (inner := member.name.partition("/")[2]).startswith(f"{self.folder}/"):
                        tar.extract(member.replace(name=inner.removeprefix(f"{self.folder}/")), unpacked, filter="data")
            if self._hash_of(unpacked) != self.sha256:
                raise UsageError(f"The folder {self.folder} of {self.url} is not the pinned one. Try again.")
            with suppress(OSError):  # another process was first
                unpacked.rename(path)


def sha256_of_files(folder: Path, files: Iterable[Path]) -> str:
    """Return the hash of the list that `sha256sum` prints for these files, in the folder and in order of name."""
    return _sha256_of_sums({file.relative_to(folder).as_posix(): sha256_of(file) for file in files})


def _sha256_of_sums(sums: Mapping[str, str]) -> str:
    return sha256_of_text("".join(f"{sums[name]}  {name}\n" for name in sorted(sums)))


def _download_to(url: str, draft: Any, store: Any, *, check_only: bool | None = None) -> None:
    import pooch

    download = pooch.HTTPDownloader(
        progressbar=True,
        chunk_size=2**16,
        timeout=(_CONNECT_SECONDS, _STALL_SECONDS),
        verify=ssl.get_default_verify_paths().cafile or True,  # the machine's certificates, with a company's own
    )
    Path(draft).unlink()  # made again with the usual permissions, as a cache may be shared
    download(url, draft, store)


def _root_cause(error: BaseException) -> BaseException:
    return _root_cause(error.__context__) if error.__context__ else error
