"""Search over turns with an embedding model that runs on this machine, through fastembed."""

import importlib.util
import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from memtrial.errors import UsageError
from memtrial.io.console import say
from memtrial.io.files import sha256_of
from memtrial.parts import Amount, Count
from memtrial.pins import UnavailableError
from memtrial.records import History
from memtrial.systems import vectors
from memtrial.systems.base import Memory, Recall
from memtrial.workers.installers import require, uv

_FASTEMBED = "fastembed==0.10.0"
_WEIGHTS = "onnx/model.onnx"
_PIECE = 128  # tokens; in a longer piece one fact is lost among the rest


class Dense(Memory):
    id = "memtrial.systems.dense.Dense"

    embedder: str = Field(min_length=1)  # a model on Hugging Face, or a folder, that has onnx/model.onnx
    revision: str | None
    pooling: Literal["mean", "cls"]
    top_k: Count
    keyword_weight: Amount = Field(le=1)

    def lacks(self) -> str | None:
        return None if importlib.util.find_spec("fastembed") else self.not_installed

    def install(self) -> None:
        if self.lacks():
            say(f"Installing {_FASTEMBED} beside memtrial")
            require(uv("pip", "install", "--python", sys.executable, _FASTEMBED), _FASTEMBED)
            importlib.invalidate_caches()

    def check(self) -> None:
        self.require_ready()
        _located(self.embedder, self.revision)

    def record(self) -> dict[str, Any]:
        if (folder := Path(self.embedder).expanduser()).is_dir():
            return {**super().record(), "embedder": folder.name, "revision": _located(self.embedder, None)[1]}
        return super().record()

    def ingest(self, history: History) -> Recall:
        return vectors.search(
            history, self.embed(), _splitter(_located(self.embedder, self.revision)[0]), self.top_k, self.keyword_weight
        )

    def embed(self) -> vectors.Embed:
        folder, sha256 = _located(self.embedder, self.revision)

        def embed(texts: Sequence[str]) -> list[Any]:
            # One text to a thread, so that its vector depends neither on its neighbours nor on the number of cores.
            model = _model(folder, self.pooling)
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                return list(threads.map(lambda text: next(iter(model.embed([text]))), texts))

        return vectors.cached(embed, [sha256, self.pooling])


@cache
def _located(embedder: str, revision: str | None) -> tuple[Path, str]:
    """Return the model's folder, and the hash of its weights."""
    folder = Path(embedder).expanduser()
    if not folder.is_dir():
        folder = _downloaded(embedder, revision)
    if not (folder / _WEIGHTS).is_file():
        raise UsageError(f"system.embedder: {embedder} has no {_WEIGHTS}. Choose a model that was exported to ONNX.")
    return folder, sha256_of(folder / _WEIGHTS)


def _downloaded(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    wanted: dict[str, Any] = {"revision": revision, "allow_patterns": ["*.json", _WEIGHTS]}
    with suppress(OSError, ValueError):
        if ((folder := Path(snapshot_download(name, local_files_only=True, **wanted))) / _WEIGHTS).is_file():
            return folder
    say(f"Downloading {name} from Hugging Face")
    try:
        return Path(snapshot_download(name, **wanted))
    except Exception as error:  # the hub's errors share no base
        raise UnavailableError(
            f"Cannot download {name} at revision {revision or 'main'} ({type(error).__name__}). Check the name and "
            "system.revision, which is null for the latest; or give a folder as system.embedder."
        ) from None


@cache
def _splitter(folder: Path) -> vectors.Split:
    from fastembed.common.preprocessor_utils import load_tokenizer

    tokenizer, _ = load_tokenizer(folder)
    assert tokenizer.truncation
    room = tokenizer.truncation["max_length"] - tokenizer.num_special_tokens_to_add(False)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    size = min(_PIECE, room)

    def split(text: str) -> list[str]:
        if len(spans := tokenizer.encode(text, add_special_tokens=False).offsets) <= room:
            return [text]
        pieces = (spans[at : at + size] for at in range(0, len(spans) - size // 4, size - size // 4))
        return [text[piece[0][0] : piece[-1][1]] for piece in pieces]

    return split


@cache
def _model(folder: Path, pooling: str) -> Any:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name, size = f"{folder}:{pooling}", json.loads((folder / "config.json").read_bytes())["hidden_size"]
    TextEmbedding.add_custom_model(name, PoolingType[pooling.upper()], True, ModelSource(hf=name), size, _WEIGHTS)
    return TextEmbedding(name, threads=1, specific_model_path=str(folder), providers=["CPUExecutionProvider"])
