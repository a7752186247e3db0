"""Which files are a project's own source."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from toolkit.adopting.literals import LANGUAGES
from toolkit.errors import ParamlabError
from toolkit.files import read_bytes

MAX_FILES = 5_000
MAX_BYTES = 50_000_000
_SUFFIXES = {".py", *LANGUAGES}
_OTHER_FOLDER = re.compile(r"\..*|node_modules|site-packages|vendor|__pycache__|dist|build|target|tests?|__tests__")
_OTHER_FILE = re.compile(r"\..*|test_.*|.*(_test|\.test|\.spec|\.min|\.d)\.\w+")


def is_source(path: Path) -> bool:
    return path.is_dir() or path.suffix in _SUFFIXES


def read_sources(path: Path) -> dict[Path, bytes]:
    files = list(islice(_below(path), MAX_FILES + 1)) if path.is_dir() else [path]
    if not files:
        raise ParamlabError(f"{path}: it holds no source file. For a tools file, name the file itself.")
    if len(files) > MAX_FILES or sum(file.stat().st_size for file in files if file.exists()) > MAX_BYTES:
        limit = f"{MAX_FILES:,} files or {MAX_BYTES // 10**6} MB of source"
        raise ParamlabError(f"{path}: it is past the limit of {limit}. Name the folder or file that has the tools.")
    return {file: read_bytes(file) for file in files}


def _below(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        inner[:] = sorted(name for name in inner if _is_own(Path(folder, name)))
        for file in (Path(folder, name) for name in sorted(names) if not _OTHER_FILE.fullmatch(name)):
            if file.suffix in _SUFFIXES and file.is_file() and not file.is_symlink():
                yield file


def _is_own(folder: Path) -> bool:
    is_environment = (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()
    return not is_environment and not _OTHER_FOLDER.fullmatch(folder.name)
