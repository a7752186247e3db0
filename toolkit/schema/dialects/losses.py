"""What a dialect could not express, found by reading back what was written."""

from collections.abc import Iterator
from dataclasses import replace

from toolkit.errors import ParamlabError
from toolkit.files import Json, copied
from toolkit.schema.conditions import in_words, needed_when
from toolkit.schema.keywords import listed, parts
from toolkit.schema.strict import spell_out_conditions
from toolkit.schema.tool import Parameter, Tool

# These are compared through the parameters that they make up.
_STRUCTURE = ("properties", "required", "$defs", "definitions")


def worded(tool: Tool) -> Tool:
    """The tool with its conditions in its parameters' descriptions too."""
    root = copied(tool.parameters)
    spell_out_conditions(root)
    return replace(tool, parameters=root)


def losses(wanted: Tool, got: Tool, dialect: str) -> Iterator[str]:
    if got.name != wanted.name:
        yield f"{wanted.name}: {dialect} cannot hold the tool's name, so it is read as {got.name!r}."
    if got.description.strip() != wanted.description.strip():
        yield f"{wanted.name}: {dialect} drops the tool's description."
    if dropped := [key for key in wanted.extra if key not in got.extra]:
        yield f"{wanted.name}: {dialect} drops the tool's {_listing(dropped)}."
    if wanted.parameters != got.parameters:
        try:
            yield from (f"{path}: {dialect} {loss}." for path, loss in _compared(wanted, wanted.root, got, got.root))
        except ParamlabError as error:
            yield str(error)


def _compared(tool: Tool, wanted: Parameter, read: Tool, got: Parameter) -> Iterator[tuple[str, str]]:
    ours, theirs = _keywords(tool, wanted), _keywords(read, got)
    described = got.description.startswith(wanted.description.strip())
    if wanted.keys and not wanted.path.endswith("[]"):
        for condition in needed_when(tool, wanted):
            if in_words(condition) in got.description and in_words(condition) not in wanted.description:
                yield wanted.path, f"has no conditions, so the description says: {in_words(condition)[:-1]}"
        if wanted.required != got.required:
            yield wanted.path, f"cannot mark it as {'required' if wanted.required else 'optional'}"
    changed = [key for key in ours if ours[key] != theirs.get(key, ...) and not (key == "description" and described)]
    if "type" in changed and "type" in theirs:
        changed.remove("type")
        yield wanted.path, f"changes the type from {_listing(ours['type'])} to {_listing(theirs['type'])}"
    if changed := [key for key in changed if not (key == "items" and got.item)]:
        yield wanted.path, f"drops {_listing(changed)}"
    if wanted.item and got.item:
        yield from _compared(tool, wanted.item, read, got.item)
        return
    for name, child in wanted.children.items():
        if name in got.children:
            yield from _compared(tool, child, read, got.children[name])
        else:
            yield child.path, "drops this parameter"


def _keywords(tool: Tool, parameter: Parameter) -> Json:
    keywords = {key: value for key, value in parameter.schema.items() if key not in _STRUCTURE}
    schemas = list(parts(tool.parameters, parameter.raw))
    if "type" in keywords:
        nullable = any({"type": "null"} in listed(schema, "anyOf") + listed(schema, "oneOf") for schema in schemas)
        names = (listed(keywords, "type") or [keywords["type"]]) + ["null"] * nullable
        keywords["type"] = sorted(set(map(str, names)))
    if listed(keywords, "enum"):  # whether it may be null is for the type to say
        keywords["enum"] = [value for value in keywords["enum"] if value is not None]
    if undeclared := [n for schema in schemas for n in listed(schema, "required") if str(n) not in parameter.children]:
        keywords["required"] = undeclared
    return keywords


def _listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
