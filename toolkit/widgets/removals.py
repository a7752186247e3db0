"""What an edit took out of a suite, in words. It is worked out here, so that no button can forget to say it."""

from collections.abc import Collection, Iterator

from toolkit.suite import Suite
from toolkit.words import clipped, counted, listing


def removed(before: Suite, after: Suite) -> str:
    gone = list(_gone(before, after))
    return f"Removed {listing(gone, len(gone))}." if gone else ""


def _gone(before: Suite, after: Suite) -> Iterator[str]:
    tools: list[str] = []
    if before.tools is not after.tools:
        tools = _fewer(before.tools_by_name, after.tools_by_name)
        yield from _named("tool", tools)
        old, new = (_parameters(side, other, tools) for side, other in ((before, after), (after, before)))
        paths = _fewer(old, new)
        yield from _named("parameter", [path for path in paths if path.rpartition(".")[0].strip("[]") not in paths])
    if len(after.samples) < len(before.samples):
        kept = {sample.id for sample in after.samples}
        said = [f"“{clipped(each.last_words or each.id, 50)}”" for each in before.samples if each.id not in kept]
        yield from _named("sample", said)
    if before.variants is not after.variants:
        variants = _fewer(before.variants, after.variants)
        yield from _named("variant", variants)
        for name in before.variants.keys() & after.variants.keys():
            if paths := _fewer(before.variants[name].changes, after.variants[name].changes):
                yield f"{name}'s wording of {listing(paths)}"


def _parameters(suite: Suite, other: Suite, except_tools: Collection[str]) -> dict[str, None]:
    """Only of the tools that differ, since this runs on each keystroke."""
    same = set(map(id, other.tools))
    tools = (tool for tool in suite.tools if id(tool) not in same and tool.name not in except_tools)
    return {path: None for tool in tools for path in tool.paths if path != tool.name}


def _fewer(old: Collection[str], new: Collection[str]) -> list[str]:
    """A rename leaves as many as there were, and removes nothing."""
    return [name for name in old if name not in new] if len(new) < len(old) else []


def _named(noun: str, names: list[str]) -> Iterator[str]:
    if len(names) == 1:
        yield f"the {noun} {names[0]}"
    elif names:
        yield f"{counted(len(names), noun)} ({listing(names, 2)})"
