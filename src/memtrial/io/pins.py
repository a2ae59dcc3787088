"""Finds or downloads pinned files: those that are named by URL and SHA256, and never committed."""

import os
import ssl
from pathlib import Path
from typing import Any

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import sha256_of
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
        if path == download and not download.is_file():
            self._download(download)
        if (found := sha256_of(path)) != self.sha256:
            raise UsageError(
                f"{path} has SHA256 {found}, but {self.url} is pinned at {self.sha256}. "
                "Restore that file, or delete it to have it downloaded."
            )
        return path

    @property
    def at_hand(self) -> bool:
        return self._in_mirror() is not None or (cache_folder() / "downloads" / self.sha256).is_file()

    def _in_mirror(self) -> Path | None:
        if not (setting := os.environ.get("MEMTRIAL_MIRROR")):
            return None
        mirror = Path(setting).expanduser()
        if not (mirror / SUMS).is_file():
            return None
        copies = (mirror / name for name, sha256 in read_sums(mirror).items() if sha256 == self.sha256)
        return next((copy for copy in copies if copy.is_file()), None)

    def _download(self, path: Path) -> None:
        import pooch
        import requests

        pooch.get_logger().setLevel("WARNING")  # its messages name the file by its hash
        say(f"Downloading {self.url}")
        try:
            pooch.retrieve(self.url, self.sha256, path.name, path.parent, downloader=_download_to)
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
