"""Reading tools from where they are written: a file, a text or a Python object."""

import inspect
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol, get_type_hints

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, decode, read_bytes, to_json
from toolkit.files.parse import opening
from toolkit.schema.dialects import ago
from toolkit.schema.dialects.catalog import NAMED, dialect_for
from toolkit.schema.dialects.document import FRONT_MATTER, Document
from toolkit.schema.dialects.frameworks import framework_listing, is_injected
from toolkit.schema.dialects.listing import Listing
from toolkit.schema.dialects.openapi import read_openapi
from toolkit.schema.keywords import declared, subschemas
from toolkit.schema.tool import Tool


class Source(Protocol):
    text: str  # it may hold bearer tokens
    name: str  # of a tool to which the text gives none
    dialect: str
    tools: tuple[Tool, ...]
    prompt: str | None  # the body of a Latitude file

    @property
    def indescribable(self) -> list[str]:
        """The paths whose description has no place here."""

    def edited(self, tools: Sequence[Tool]) -> str:
        """The text, changed as little as possible to hold these tools. A name that has changed is `Renamed`."""

    def shown(self) -> str:
        """The text, line for line, less anything that may be secret."""


def read_tools(path: Path) -> Source:
    data = read_bytes(path)
    with located(path):
        return parse_tools(decode(data), path.absolute().parent.name if path.stem == "tools" else path.stem)


def parse_tools(text: str, name: str = "tool") -> Source:
    """The tools in a text, whose dialect is recognised from its content."""
    text = text.removeprefix("\ufeff")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    is_data = FRONT_MATTER.match(text) or opening(text) in ("{", "[")
    if api := read_openapi(text, name):
        return api
    source = ago.AgoText(text, name) if not is_data and ago.recognises(text) else Document(text, name)
    [(commonest, times)] = Counter(tool.name for tool in source.tools).most_common(1)
    if times > 1:
        raise ParamlabError(f"{times} tools are named {commonest!r}. Give each its own name.")
    return source


def listing_of(source: Any) -> Listing:
    """What a server, an agent, a tool or a list of any of those would send."""
    if (listed := framework_listing(source)) is not None:
        return listed
    if isinstance(source, dict):
        return Listing(list(map(_entry, _from_dict(source))))
    if not isinstance(source, Iterable) or isinstance(source, str | type):
        return Listing([_entry(tool_from(source))])
    parts = list(map(listing_of, source))
    systems = [part.system for part in parts if part.system is not None]
    return Listing(
        [entry for part in parts for entry in part.entries],
        "\n\n".join(filter(None, systems)) if systems else None,
        [sentence for part in parts for sentence in part.unread],
    )


def document_of(listed: Listing) -> Source:
    if not listed.entries:
        raise ParamlabError("the source has no tools.")
    return _parsed(list(listed.entries))


def _entry(tool: Tool) -> Json:
    return NAMED[dialect_for([tool])].write(tool)


def tool_from(source: Any) -> Tool:
    """A tool from a dict in any dialect, a framework's tool, a typed function or a pydantic model."""
    if isinstance(source, Tool):
        return source
    if isinstance(source, dict):
        return _only(_from_dict(source))
    if (listed := framework_listing(source)) is not None:
        return _only(document_of(listed).tools)
    if not callable(source) or not hasattr(source, "__name__"):
        kinds = "a dict, a function or a pydantic model"
        raise ParamlabError(f"a tool is a framework's tool object, {kinds}, not {type(source).__name__}.")

    import docstring_parser
    from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter

    try:
        schema = TypeAdapter(source if inspect.isclass(source) else _arguments_model(source)).json_schema()
    except (PydanticUserError, PydanticUndefinedAnnotation, NameError, ValueError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise ParamlabError(f"{source.__name__}: its types have no JSON Schema: {cause}.") from None
    for inner in subschemas(schema):  # pydantic repeats every name as a title
        inner.pop("title", None)
    schema.pop("description", None)
    docstring = docstring_parser.parse(inspect.cleandoc(source.__doc__ or ""))
    for parameter in docstring.params:
        if parameter.description and parameter.arg_name in declared(schema):
            schema["properties"][parameter.arg_name].setdefault("description", parameter.description)
    description = (docstring.description or "").strip()
    if docstring.returns and docstring.returns.description:
        description = f"{description}\n\nReturns: {docstring.returns.description}".lstrip()
    return Tool(source.__name__, description, schema)


def _from_dict(source: Json) -> tuple[Tool, ...]:
    return _parsed([source] if list(source) == ["name"] else source).tools


def _parsed(value: Any) -> Source:
    try:
        return parse_tools(to_json(value))
    except (TypeError, ValueError) as error:
        raise ParamlabError(f"a tool must be plain JSON: {error}.") from None
    except ParamlabError as error:
        raise ParamlabError(str(error).removeprefix("line 1: ")) from None


def _only(tools: Sequence[Tool]) -> Tool:
    if len(tools) > 1:
        way_out = "Pass them one by one, or use `Suite.from_source`."
        raise ParamlabError(f"expected one tool, and this holds {len(tools)}. {way_out}")
    return tools[0]


def _arguments_model(function: Any) -> Any:
    from pydantic import Field, create_model
    from pydantic.fields import FieldInfo

    hints = get_type_hints(function, include_extras=True)
    fields: Json = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in ("self", "cls") or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if is_injected(hint := hints.get(name, Any)):
            continue
        default = ... if parameter.default is parameter.empty else parameter.default
        if isinstance(default, FieldInfo):
            hint, default = Annotated[hint, default], default.default
        # An alias lets a parameter have a name that pydantic reserves, such as `schema`.
        fields[f"field{len(fields)}"] = (hint, Field(default, alias=name))
    return create_model(function.__name__, **fields)
