"""JSON and YAML as people type them, within the documented limits."""

import gc
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

import yaml

from toolkit.errors import ParamlabError

Json = dict[str, Any]

MAX_DEPTH = 100


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


_STRING = r'("[^"\\\n]*(?:\\.[^"\\\n]*)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*(?:[]}]|\Z))")


def plain_json(text: str) -> str:
    """The text with its comments and trailing commas blanked, so that every position stays the same."""
    with suppress(ValueError, RecursionError):  # most texts have neither, and this is the quickest way to know
        json.loads(text, object_pairs_hook=bool)
        return text
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return text


def opening(text: str) -> str:
    """The first character that is not space or a JSON comment."""
    return re.sub(r"(?s)\A(?:\s|//[^\n]*|/\*.*?(?:\*/|\Z))*+", "", text, count=1)[:1]


def _unique(pairs: list[tuple[Any, Any]]) -> Json:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ParamlabError(f"the key {key!r} is given twice in one object. Keep one.")
    return mapping


def _not_a_number(name: str) -> NoReturn:
    raise ParamlabError(f"{name} is not a JSON value.")


JSON = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_not_a_number)
_JSON_SLIPS = {
    "+": 'JSON cannot join text with "+". Write it as one string',
    "`": "remove the lines that start with ```",
}


def parse_json(text: str, first_line: int = 1) -> Any:
    """Parse JSON as people type it, with comments and trailing commas."""
    try:
        try:
            value = JSON.decode(text)  # most text needs no blanking, which takes longer than the parsing
        except json.JSONDecodeError:
            value = JSON.decode(plain_json(text))
    except json.JSONDecodeError as error:
        cause = _JSON_SLIPS.get(error.doc[error.pos : error.pos + 1], error.msg)
        line = error.lineno + first_line - 1
        raise ParamlabError(f"line {line}: not valid JSON at column {error.colno}: {cause}.") from None
    except (ValueError, ParamlabError) as error:  # these carry no position, but a text of one line needs none
        place = "" if "\n" in text.strip() else f"line {first_line}: "
        raise ParamlabError(f"{place}{error}") from None
    except RecursionError:
        raise too_deep() from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    return value


def parse_sent(text: str) -> Any:
    """JSON that a model sent, as a handler would parse it: with no comment, and no number that a file cannot hold."""
    try:
        value = json.loads(text, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        raise ParamlabError("not valid JSON.") from None
    _check_depth(value)
    return value


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not isinstance(value, dict | list) or not (level := [c for c in children if isinstance(c, dict | list)]):
            return
    raise too_deep()


def too_deep() -> ParamlabError:
    return ParamlabError(f"the data is nested deeper than the limit of {MAX_DEPTH} levels.")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def copied(value: Any) -> Any:
    """Unlike `deepcopy`, this parts the places that a YAML alias made one object."""
    if isinstance(value, dict):
        return {key: copied(each) for key, each in value.items()}
    return [copied(each) for each in value] if isinstance(value, list) else value


def as_json(value: Any) -> Any:
    """A value from Python as a file would hold it: a tuple is a list, and every key is text."""
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else to_json(as_json(key)): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ParamlabError("no JSON or YAML file can hold this value:", quoting=f"{value!r} ({type(value).__name__}).")


MAX_ALIAS_NODES = 1_000_000

# YAML 1.2, except that 00123 is text too: it is nearly always a code.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?",
    "merge": r"<<",
}
_RESOLVERS = [(f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z")) for tag, pattern in _SCALARS.items()]
_YAML_SLIPS = {
    r"^\s*\*\.": 'Put a path that starts with a star in quotes, as in "*.name".',
    r"^\s*```": "Remove the lines that start with ```.",
    r"^ *\t": "Indent with spaces, not tabs.",
    r"(^ *|:)\xa0": "It has a no-break space, as text from a web page does. Type a plain one.",
    r": [^'\"{\[\n]*: ": "Put text that holds ': ' in quotes.",
}


class YamlLoader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {None: _RESOLVERS}  # noqa: RUF012
    yaml_constructors = {  # noqa: RUF012
        tag: build
        for tag, build in yaml.CSafeLoader.yaml_constructors.items()
        if tag is None or tag.rpartition(":")[2] in {*_SCALARS, "str", "seq", "map"}
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise ParamlabError(f"line {key.start_mark.line + 1}: the key {key.value!r} is given twice.")
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"  # as in JSON, every key is text
        return super().construct_mapping(node, deep)


class _Dumper(yaml.CSafeDumper):
    """It quotes what either version of YAML would misread."""


for _tag, _pattern in _RESOLVERS:
    _Dumper.add_implicit_resolver(_tag, _pattern, None)


def _check_yaml_size(text: str) -> None:
    """Measure the document from its events, before anything is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    total = expanded = 0
    for event in yaml.parse(text, YamlLoader):
        total += 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
            sizes[event.anchor] = MAX_ALIAS_NODES + 1  # an alias inside its own anchor never ends
            if len(open_nodes) > MAX_DEPTH:
                raise too_deep()
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            total += sizes[event.anchor] - 1
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
            expanded += sizes.get(event.anchor, 0)
            if expanded > MAX_ALIAS_NODES:
                raise ParamlabError(f"its YAML aliases expand past the limit of {MAX_ALIAS_NODES:,} values.")


@contextmanager
def uncollected() -> Iterator[None]:
    """Looking for cycles among a large file's nodes, which have none, takes longer than making them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@uncollected()
def parse_yaml(text: str, loader: type[YamlLoader] = YamlLoader) -> Any:
    try:
        _check_yaml_size(text)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ParamlabError(f"line {line}: not valid YAML: {error.problem}.{_advice(text, line)}") from None
    except (yaml.YAMLError, ValueError, KeyError) as error:
        raise ParamlabError(f"not valid YAML: {str(error).splitlines()[0]}.") from None


def _advice(text: str, line: int) -> str:
    near = "\n".join(text.split("\n")[max(0, line - 2) : line])  # a slip is often noticed a line late
    return next((f" {advice}" for slip, advice in _YAML_SLIPS.items() if re.search(slip, near, re.MULTILINE)), "")


def to_yaml(value: Any) -> str:
    plain = json.loads(json.dumps(value))  # no subclass, and nothing shared that would become an alias
    try:
        return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    except UnicodeEncodeError as error:
        raise ParamlabError(f"YAML cannot hold {error.object[error.start]!a}, which is half of a character.") from None


def same(first: Any, second: Any) -> bool:
    """Equality in which the order of keys counts, and `true` is not 1."""
    return first == second and json.dumps(first) == json.dumps(second)
