"""The variables of a process that must see neither the user's home folder nor their keys."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from memtrial.io.paths import cache_folder

# All else stays out: keys, and the settings by which packages pick a hosted service or a store in the home folder.
_PASSED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|SYSTEMROOT|(DY)?LD_LIBRARY_PATH|\w+_PROXY|SSL_CERT_\w+|\w+_CA_BUNDLE|HF_(HOME|ENDPOINT|HUB_\w+)"
    r"|TIKTOKEN_CACHE_DIR|NODE_EXTRA_CA_CERTS",
    re.IGNORECASE,
)
_QUIET = {
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "OTEL_SDK_DISABLED": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "PYTHONUTF8": "1",
}


def sealed_variables(home: Path, keys: Collection[str] = ()) -> dict[str, str]:
    """`keys` names further variables to pass on. Downloads are kept outside the scratch home, to be made once."""
    downloads = cache_folder().absolute() / "downloads"
    return {
        "HF_HOME": str(Path("~/.cache/huggingface").expanduser()),
        "TIKTOKEN_CACHE_DIR": str(downloads / "tiktoken"),
        "npm_config_cache": str(downloads / "npm"),
        "UV_CACHE_DIR": str(downloads / "uv"),
        **{name: value for name, value in os.environ.items() if _PASSED.fullmatch(name) or name in keys},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)),
        **_QUIET,
    }
