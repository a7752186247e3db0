"""Whether the files that a save is about to write hold the suite that is being saved."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.schema.dialects.losses import losses, worded
from toolkit.schema.tool import Tool
from toolkit.suite.contents import Contents
from toolkit.suite.folder import Folder
from toolkit.suite.sample import Sample


def refuse_differences(suite: Contents, read: Contents, folder: Folder, *, aside: Collection[str], lossy: bool) -> None:
    """`aside` names the files that someone else has changed, which are not this save's to write."""
    differences = {
        "tools": _of_tools(suite, read, folder.tools_file.dialect, lossy),
        "samples": _of_samples(suite.samples, read.samples),
        "variants": (f"the variant {name!r} would change." for name in _unequal(*_mappings("variants", suite, read))),
        "suite": (f"the setting {name!r} would change." for name in _unequal(*_mappings("suite", suite, read))),
    }
    for role, found in differences.items():
        if role not in aside and (difference := next(found, None)):
            raise ParamlabError(f"{folder.place(role)}: {difference}")


def _of_tools(suite: Contents, read: Contents, dialect: str, lossy: bool) -> Iterator[str]:
    if (suite.prompt or "").strip() != (read.prompt or "").strip():
        yield f"{dialect} would not keep the prompt. Only a Latitude file holds one."
    found = {tool.name: tool for tool in read.tools}
    if not lossy and (lost := [loss for tool in suite.tools for loss in _losses(tool, found.get(tool.name), dialect)]):
        yield (
            f"its dialect cannot hold every edit. {' '.join(lost)} "
            'Save as plain JSON to keep them all. In Python that is dialect="plain"; lossy=True drops these.'
        )


def _losses(tool: Tool, read: Tool | None, dialect: str) -> list[str]:
    if not read:
        return [f"{tool.name}: {dialect} would hold no tool of this name."]
    if any(read.written() == form.written() for form in (tool, worded(tool))):
        return []
    kept = [f"{path}: {dialect} would still have this parameter." for path in read.paths if path not in tool.paths]
    return [*losses(replace(tool, extra={}), read, dialect), *kept]


def _of_samples(samples: Sequence[Sample], read: Sequence[Sample]) -> Iterator[str]:
    for ours, theirs in zip_longest(samples, read, fillvalue=Sample()):
        if ours != theirs and (keys := _unequal(_plain(ours), _plain(theirs))):
            yield f"sample {ours.id or theirs.id!r} would read back with another `{keys[0]}`."


def _plain(sample: Sample) -> Json:
    """As reading it would complete it, and less the spacing of its note, which a table does not keep."""
    data = Sample.of(sample.written()).written() if sample.id else {}
    return data | {"note": data.get("note", "").split()}


def _mappings(role: str, *suites: Contents) -> list[Json]:
    return [suite.mappings[role] for suite in suites]


def _unequal(ours: Json, theirs: Json) -> list[str]:
    return [key for key in ours | theirs if _as_json(ours.get(key)) != _as_json(theirs.get(key))]


def _as_json(value: Any) -> Any:
    """A tuple is a list in any file."""
    return json.loads(json.dumps(value))
