"""Copies of unsaved edits, which outlive the cell and the kernel. They lie beside the cache, and in no notebook."""

import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from threading import Lock
from uuid import uuid4

from toolkit.errors import located
from toolkit.files import Json, parse_json, read_bytes, write_text
from toolkit.files.disk import cache_folder
from toolkit.schema.tool import Tool
from toolkit.suite import Suite


class Copies:
    """Each Workbench writes a file of its own, so that new edits never replace ones that are still on offer."""

    def __init__(self, suite: Suite) -> None:
        self._name, self._lock = f"{uuid4().hex}.json", Lock()
        self._start, self._file, self.failure = suite, _home(suite) / self._name, ""
        self._kept: Suite | None = None
        self._saved_at_start = self._saved(suite)
        self._left = sorted(_home(suite).glob("*.json"), key=_written_at)

    @property
    def left(self) -> list[Path]:
        """By earlier Workbenches, the latest last. One that is still open takes its copy away when it saves."""
        return [file for file in self._left if file.exists()]

    def _saved(self, suite: Suite) -> Suite:
        return suite.folder.saved if suite.folder else self._start

    def keep(self, suite: Suite) -> None:
        saved = self._saved(suite)
        is_safe = suite is saved or (suite is self._start and saved is self._saved_at_start)
        try:
            with self._lock:
                if is_safe:
                    self._file.unlink(missing_ok=True)
                elif suite is not self._kept:
                    self._write(suite)
                self._kept, self.failure = None if is_safe else suite, ""
        except Exception as error:  # or the keeper would end unseen
            self.failure = f"Unsaved edits would not survive a restart, since no copy can be kept: {error}"

    def moved(self, suite: Suite) -> None:
        """After a save to a new folder."""
        with self._lock:
            self._file.unlink(missing_ok=True)
            self._start, self._file = suite, _home(suite) / self._name

    def _write(self, suite: Suite) -> None:
        saved = self._saved(suite)
        contents = suite.written() | {"tools": list(map(asdict, suite.tools))}
        copy = {"suite": contents, "origins": _origins_since(saved, suite), "base": saved.fingerprint}
        self._file.parent.parent.mkdir(parents=True, exist_ok=True, mode=0o700)  # conversations may be private
        write_text(self._file, json.dumps(copy))

    @property
    def left_at(self) -> str:
        return f"{datetime.fromtimestamp(_written_at(self.left[-1])):%d %B, %H:%M}".lstrip("0")

    def restored(self, present: Suite) -> tuple[Suite, bool]:
        """The latest edits that were left, and whether they were made to the files as those are now."""
        with located(self.left[-1]):
            copy: Json = parse_json(read_bytes(self.left[-1]).decode())
            tools = [Tool(**fields) for fields in copy["suite"]["tools"]]
            edited = Suite(**copy["suite"] | {"tools": tools, "check": False})
        saved = self._saved(present)
        origins = {path: saved.origins[then] for path, then in copy["origins"].items() if then in saved.origins}
        return present.replaced_by(edited, origins), copy["base"] == saved.fingerprint

    def forget(self) -> None:
        latest = self.left[-1]
        self._left.remove(latest)
        latest.unlink(missing_ok=True)


def _home(suite: Suite) -> Path:
    """A suite with no folder is known by its notebook's folder and its name."""
    place = suite.folder.path if suite.folder else Path.cwd() / f"({suite.name})"
    return cache_folder() / "unsaved" / sha256(ascii(str(place)).encode()).hexdigest()[:16]


def _written_at(file: Path) -> float:
    with suppress(OSError):
        return file.stat().st_mtime
    return 0


def _origins_since(saved: Suite, suite: Suite) -> dict[str, str]:
    """The path that each tool and parameter had at the last save, so that a rename is still saved as one."""
    at_save = {first: path for path, first in saved.origins.items()}
    added = {path for tool in saved.tools for path in tool.paths} - saved.origins.keys()
    unmoved = {path: path for tool in suite.tools for path in tool.paths if path in added}
    return unmoved | {path: at_save[first] for path, first in suite.origins.items() if first in at_save}
