"""Fetching a model and converting it for OpenVINO, once."""

import os
import shutil
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from pathlib import Path
from threading import Event
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from toolkit.errors import ServiceError
from toolkit.models.local.catalog import CATALOG
from toolkit.models.local.download import download
from toolkit.models.local.process import Process
from toolkit.models.local.quantize import write_gguf
from toolkit.models.local.source import TOKENIZER, Source
from toolkit.models.local.tokens import require_tokenizer


def prepare(source: Source, stop: Event) -> None:
    """Make `source.folder`, which only ever appears whole. Raises CancelledError if `stop` is set on the way."""
    folder = source.folder
    try:
        while not source.is_ready:
            if stop.is_set():
                raise CancelledError
            folder.parent.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout), FileLock(folder.with_name(f".{folder.name}.lock"), timeout=0.2):
                if not source.is_ready:
                    _build(source, stop)
    except OSError as error:
        raise ServiceError(
            f"{source.name} could not be stored in {folder.parent}: {error.strerror or error}. "
            "Make room there, or set PARAMLAB_MODELS to another folder."
        ) from None


def _progress_until(stop: Event) -> type[Any]:
    class Progress(tqdm):  # type: ignore[type-arg]
        def update(self, n: Any = 1) -> bool | None:
            if stop.is_set():
                raise CancelledError
            return super().update(n)

    return Progress


def _build(source: Source, stop: Event) -> None:
    workshop = source.folder.with_name(f".{source.folder.name}.part")
    shutil.rmtree(workshop, ignore_errors=True)  # what a killed process left
    scratch = workshop / uuid4().hex  # that process's child may still be writing to its own
    scratch.mkdir(parents=True)
    progress = _progress_until(stop)
    try:
        original = source.path or download(source.name, progress)
        gguf = scratch / "model.gguf"
        if source.name in CATALOG:
            write_gguf(original, gguf, CATALOG[source.name].pre_tokenizer, progress)
            for name in (TOKENIZER, "config.json"):
                shutil.copyfile(original / name, scratch / name)
            _convert(gguf, source.name, stop)
        elif original.is_file():
            shutil.copyfile(original, gguf)  # OpenVINO writes beside the file that it reads
            _convert(gguf, source.name, stop)
        else:
            shutil.copytree(original, scratch, copy_function=shutil.copyfile, dirs_exist_ok=True)
        require_tokenizer(scratch, source.name)
        for path in filter(Path.is_file, scratch.iterdir()):
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        shutil.rmtree(source.folder, ignore_errors=True)
        scratch.rename(source.folder)
    finally:
        shutil.rmtree(workshop, ignore_errors=True)


def _convert(gguf: Path, name: str, stop: Event) -> None:
    with closing(Process()) as process, tqdm(bar_format="Saving the local model...", leave=False):
        process.call("convert", gguf, name, stop=stop)
    gguf.unlink()
