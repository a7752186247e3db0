"""YAML that holds only what JSON can."""

import re
from typing import Any

import yaml

from toolkit.errors import ParamlabError
from toolkit.files.json_text import MAX_DEPTH, too_deep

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
_SLIPS = {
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
    def ignore_aliases(self, data: Any) -> bool:
        return True


for _tag, _pattern in _RESOLVERS:  # quote what either YAML version would misread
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
    return next((f" {advice}" for slip, advice in _SLIPS.items() if re.search(slip, near, re.MULTILINE)), "")


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
