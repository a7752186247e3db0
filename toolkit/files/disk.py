"""Reading files, and writing them whole or not at all."""

import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from difflib import unified_diff
from hashlib import sha256
from pathlib import Path
from typing import TextIO
from uuid import uuid4

import platformdirs

from toolkit.errors import ParamlabError, located

MAX_FILE_BYTES = 500_000_000
LONG_TEXT = 2000  # lines
JOURNAL = ".paramlab-save"


def cache_folder() -> Path:
    return Path(os.environ.get("PARAMLAB_CACHE") or platformdirs.user_cache_path("paramlab")).expanduser()


@contextmanager
def _reported(place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ParamlabError(f"{place}: {error.strerror}.") from None


def refuse_too_large(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ParamlabError(f"the file is over the limit of {MAX_FILE_BYTES // 10**6} MB.")


def read_bytes(path: Path) -> bytes:
    with _reported(path), located(path):
        refuse_too_large(path.stat().st_size)
        return path.read_bytes()


def decode(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ParamlabError(f"line {line}: the text is not UTF-8. Save the file with the UTF-8 encoding.") from None


def encode(text: str, like: bytes = b"") -> bytes:
    return text.encode(json.detect_encoding(like), "backslashreplace")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole, so that no file is ever half written."""
    path = path.resolve()
    scratch = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    with _reported(f"{path}: could not be written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if path.exists():
                shutil.copymode(path, scratch)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_together(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Give the files these contents, or with None remove them: all or none, even if the process is killed.

    Nothing is replaced until everything is written, along with a journal from which `Reader` completes the rest.
    """
    changes = {name: (old, new) for name, new in files.items() if (old := _present(folder / name)) != new}
    journal = {
        name: [_digest(old), None if new is None else new.decode("latin-1")] for name, (old, new) in changes.items()
    }
    with ExitStack() as replacements:
        for name, (_, new) in changes.items():
            if new is not None:
                replacements.enter_context(replacing(folder / name)).write_bytes(new)
        if changes:
            write_text(folder / JOURNAL, json.dumps(journal))
    for name in [*(name for name, (_, new) in changes.items() if new is None), JOURNAL]:
        (folder / name).unlink(missing_ok=True)


class Reader:
    """A folder's files, as the last `write_together` meant to leave them. Reading changes nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            journal = json.loads(_present(folder / JOURNAL) or "{}")
            self._unfinished = {
                name: (digest, None if text is None else text.encode("latin-1"))
                for name, (digest, text) in journal.items()
            }
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise ParamlabError(f"{folder / JOURNAL} is damaged. Delete it.") from None
        with _reported(folder):
            self.names = sorted({*(each.name for each in folder.iterdir()), *self._unfinished})

    def read(self, name: str) -> bytes | None:
        """None if there is no such file. One that has changed since the journal was written is read as it is."""
        present = _present(self._folder / name)
        digest, meant = self._unfinished.get(name, (None, None))
        return meant if digest and digest == _digest(present) else present


def _present(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.lexists(path) else None


def _digest(data: bytes | None) -> str:
    return "absent" if data is None else sha256(data).hexdigest()


def refuse_occupied(folder: Path) -> None:
    with _reported(folder):
        if folder.is_file() or (folder.exists() and any(not each.name.startswith(".") for each in folder.iterdir())):
            raise ParamlabError(f"{folder} is there already and is not empty. Choose a new folder.")


def diff(name: str, old: str, new: str) -> str:
    before, after = ([f"{line}\n" for line in text.splitlines()] for text in (old, new))
    if len(before) > LONG_TEXT:
        before, after = _marked(before, after)
    return "".join(line[: line.index("\n") + 1] for line in unified_diff(before, after, name, name, n=2))


def _marked(*texts: list[str]) -> list[list[str]]:
    """The lines, each followed by its place, since difflib takes quadratic time over lines that repeat.

    A section starts at each line that both texts have just once. Only in one that is unchanged are the lines numbered.
    """
    starts = set.intersection(*({line for line, times in Counter(lines).items() if times == 1} for lines in texts))
    old, new = sections = [_sections(lines, starts) for lines in texts]
    places = {start: (place, old[start] == new[start]) for place, start in enumerate(old)}
    return [
        [f"{line}{places[start][0]} {places[start][1] and n}" for start in each for n, line in enumerate(each[start])]
        for each in sections
    ]


def _sections(lines: list[str], starts: set[str]) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {"": []}
    section = sections[""]
    for line in lines:
        if line in starts:
            section = sections[line] = []
        section.append(line)
    return sections
