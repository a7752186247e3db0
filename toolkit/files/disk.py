"""Reading files, and writing them whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

import platformdirs

from toolkit.errors import ParamlabError

MAX_FILE_BYTES = 500_000_000


def cache_folder() -> Path:
    return Path(os.environ.get("PARAMLAB_CACHE") or platformdirs.user_cache_path("paramlab")).expanduser()


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ParamlabError(f"{path}: the file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise ParamlabError(f"{path}: {error.strerror}.") from None


def decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ParamlabError(f"line {line}: the text is not UTF-8. Save the file with the UTF-8 encoding.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole, so that no file is ever half written."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if path.exists():
                shutil.copymode(path, scratch)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise ParamlabError(f"{path}: could not be written: {error.strerror}.") from None


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_together(folder: Path, files: dict[str, bytes]) -> None:
    """No file is replaced until all are written, so a full disk leaves the folder as it was."""
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(replacing(folder / name)).write_bytes(content)


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(not each.name.startswith(".") for each in folder.iterdir())):
        raise ParamlabError(f"{folder} is there already and is not empty. Choose a new folder.")
