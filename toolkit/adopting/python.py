"""Making one edit in Python code, at the place from which the tool's framework reads it."""
# ruff: noqa: RET503  (`return edit()` ends the search for a place, and gives nothing back)

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import libcst as cst

from toolkit.adopting import definitions as defined
from toolkit.adopting.code import Code, Node, Unplaceable
from toolkit.adopting.definitions import PYDANTIC, Definition, Framework, Typed
from toolkit.adopting.docstrings import Docstring, is_plain
from toolkit.adopting.values import entries, positional, put, reword, spelled, text_of, with_entry
from toolkit.files import Json
from toolkit.schema.tool import Parameter, Tool, find
from toolkit.schema.validation import KEYWORDS
from toolkit.schema.variant import SYSTEM, Variant
from toolkit.suite import Suite
from toolkit.words import listing

_FIELD_ARGUMENTS = {
    "examples": "examples", "minimum": "ge", "maximum": "le", "exclusiveMinimum": "gt", "exclusiveMaximum": "lt",
    "minLength": "min_length", "maxLength": "max_length", "minItems": "min_length", "maxItems": "max_length",
}  # fmt: skip
NEEDS_CODE = "that takes a change to the code"
_EXTRA = "json_schema_extra"
_EXTRAS = ("format", "enum", "pattern")
_SERVERS = ("MCPServer", "FastMCP", "Server")


class NotFound(Unplaceable):
    """The code's structure does not lead to it, though its text may be there."""


