"""Where the text encoder's files are. Run this module to download them ahead of need."""

import hashlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from strive_sql.worker.errors import WorkerError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_WEIGHTS_SHA256 = "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
_WEIGHTS = "onnx/model.onnx"
_TOKENIZER = "tokenizer.json"


class ModelFiles(NamedTuple):
    name: str
    weights: Path
    tokenizer: Path


def text_model() -> ModelFiles:
    """Find the model in STRIVE_TEXT_MODEL if that is set, else in the hub's cache or the hub."""
    if folder := os.environ.get("STRIVE_TEXT_MODEL"):
        return _from_folder(Path(folder))
    return ModelFiles(DEFAULT_MODEL, _from_hub(_WEIGHTS), _from_hub(_TOKENIZER))


def _from_folder(folder: Path) -> ModelFiles:
    for name in (_WEIGHTS, _TOKENIZER):
        if not (folder / name).is_file():
            raise WorkerError(
                f"STRIVE_TEXT_MODEL is {folder}, which has no {name}. Put {_WEIGHTS} and "
                f"{_TOKENIZER} there, or unset it and restart the worker."
            )
    # Vectors are stored under their model's name, so the name must follow the weights.
    with (folder / _WEIGHTS).open("rb") as weights:
        digest = hashlib.file_digest(weights, "sha256").hexdigest()
    name = DEFAULT_MODEL if digest == _DEFAULT_WEIGHTS_SHA256 else f"local/{digest[:12]}"
    return ModelFiles(name, folder / _WEIGHTS, folder / _TOKENIZER)


def _from_hub(name: str) -> Path:
    cached = try_to_load_from_cache(DEFAULT_MODEL, name)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(DEFAULT_MODEL, name))
    except Exception as error:  # The hub's client raises several libraries' errors.
        raise WorkerError(
            f"The text model {DEFAULT_MODEL} could not be downloaded ({type(error).__name__}). "
            "Connect to the network once, or set STRIVE_TEXT_MODEL to a folder that holds its "
            f"{_WEIGHTS} and {_TOKENIZER} and restart the worker."
        ) from error


if __name__ == "__main__":
    try:
        text_model()
    except WorkerError as failure:
        sys.exit(str(failure))
