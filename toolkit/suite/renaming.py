"""Carrying an edit of the tools into the rest of a suite."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from toolkit.errors import located
from toolkit.files import Json
from toolkit.messages import Call, calls_of
from toolkit.preview import search, trigger
from toolkit.schema.offer import Offer
from toolkit.schema.tool import Parameter, Tool, candidates
from toolkit.schema.variant import EVERY_TOOL, SYSTEM, Variant, in_every_tool, matches
from toolkit.suite.sample import Sample

if TYPE_CHECKING:
    from toolkit.suite.suite import Suite

Paths = Mapping[str, str]  # the new path of each tool and parameter that remains, by its old path


def after_edit(suite: "Suite", offer: Offer) -> Json:
    """The parts of a suite that change when an offer's tools become the baseline."""
    # A new type, or new `properties`, can take parameters away too.
    keeps_paths = all(old.paths.keys() <= new.paths.keys() for old, new in zip(suite.tools, offer.edited, strict=True))
    if keeps_paths and not any(edit.keys() & {"rename", "remove", "values"} for edit in offer.variant.edits.values()):
        variants = {name: Variant.spread(name, each.stated, offer.edited) for name, each in suite.variants.items()}
        return {"tools": offer.edited, "variants": variants}  # a `*.name` reaches a new parameter too
    remaining = {
        path: new
        for tool in suite.tools
        for path, parameter in tool.paths.items()
        if (new := offer.counterpart(tool, parameter))
    }
    paths = {path: new.path for path, new in remaining.items()}
    changes = _after_move(suite, offer.edited, paths)
    names = {path: new.name for path, new in remaining.items()}
    for key, renamed in (("trigger", trigger.renamed), ("search", search.renamed)):
        if key in suite.settings:
            with located(key):
                changes["settings"][key] = renamed(suite.settings[key], suite.tools, names)
    spared = _spared(suite.tools, offer.variant)
    samples = tuple(each if _is_spared(each, spared) else _sample(each, suite, offer, paths) for each in suite.samples)
    return {"tools": offer.edited, "samples": samples, **changes}


def after_replacement(suite: "Suite", tools: Sequence[Tool]) -> Json:
    """The parts of a suite that change when these tools take the place of its own. Equal paths are the same thing."""
    paths = {path: path for tool in tools for path in tool.paths}
    changes = _after_move(suite, tools, paths)
    if gone := suite.tools_by_name.keys() - paths.keys():
        changes["samples"] = tuple(_with_results_moved(_not_offering(each, gone), paths) for each in suite.samples)
    settings, only = changes["settings"], suite.tools[0].name if len(suite.tools) == 1 else None
    if only in paths and len(tools) > 1:  # the settings of a lone tool need not name it
        if "trigger" in settings and trigger.stands_alone(settings["trigger"], suite.tools):
            settings["trigger"] = {only: settings["trigger"]}
        if isinstance(settings.get("search"), dict):
            settings["search"] = settings["search"] | {"tool": only}
    return changes


def renames_between(suite: "Suite", other: "Suite") -> dict[str, Json]:
    """The edits that give one suite the names of another, where both are edits of the same."""
    names = {path: parameter.name for tool in other.tools for path, parameter in tool.paths.items()}
    by_first_path = names | {first: names[path] for path, first in other.first_paths.items() if path in names}
    return {
        path: {"rename": name}
        for tool in suite.tools
        for path, parameter in tool.paths.items()
        if (name := by_first_path.get(suite.first_paths.get(path, path), parameter.name)) != parameter.name
    }


def _not_offering(sample: Sample, gone: set[str]) -> Sample:
    """An `offer` of only such tools stays, as a fault to mend, since an empty one would send every tool."""
    rest = tuple(name for name in sample.offer if name not in gone)
    return replace(sample, offer=rest) if rest and rest != sample.offer else sample


def _with_results_moved(sample: Sample, paths: Paths) -> Sample:
    return replace(sample, results=_moved(sample.results, paths)) if sample.results else sample


def _moved(results: Json, paths: Paths) -> Json:
    return {paths[tool]: result for tool, result in results.items() if tool in paths}


def _after_move(suite: "Suite", tools: Sequence[Tool], paths: Paths) -> Json:
    """The parts of a suite that hold paths."""
    settings = dict(suite.settings)
    if "presence_only" in settings:
        settings["presence_only"] = [paths[path] for path in settings["presence_only"] if path in paths]
    if "results" in settings:
        settings["results"] = _moved(settings["results"], paths)
    return {
        "variants": {name: _variant(variant, suite.tools, tools, paths) for name, variant in suite.variants.items()},
        "settings": settings,
        "origins": {paths[path]: origin for path, origin in suite.origins.items() if path in paths},
        "first_paths": {new: first for old, new in paths.items() if (first := suite.first_paths.get(old, old)) != new},
    }


