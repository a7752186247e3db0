"""Tools from where they live: a file, Python code or an MCP server.

Only what a user names in a call comes here. No file of a suite does, so opening one never runs code.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, read_bytes
from toolkit.files.parse import uncollected
from toolkit.schema.dialects import Source, read_tools
from toolkit.schema.dialects.choosing import SOME_OF_A_FILE, chosen, too_many
from toolkit.schema.dialects.python_file import PYTHON_FILE, file_listing
from toolkit.schema.dialects.source import document_of, listing_of
from toolkit.suite.importing import LOG_SUFFIXES, common_prompt, reading_of, unread_notice, without_prompt
from toolkit.suite.sample import Sample
from toolkit.suite.samples_file import Unread, in_order
from toolkit.words import first_lines, listing

if TYPE_CHECKING:
    from toolkit.suite.suite import Suite

FOLLOWS = "system_from_source"  # the setting that says the system prompt is the source's, and changes with it
_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


class SourceWarning(UserWarning):
    """Something in a source or a suite that is not carried over."""


class Found(NamedTuple):
    file: Source
    system: str | None = None  # empty where it could have had a system prompt, and None where it has no say
    samples: Sequence[Sample] = ()  # for a new suite
    unread: Sequence[Unread] = ()  # a log's lines

    @property
    def settings(self) -> Json:
        return {"system": self.system, FOLLOWS: True} if self.system else {}


def read_source(source: Any) -> Found:
    """A file's path, "FILE.py[:NAME]", an `McpServer`, a framework's object, a tool or a list of tools."""
    if not isinstance(source, str | PathLike):
        listed = listing_of(source)
    elif python := PYTHON_FILE.fullmatch(fspath(source)):
        listed = file_listing(Path(python[1]).expanduser(), python[2] or "")
    elif fspath(source).startswith(("http://", "https://")):
        raise ParamlabError("a URL is no file. Download it, or read it as an MCP server (--mcp, `McpServer`).")
    elif some := SOME_OF_A_FILE.fullmatch(fspath(source)):
        found = _in_file(Path(some[1]).expanduser())
        if found.samples or found.file.prompt:
            raise ParamlabError(f"{some[1]} holds more than tools, so it can only be taken whole.")
        listed = listing_of(chosen(found.file.tools, some[2]))
    else:
        found = _in_file(Path(source).expanduser())
        _warn(*too_many(found.file.tools, fspath(source)))
        return found
    _warn(*listed.unread)
    return Found(document_of(listed), listed.system)


def _in_file(path: Path) -> Found:
    may_be_log = path.suffix.lower() in (*LOG_SUFFIXES, ".csv") and path.is_file()
    found = (may_be_log and in_log(str(path), read_bytes(path))) or Found(read_tools(path))
    if found.unread:
        _warn(unread_notice(found.unread))
    return found


@uncollected()
def in_log(name: str, data: bytes) -> Found | None:
    """None if the file is no log."""
    try:
        reading = reading_of({name: data}, ())
    except ParamlabError:
        return None
    if not (tools := reading.log.tools()):
        if reading.has_log and (not name.lower().endswith(".json") or reading.samples(())[0]):
            raise ParamlabError(f"{name}: this log holds no tools. Make the suite from them, and `paramlab add` it.")
        return None
    file = document_of(listing_of([{"type": "function", "function": each} for each in tools]))
    found, unread = reading.samples(file.tools)
    system = common_prompt([sample for _, sample in found])
    return Found(file, system or None, [without_prompt(sample, system) for _, sample in found], in_order(unread))


def refreshed(suite: "Suite", found: Found, *, check: bool) -> "Suite":
    """The suite with the source's tools. With `check`, a label or variant that no longer fits is refused."""
    new = suite.with_tools(found.file.tools)._with(prompt=found.file.prompt or suite.prompt)
    gone = suite.wordings.keys() - new.wordings.keys()
    stale = [
        f"variant {name!r} edits {listing(lost)}, which the source no longer has."
        for name, variant in suite.variants.items()
        if (lost := [path for path in variant.edits if path in gone])
    ]
    if check and (faults := [*stale, *new.faults]):
        way_out = "Mend these, or the source. `suite.with_source(source, check=False)` lets them in, to mend in Python."
        raise ParamlabError(f"the suite does not fit the source's tools:\n{first_lines(faults)}\n{way_out}")
    _warn(*(f"The {each} That edit is dropped." for each in stale), *_dropped(suite, gone))
    return _with_system(new, found.system)


def _dropped(suite: "Suite", gone: set[str]) -> Iterator[str]:
    named = {key: list(suite.settings.get(key, ())) for key in ("presence_only", "results")}
    named["results"] += [name for sample in suite.samples for name in sample.results]
    named["offer"] = [name for sample in suite.samples for name in sample.offer]
    for key, paths in named.items():
        if lost := sorted(gone.intersection(paths)):
            yield f"The source no longer has {listing(lost)}, so `{key}` goes without."


def _with_system(suite: "Suite", system: str | None) -> "Suite":
    own = suite.settings.get("system", "")
    if system is None or system == own:
        return suite
    if not suite.settings.get(FOLLOWS, not own):
        if system and FOLLOWS not in suite.settings:
            _warn(f"The suite's system prompt is sent, not the source's. `{FOLLOWS}` in suite.yaml says which to send.")
        return suite
    _warn(f"The source's system prompt is not the suite's, and takes its place. `{FOLLOWS}: false` keeps the suite's.")
    return suite.with_settings(system=system or None, **{FOLLOWS: True})


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """This thread's go to a list instead. `warnings.catch_warnings` would take those of every thread."""
    sentences: list[str] = []
    token = _collected.set(sentences)
    try:
        yield sentences
    finally:
        _collected.reset(token)


def _warn(*sentences: str) -> None:
    for sentence in sentences:
        if (collected := _collected.get()) is None:
            warnings.warn(sentence, SourceWarning, stacklevel=4)
        else:
            collected.append(sentence)
