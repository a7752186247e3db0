"""A parameterized search: what each parameter does, and what a call finds."""

import re
from collections.abc import Callable, Mapping, Sequence
from textwrap import shorten
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import Json, to_json
from toolkit.preview.documents import Document, Library
from toolkit.preview.filters import OPERATORS
from toolkit.schema.tool import Parameter, Tool, candidates, find

SNIPPET_LENGTH = 200


class Option(NamedTuple):
    default: Any
    wanted: str
    accepts: Callable[[Any], bool]


# The suite sets these, and a parameter of the same name sets one for its call.
_OPTIONS = {
    "max_results": Option(10, "a whole number, from 1", lambda value: type(value) is int and value > 0),
    "score_threshold": Option(0, "a number from 0 to 1", lambda value: type(value) in (int, float) and 0 <= value <= 1),
    "include_metadata": Option(True, "true or false", lambda value: isinstance(value, bool)),
}
_ROLES = ("query", "sources", *_OPTIONS)
_KEYS = ("documents", "tool", "filters", "sources", *_OPTIONS)


class Rule(NamedTuple):
    field: str  # a document's field, or one of the roles
    operator: str = ""
    if_present: bool = False  # a field that no document has is ignored, not refused

    @classmethod
    def of(cls, written: Any, name: str) -> "Rule":
        if isinstance(written, dict):
            refuse_unknown(written, [*cls._fields, "op"])
            field, operator = str(written.get("field", name)), str(written.get("operator", written.get("op", "")))
        elif not isinstance(written, str):
            raise ParamlabError("give a field and an operator, as in `last_updated >=`.")
        elif written.strip() in OPERATORS:
            field, operator = name, written.strip()
        else:
            field, operator, *_ = [*re.split(r"\s+|(?=[<>=!])", written.strip(), maxsplit=1), ""]
        operator = "=" if operator == "==" else operator
        refuse_unknown([operator] if operator else [], OPERATORS, "operator")
        return cls(field, operator, isinstance(written, dict) and bool(written.get("if_present")))


def read_rules(setting: Any, tools: Sequence[Tool]) -> tuple[Tool, dict[Parameter, Rule]]:
    """The tool that searches, and the rules written for its parameters, under `filters` or beside it."""
    if not isinstance(setting, dict) or not isinstance(setting.get("filters", {}), dict):
        raise ParamlabError("give `documents`, a file's name, and `filters`, as in `{since: last_updated >=}`.")
    if "tool" in setting:
        refuse_unknown([setting["tool"]], [tool.name for tool in tools], "tool")
        tools = [tool for tool in tools if tool.name == setting["tool"]]
    beside = {key: rule for key, rule in setting.items() if key not in _KEYS or _is_rule(key, rule)}
    if isinstance(query := beside.get("query"), str) and candidates(tools, query):  # `query: q` names the parameter
        beside = {key: rule for key, rule in beside.items() if key != "query"} | {query: "query"}
    names = [name for tool in tools for name in tool.root.children]
    refuse_unknown((key for key in beside if not candidates(tools, key)), [*_KEYS, *names])
    rules, owners = {}, {}
    for path, written in (beside | setting.get("filters", {})).items():
        tool, parameter = find(tools, path)
        with located(path):
            if parameter not in _usable(tool):
                raise ParamlabError("a filter takes one value or a list of values. Name a parameter that holds them.")
            rules[parameter], owners[tool.name] = Rule.of(written, parameter.name), tool
    if len(searching := list(owners.values()) or tools) != 1:
        raise ParamlabError("say which one tool searches, as in `tool: NAME`.")
    return searching[0], rules


def _is_rule(key: str, value: Any) -> bool:
    return key == "sources" and isinstance(value, str | dict)


def _usable(tool: Tool) -> list[Parameter]:
    return [leaf for leaf in tool.root.leaves if "[]" not in leaf.path]


