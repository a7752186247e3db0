"""Fetching a model and converting it for OpenVINO, once."""

import json
import os
import shutil
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Any

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from toolkit.errors import ServiceError
from toolkit.models.local.download import download
from toolkit.models.local.quantize import read_context_length, write_gguf
from toolkit.models.local.runtime import genai, reason
from toolkit.models.local.source import DEFAULT_REPO, Source


def prepare(source: Source, stop: Event) -> None:
    """Make `source.folder`, which only ever appears whole. Raises CancelledError if `stop` is set on the way."""
    folder = source.folder
    scratch = folder.with_name(f".{folder.name}.part")
    try:
        while not folder.exists():
            if stop.is_set():
                raise CancelledError
            folder.parent.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout), FileLock(scratch.with_suffix(".lock"), timeout=0.2):
                if not folder.exists():
                    _build(source, scratch, _progress_until(stop))
    except OSError as error:
        raise ServiceError(
            f"{source.name} could not be stored in {folder.parent}: {error.strerror or error}. "
            "Make room there, or set PARAMLAB_MODELS to another folder."
        ) from None


def _progress_until(stop: Event) -> type[Any]:
    class Progress(tqdm):  # type: ignore[type-arg]
        def update(self, n: float | None = 1) -> bool | None:
            if stop.is_set():
                raise CancelledError
            return super().update(n)

    return Progress


def _build(source: Source, scratch: Path, progress: type[Any]) -> None:
    shutil.rmtree(scratch, ignore_errors=True)  # what a killed process left
    scratch.mkdir()
    try:
        original = source.path or download(source.name, progress)
        gguf = scratch / "model.gguf"  # OpenVINO saves its own form beside the GGUF file that it reads
        if source.name == DEFAULT_REPO:
            write_gguf(original, gguf, progress)
            _convert(gguf, source.name)
        elif original.is_file():
            shutil.copyfile(original, gguf)
            _convert(gguf, source.name)
        else:
            shutil.copytree(original, scratch, dirs_exist_ok=True)
        for path in filter(Path.is_file, scratch.iterdir()):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        scratch.rename(source.folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _convert(gguf: Path, name: str) -> None:
    saving = {"enable_save_ov_model": True}
    try:
        config = {"max_position_embeddings": read_context_length(gguf)}
        genai.ContinuousBatchingPipeline(gguf, genai.SchedulerConfig(), "CPU", saving, saving)
    except (RuntimeError, ValueError, LookupError) as error:
        raise ServiceError(f"{name} could not be converted for OpenVINO: {reason(error)}.") from None
    gguf.with_name("config.json").write_text(json.dumps(config))
    gguf.unlink()
