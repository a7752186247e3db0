"""A parameterized search: the documents that a call finds."""

from collections.abc import Callable, Sequence
from textwrap import shorten
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, located, refuse_unknown
from toolkit.files import Json, is_number, to_json
from toolkit.preview.documents import Document, Library
from toolkit.preview.filters import TESTS, is_unorderable_date
from toolkit.schema.tool import Parameter, Tool
from toolkit.suite.search import ROLES, read_rules

SNIPPET_LENGTH = 200


class Option(NamedTuple):
    default: Any
    wanted: str
    accepts: Callable[[Any], bool]


# The suite sets these, and a parameter of the same name sets one for its call.
_OPTIONS = {
    "max_results": Option(10, "a whole number, from 1", lambda n: is_number(n) and n >= 1 and n % 1 == 0),
    "score_threshold": Option(0, "a number from 0 to 1", lambda n: is_number(n) and 0 <= n <= 1),
    "include_metadata": Option(True, "true or false", lambda flag: isinstance(flag, bool)),
}


class Search:
    def __init__(self, setting: Any, tools: Sequence[Tool], documents: Sequence[Any]) -> None:
        self.tool, rules = read_rules(setting, tools)
        self.library = Library(documents)
        self.sources = setting["sources"] if isinstance(setting.get("sources"), list) else []
        known = [name for document in self.library.documents for name in document.source.values() if name]
        refuse_unknown(map(str, self.sources), dict.fromkeys(map(str, known)), "source")
        self.options = {name: setting.get(name, option.default) for name, option in _OPTIONS.items()}
        for name, option in _OPTIONS.items():
            if not option.accepts(self.options[name]):
                raise ParamlabError(f"`{name}` takes {option.wanted}.")
        fields = [*self.library.fields, *ROLES]
        self.rules = {leaf: rule for leaf, rule in rules.items() if rule.field in fields or not rule.if_present}
        self.ignored = [leaf.path for leaf in rules if leaf not in self.rules]
        for leaf, rule in self.rules.items():
            with located(leaf.path):
                refuse_unknown([rule.field], fields, "document field")
            for document in self.library.documents if rule.operator in (">=", "<=") else ():
                if is_unorderable_date(value := document.fields().get(rule.field)):
                    raise ParamlabError(f"document {document.id!r} has {rule.field} {value!r}. Write it as YYYY-MM-DD.")

    def found(self, arguments: Json) -> frozenset[str]:
        query, filters, options = self._read(arguments)
        hits = self._hits(query, filters, options)
        return frozenset(document.id for document, _ in hits[: int(options["max_results"])])

    def response(self, arguments: Json) -> Json:
        query, filters, options = self._read(arguments)
        hits = self._hits(query, filters, options)
        return {
            "results": [_result(*hit, options["include_metadata"]) for hit in hits[: int(options["max_results"])]],
            "total_count": len(hits),
            "query": query,
            "filters_applied": {".".join(parameter.keys): value for parameter, value in filters.items()},
        }

    def _read(self, arguments: Json) -> tuple[str, dict[Parameter, Any], Json]:
        """A call's text, filters and options. An option that makes no sense leaves the suite's in force."""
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
            elif _OPTIONS[rule.field].accepts(value):
                options[rule.field] = value
        return " ".join(query), filters, options

    def _hits(self, query: str, filters: dict[Parameter, Any], options: Json) -> list[tuple[Document, float]]:
        tests = [(TESTS["in"], "source", self.sources)] if self.sources else []
        for parameter, value in filters.items():
            field, operator, _ = self.rules[parameter]
            test = TESTS[operator or ("in" if parameter.type == "array" else "=")]
            tests.append((test, "source" if field == "sources" else field, value))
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