def renamed(setting: Json, tools: Sequence[Tool], renames: Mapping[str, str]) -> Json:
    tool, rules = read_rules(setting, tools)
    new_names = {p.keys: renames.get(path, p.name) for path, p in tool.paths.items()}
    filters: Json = {}
    for leaf in _usable(tool):
        path = ".".join(new_names[leaf.keys[:depth]] for depth in range(1, len(leaf.keys) + 1))
        if leaf in rules:
            rule = rules[leaf]
            filters[path] = rule._asdict() if rule.if_present else f"{rule.field} {rule.operator}".strip()
        elif leaf.path in renames:  # it did its job by its old name
            filters[path] = {"field": leaf.name, "if_present": True}
    kept = {key: value for key, value in setting.items() if key in _KEYS and not _is_rule(key, value)}
    return kept | {"tool": new_names[()], "filters": filters}


class Search:
    def __init__(self, setting: Any, tools: Sequence[Tool], documents: Sequence[Any]) -> None:
        self.tool, written = read_rules(setting, tools)
        self.library = Library(documents)
        self.sources = setting["sources"] if isinstance(setting.get("sources"), list) else []
        known = [name for document in self.library.documents for name in document.source.values()]
        refuse_unknown(map(str, self.sources), dict.fromkeys(map(str, known)), "source")
        self.options = {name: setting.get(name, option.default) for name, option in _OPTIONS.items()}
        for name, option in _OPTIONS.items():
            if not option.accepts(self.options[name]):
                raise ParamlabError(f"`{name}` takes {option.wanted}.")
        self.rules: dict[Parameter, Rule] = {}
        fields = [*self.library.fields, *_ROLES]
        for leaf in _usable(self.tool):
            rule = written.get(leaf, Rule(leaf.name, if_present=True))
            if rule.field in fields or not rule.if_present:
                with located(leaf.path):
                    refuse_unknown([rule.field], fields, "document field")
                self.rules[leaf] = rule._replace(field="source") if rule.field == "sources" else rule

    def found(self, arguments: Json) -> frozenset[str]:
        query, filters, options = self._read(arguments)
        return frozenset(document.id for document, _ in self._hits(query, filters, options)[: options["max_results"]])

    def response(self, arguments: Json) -> Json:
        query, filters, options = self._read(arguments)
        hits = self._hits(query, filters, options)
        return {
            "results": [_result(*hit, options["include_metadata"]) for hit in hits[: options["max_results"]]],
            "total_count": len(hits),
            "query": query,
            "filters_applied": {".".join(parameter.keys): value for parameter, value in filters.items()},
        }

    def _read(self, arguments: Json) -> tuple[str, dict[Parameter, Any], Json]:
        query, filters, options = [], {}, dict(self.options)
        for parameter, rule in self.rules.items():
            value: Any = arguments
            for key in parameter.keys:
                value = value.get(key) if isinstance(value, dict) else None
            if value in (None, "", []):
                continue
            if rule.field == "query":
                query.append(value if isinstance(value, str) else to_json(value))
            elif rule.field not in _OPTIONS:
                filters[parameter] = value
            elif _OPTIONS[rule.field].accepts(
                value := int(value) if type(value) is float and value % 1 == 0 else value
            ):
                options[rule.field] = value
        return " ".join(query), filters, options

    def _hits(self, query: str, filters: dict[Parameter, Any], options: Json) -> list[tuple[Document, float]]:
        tests = [(OPERATORS["in"], "source", self.sources)] if self.sources else []
        for parameter, value in filters.items():
            rule = self.rules[parameter]
            tests.append((OPERATORS[rule.operator or ("in" if parameter.type == "array" else "=")], rule.field, value))
        return [
            (document, score)
            for document, score in self.library.ranked(query)
            if score >= options["score_threshold"]
            and all(passes(document.fields().get(field), value) for passes, field, value in tests)
        ]


def _result(document: Document, score: float, with_metadata: bool) -> Json:
    return {
        "document_id": document.id,
        "title": document.title,
        "content_snippet": shorten(document.content[: 2 * SNIPPET_LENGTH], SNIPPET_LENGTH, placeholder="..."),
        "score": score,
        **({"metadata": dict(document.metadata)} if with_metadata else {}),
        "source": dict(document.source),
    }