def _spared(tools: Sequence[Tool], variant: Variant) -> dict[str, set[str]]:
    """For each tool that is not itself edited, the arguments with no edit in them."""

    def is_unedited(parameter: Parameter) -> bool:
        return not any(each.path in variant.edits for each in parameter.walk())

    return {
        tool.name: {name for name, child in tool.root.children.items() if is_unedited(child)}
        for tool in tools
        if tool.name not in variant.edits
    }


def _is_spared(sample: Sample, spared: Mapping[str, set[str]]) -> bool:
    """Whether it plainly mentions nothing that is edited, as most do. To rebuild them all would slow a click."""
    if sample.ask or any(map(calls_of, sample.messages)) or not spared.keys() >= {*sample.offer, *sample.results}:
        return False
    calls = (*(sample.expect or ()), *(sample.proposed or ()))
    return all(call.tool in spared and call.arguments.keys() <= spared[call.tool] for call in calls)


def _sample(sample: Sample, suite: "Suite", offer: Offer, paths: Paths) -> Sample:
    def calls(old: tuple[Call, ...] | None) -> tuple[Call, ...] | None:
        return old and tuple(map(offer.translate_call, old))

    def asked(path: str) -> str | None:
        """A short path stays as it is for as long as it names the same parameter."""
        old, now = ([found.path for _, found in candidates(tools, path)] for tools in (suite.tools, offer.edited))
        new = paths.get(old[0]) if old else None
        return path if now == [new] else new

    return replace(
        sample,
        messages=offer.translate_history(sample.messages, for_wire=False),
        expect=calls(sample.expect),
        proposed=calls(sample.proposed),
        ask=tuple(filter(None, map(asked, sample.ask))),
        offer=tuple(paths.get(name, name) for name in sample.offer),
        results={paths.get(name, name): result for name, result in sample.results.items()},
    )


def _variant(variant: Variant, old: Sequence[Tool], tools: Sequence[Tool], paths: Paths) -> Variant:
    """The variant that edits the same parameters, under their new paths."""
    stated: dict[str, Json] = {}
    for path, edit in variant.stated.items():
        above, _, name = path.rpartition(".")
        parent = above.removesuffix("[]")
        if path == SYSTEM:
            stated[path] = edit
        elif path.startswith(EVERY_TOOL):
            stated |= _shared(variant, path, old, paths, taken=set(stated))
        elif path in paths:
            stated[paths[path]] = _edit(path, edit, paths)
        elif parent in paths and not any(path in tool.paths for tool in old):  # a parameter that the variant adds
            stated[f"{paths[parent]}{above.removeprefix(parent)}.{name}"] = _edit(path, edit, paths)
    # A parameter that only now has the name of a `*.name` is kept from it by an empty edit.
    reached = Variant.spread(variant.name, stated, tools).edits
    unedited = (paths.get(path, "") for tool in old for path in tool.paths if path not in variant.edits)
    spared: dict[str, Json] = {path: {} for path in unedited if path in reached}
    return Variant.spread(variant.name, stated | spared, tools)


def _shared(variant: Variant, key: str, old: Sequence[Tool], paths: Paths, taken: set[str]) -> dict[str, Json]:
    """A `*.name` follows most of its parameters. Any that goes another way keeps the edit under its full path."""
    reached = matches(old, key)
    keys = {path: in_every_tool(paths[path], paths[tool.name]) for path, tool in reached.items() if path in paths}
    edits = {path: _edit(path, variant.stated[key], paths) for path in keys}
    votes = Counter(keys.values())
    free = [path for path in keys if keys[path] not in taken]
    leader = max(free, key=lambda path: (votes[keys[path]], keys[path] == key), default=None)
    shared = {keys[leader]: edits[leader]} if leader else {}
    apart = (path for path in keys if shared.get(keys[path]) != edits[path] and path not in variant.stated)
    return shared | {paths[path]: edits[path] for path in apart}


def _edit(path: str, edit: Json, paths: Paths) -> Json:
    """The edit of a path, with today's names for the siblings that it mentions."""
    if not (siblings := edit.get("needed_when")):
        return edit
    above = path.rpartition(".")[0]
    renamed = {paths.get(f"{above}.{key}", key).rpartition(".")[2]: value for key, value in siblings.items()}
    return edit | {"needed_when": renamed}