class Python:
    def __init__(self, code: Code, suite: Suite, variant: Variant) -> None:
        self._code, self._suite, self._edits = code, suite, variant.changes
        self._definitions: dict[str, list[Definition]] = defaultdict(list)
        self._members: dict[str, list[Node]] = {}  # by path; a union has several
        self._users: dict[Node, set[str]] = defaultdict(set)  # the paths that read each node
        self._docstrings: dict[Node, Docstring] = {}
        self._new_fields: dict[Node, Json] = defaultdict(dict)
        self._extras: dict[Node, Json] = defaultdict(dict)
        for each in defined.definitions(code, suite.tools_by_name):
            self._definitions[each.name].append(each)
            self._users[each.function or each.arguments].add(each.name)
            if each.name in suite.tools_by_name:
                self._locate(suite.tools_by_name[each.name].root, [each.arguments])
            else:
                for member in defined.reached(code, each.arguments):
                    self._note_user(member, each.name)
        unseen = [tool for tool in suite.tools if tool.name not in self._definitions]
        code.is_whole = not unseen
        self._suspect(unseen)

    def _suspect(self, unseen: list[Tool]) -> None:
        """Tools that are defined elsewhere may import a model or an alias, which shows in what they send."""
        paths: dict[object, list[str]] = defaultdict(list)
        for tool in unseen:
            for each in tool.paths.values():
                paths[each.name, *tool.parent(each).children].append(each.path)
                paths[each.description or None].append(each.path)
        for tool in self._suite.tools:
            for each in tool.paths.values():
                for member in (node for node in self._members.get(each.path, ()) if isinstance(node, Typed)):
                    if isinstance(member, cst.AnnAssign):
                        self._users[member].update(paths[each.name, *tool.parent(each).children])
                    for note in set(defined.notes(self._code, member)) - {defined.own_field(self._code, member)}:
                        self._users[note].update(paths[each.description])

    def _locate(self, parent: Parameter, nodes: list[Node]) -> None:
        inside = [each for node in nodes for each in defined.members(self._code, node)]
        if not parent.keys and parent.children.keys().isdisjoint(name for name, _ in inside):
            # pydantic-ai sends the fields of a lone model as the parameters.
            inside = [each for _, node in inside for each in defined.members(self._code, node)]
        for name, child in parent.children.items():
            self._members[child.path] = list(dict.fromkeys(node for key, node in inside if key == name))
            for member in self._members[child.path]:
                self._note_user(member, child.path)
            self._locate(child, self._members[child.path])

    def _note_user(self, member: Node, path: str) -> None:
        for node in (member, *defined.notes(self._code, member)):
            self._users[node].add(path)

    def place(self, path: str, keyword: str, value: Any) -> None:
        if path == SYSTEM:
            return self._instruct(value)
        tool, parameter = find(self._suite.tools, path) if path in self._suite.wordings else (None, None)
        if not tool or not parameter or (keyword != "description" and not parameter.keys):
            raise Unplaceable(NEEDS_CODE)
        found = self._definitions[tool.name]
        if len(found) > 1:
            files = listing(list(dict.fromkeys(str(self._code.path(each.arguments)) for each in found)))
            raise Unplaceable(f"{len(found)} tools have this name, in {files}")
        if not found:
            raise NotFound
        if not parameter.keys:
            return self._describe_tool(found[0], tool.description, value or "")
        members = [each for each in self._members[path] if isinstance(each, Typed | cst.Dict)]
        if not members:
            raise NotFound
        for member in members:
            self._refuse_shared(member, path, keyword)
        for member in members:
            framework = found[0].framework if isinstance(member, cst.Param) else PYDANTIC
            if isinstance(member, cst.Dict):
                self._set_in_schema(member, parameter, keyword, value)
            elif keyword == "description":
                self._describe(found[0], framework, member, parameter, value or "")
            else:
                self._set_keyword(framework, member, parameter, keyword, value)

    def _sharing(self, node: Node, path: str, keyword: str) -> list[str]:
        """The others that read a node, and do not get the same edit."""
        wanted = self._edits[path][keyword]
        return sorted(each for each in self._users[node] if self._edits.get(each, {}).get(keyword, ...) != wanted)

    def _refuse_shared(self, node: Node, path: str, keyword: str) -> None:
        if others := self._sharing(node, path, keyword):
            raise shared(others)

    def _docstring(self, function: cst.FunctionDef) -> Docstring:
        return self._docstrings.setdefault(function, Docstring(self._code, function))

    def _instruct(self, text: str) -> None:
        code, old = self._code, self._suite.wordings[SYSTEM]
        paths = (path for path, data in code.sources.items() if any(name.encode() in data for name in _SERVERS))
        calls = [each for path in paths for each in code.nodes(path) if isinstance(each, cst.Call)]
        servers = [each for each in calls if code.called(each) in _SERVERS and "mcp" in code.origin(each).split(".")[0]]
        if len(servers) != 1:
            raise NotFound
        given = entries(servers[0]).get("instructions")
        if given and text_of(code, given) in (old, text, None):
            return reword(code, given, old, text)
        if given or old or len(positional(servers[0])) > 1:
            raise NotFound  # the suite's prompt is another text than the server's
        put(code, servers[0], "instructions", text)

    def _describe_tool(self, tool: Definition, old: str, new: str) -> None:
        code, holder, key = self._code, tool.holder, f"description{tool.framework.suffix}"
        if tool.function and not new:
            raise Unplaceable("a tool with no description is given its docstring")
        if tool.framework.is_langchain and new != new.strip():
            raise Unplaceable("LangChain would trim the white space at its ends")
        if given := entries(holder).get(key):
            return reword(code, given, old, new)
        if tool.function and not self._sharing(tool.function, tool.name, "description"):
            with suppress(Unplaceable):
                return self._set_docstring(tool.framework, self._docstring(tool.function), old, new)
        if holder is None:
            raise Unplaceable(
                "its function's docstring would not be read as exactly this, and nothing else describes it"
            )
        if len(positional(holder)) > 1:
            raise NotFound  # one of those may be the description
        if isinstance(holder, cst.Call | cst.Dict):
            return put(code, holder, key, new)
        text = cst.SimpleString(spelled(new, code.tree(holder).encoding))
        code.change(holder, key, lambda decorator: with_entry(cst.Call(decorator), key, text))

    @staticmethod
    def _set_docstring(framework: Framework, docstring: Docstring, old: str, new: str) -> None:
        """Only where the docstring was read as `old`, which shows how it will be read next."""
        is_line = is_plain(new) and "\n" not in new
        if not framework.styles:
            # Before Python 3.13 a docstring keeps its indentation, and so does a wording that was made from it.
            is_verbatim = "\n " in old and docstring.as_read.strip() == old.strip() and "\r" not in new
            is_verbatim &= not framework.is_langchain or textwrap.dedent(new).strip() == new
            if (is_line and docstring.as_read.split() == old.split()) or is_verbatim:
                return docstring.set(new)
        elif "docstring" in framework.reads and docstring.prose == old and (old or not docstring.as_read):
            is_kept = is_line if framework.is_langchain else is_plain(new)  # LangChain joins paragraphs
            if is_kept:
                return docstring.set_prose(new)
        raise Unplaceable

    def _describe(self, tool: Definition, framework: Framework, member: Typed, parameter: Parameter, new: str) -> None:
        docstring = self._docstring(tool.function) if tool.function and isinstance(member, cst.Param) else None
        entry = docstring and docstring.entry(parameter.name, framework.styles)
        places = list(self._descriptions(framework, member, bool(entry and entry["text"].strip())))
        if not new and len(places) > 1:
            raise Unplaceable("the source has a second description, which would take its place")
        is_in_docstring = places[:1] == [None]
        if docstring and entry and is_in_docstring and is_plain(new) and "\n" not in new:
            return docstring.set_entry(entry, new)
        if note := next(filter(None, places), None):
            self._reword_note(framework, member, note, parameter, new)
        elif new:
            self._set_in_field(framework, member, "description", new)
        if docstring and entry and framework.is_langchain:  # which would send even an empty entry
            docstring.drop_entry(entry)
        elif docstring and entry and is_in_docstring:
            docstring.set_entry(entry, "")

    def _reword_note(self, framework: Framework, member: Typed, note: Node, parameter: Parameter, new: str) -> None:
        code, old, path = self._code, parameter.description, parameter.path
        if self._sharing(note, path, "description"):
            default = defined.default_of(member)
            can_override = framework.merges_fields and not (default and code.follow(default) is note)
            if can_override and new:
                return self._set_in_field(framework, member, "description", new)
            self._refuse_shared(note, path, "description")
        reword(code, entries(note).get("description") or cast("cst.BaseExpression", note), old, new)

    def _descriptions(self, framework: Framework, member: Typed, has_entry: bool) -> Iterator[Node | None]:
        """Those that the framework reads, the strongest first. None stands for the docstring's entry."""
        notes = defined.notes(self._code, member)
        for kind in framework.reads:
            if kind == "field":
                yield from (each for each in notes if "description" in entries(each))
            elif kind == "text" and (not framework.merges_fields or len(notes) == 1):  # FastMCP reads only a lone one
                yield from (each for each in reversed(notes) if not isinstance(each, cst.Call))
            elif kind == "docstring" and has_entry:
                yield None

    def _set_keyword(self, framework: Framework, member: Typed, parameter: Parameter, keyword: str, value: Any) -> None:
        code, notes = self._code, defined.notes(self._code, member)
        if value is None or keyword not in (*_FIELD_ARGUMENTS, *_EXTRAS) or not _is_simple(parameter, keyword):
            raise Unplaceable(NEEDS_CODE)
        if framework.is_langchain or any(not isinstance(each, cst.Call) for each in notes):
            raise Unplaceable("here the framework would not send it from a `Field`")
        if keyword in _FIELD_ARGUMENTS:
            return self._set_in_field(framework, member, _FIELD_ARGUMENTS[keyword], value)
        field = defined.own_field(code, member)
        extra = entries(field).get(_EXTRA)
        if keyword in parameter.schema and keyword not in entries(extra):
            raise Unplaceable("the type or the `Field` states it, and checks calls against it")
        if isinstance(extra, cst.Dict):
            return put(code, extra, keyword, value)
        if any(_EXTRA in entries(each) for each in notes):
            raise Unplaceable(f"its `{_EXTRA}` is written elsewhere")
        self._extras[member][keyword] = value
        self._set_in_field(framework, member, _EXTRA, self._extras[member])

    def _set_in_field(self, framework: Framework, member: Typed, key: str, value: Any) -> None:
        code = self._code
        if field := defined.own_field(code, member):
            return put(code, field, key, value)
        if not member.annotation:
            raise Unplaceable("the parameter has no type annotation")
        if not framework.merges_fields and any(isinstance(each, cst.Call) for each in defined.notes(code, member)):
            raise Unplaceable("its `Field` is written elsewhere")
        kind = member.annotation.annotation
        is_annotated = isinstance(kind, cst.Subscript) and code.called(kind.value) == "Annotated"
        wrapper = "" if is_annotated else code.importing("typing", "Annotated", member)
        field_name, encoding = code.importing("pydantic", "Field", member), code.tree(member).encoding
        arguments = self._new_fields[member]
        arguments[key] = value

        def annotated(kind: Any) -> Node:
            given = ", ".join(f"{name}={spelled(each, encoding)}" for name, each in arguments.items())
            field = cst.SubscriptElement(cst.Index(cst.parse_expression(f"{field_name}({given})")))
            if not is_annotated:
                kind = cst.Subscript(cst.parse_expression(wrapper), [cst.SubscriptElement(cst.Index(kind))])
            return cast("Node", kind.with_changes(slice=[*kind.slice, field]))

        code.change(kind, "field", annotated)

    def _set_in_schema(self, schema: cst.Dict, parameter: Parameter, keyword: str, value: Any) -> None:
        given = entries(schema).get(keyword)
        if keyword == "description" and given:
            return reword(self._code, given, parameter.description, value or "")
        is_keyword = keyword in KEYWORDS and keyword not in ("required", "properties", "items")
        if value is None or not is_keyword or not _is_simple(parameter, keyword):
            raise Unplaceable(NEEDS_CODE)
        put(self._code, schema, keyword, value)


def _is_simple(parameter: Parameter, keyword: str) -> bool:
    """Whether a keyword belongs at the top of the parameter's schema, and not in a branch or a definition."""
    is_about_the_whole = keyword in ("description", "examples")
    return is_about_the_whole or (isinstance(parameter.raw, dict) and "type" in parameter.raw)


def shared(others: list[str]) -> Unplaceable:
    return Unplaceable(
        f"the source shares it with {listing(others)}, which would change too unless the variant says the same there"
    )
