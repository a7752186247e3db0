"""Reading and writing Python's strings, and the named entries of its calls and dicts."""

import re
from typing import Any

import libcst as cst

from toolkit.adopting.code import Code, Node, Unplaceable, written
from toolkit.words import clipped

Holder = cst.Call | cst.Dict
_TIDYING = ("dedent", "cleandoc", "strip", "lstrip", "rstrip")
_CONTEXT = 4  # characters on each side that show a filled-in value to be the same one


def entries(holder: Node | None) -> dict[str, cst.BaseExpression]:
    if isinstance(holder, cst.Call):
        return {each.keyword.value: each.value for each in holder.args if each.keyword}
    elements = (
        [each for each in holder.elements if isinstance(each, cst.DictElement)] if isinstance(holder, cst.Dict) else []
    )
    return {str(each.key.evaluated_value): each.value for each in elements if isinstance(each.key, cst.SimpleString)}


def positional(holder: Node) -> list[cst.BaseExpression]:
    return [each.value for each in holder.args if not each.keyword] if isinstance(holder, cst.Call) else []


def put(code: Code, holder: Holder, key: str, value: Any) -> None:
    """Give an entry this value, which is anything that JSON can hold."""
    items = holder.args if isinstance(holder, cst.Call) else holder.elements
    old = entries(holder).get(key)
    unpacks = any(getattr(each, "star", "") or isinstance(each, cst.StarredDictElement) for each in items)
    if unpacks and (old is None or isinstance(holder, cst.Dict)):
        raise Unplaceable(f"`{key}` may come from what is unpacked in `{brief(holder)}`")
    new = cst.parse_expression(spelled(value, code.tree(holder).encoding))
    if old is None:
        code.change(holder, key, lambda node: with_entry(node, key, new))
    else:
        code.change(old, "value", lambda _: new)


def with_entry(holder: Holder, key: str, value: cst.BaseExpression) -> Holder:
    """The new entry comes last, and is laid out as the others are."""
    items: list[Any]
    if isinstance(holder, cst.Call):
        tight = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
        items, opening = [*holder.args, cst.Arg(value, cst.Name(key), tight)], holder.whitespace_before_args
    else:
        items = [*holder.elements, cst.DictElement(cst.SimpleString(spelled(key)), value)]
        opening = holder.lbrace.whitespace_after
    if len(items) > 1:
        *_, last, new = items
        has_comma = isinstance(last.comma, cst.Comma)
        gap = items[-3].comma.whitespace_after if len(items) > 2 else opening
        closing = last.comma.whitespace_after if has_comma else cst.SimpleWhitespace("")
        if not isinstance(gap, cst.ParenthesizedWhitespace):
            gap = cst.SimpleWhitespace(" ")
        else:  # the comment at the end of the last line stays with its own entry
            ending = getattr(closing, "first_line", cst.TrailingWhitespace())
            gap = gap.with_changes(first_line=ending, empty_lines=())
            if isinstance(closing, cst.ParenthesizedWhitespace):
                closing = closing.with_changes(first_line=cst.TrailingWhitespace())
        new = new.with_changes(comma=cst.Comma(whitespace_after=closing)) if has_comma else new
        if isinstance(last, cst.Arg):
            new = new.with_changes(whitespace_after_arg=last.whitespace_after_arg)
            last = last.with_changes(whitespace_after_arg=cst.SimpleWhitespace(""))
        items[-2:] = last.with_changes(comma=cst.Comma(whitespace_after=gap)), new
    return holder.with_changes(**{"args" if isinstance(holder, cst.Call) else "elements": items})


def spelled(value: Any, encoding: str = "utf-8", quote: str = '"') -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{spelled(k, encoding)}: {spelled(v, encoding)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(spelled(each, encoding) for each in value)}]"
    if not isinstance(value, str):
        return repr(value)
    other = "'" if quote == '"' else '"'
    quote = other if quote in value and other not in value else quote
    return quote + escaped(value, encoding).replace(quote, f"\\{quote}") + quote


def escaped(text: str, encoding: str) -> str:
    """All but its quotes."""
    text = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in text)
    return text.encode(encoding.removesuffix("-sig"), "backslashreplace").decode(encoding.removesuffix("-sig"))


def text_of(code: Code, node: Node | None) -> str | None:
    """What an expression comes to, if that is known without running it."""
    pieces = _pieces(code, code.follow(node)) if node else [cst.Ellipsis()]
    texts = [each if isinstance(each, str) else _filled(code, each) for each in pieces]
    return None if None in texts else "".join(map(str, texts))


def _filled(code: Code, hole: Node) -> str | None:
    match hole:
        case cst.FormattedStringExpression(expression=inner, conversion=None, format_spec=None, equal=None):
            value = code.follow(inner)
            return (
                str(value.evaluated_value)
                if isinstance(value, cst.SimpleString | cst.ConcatenatedString) and value.evaluated_value
                else None
            )
    return None


def _pieces(code: Code, node: Node) -> list[str | Node]:
    """A string's own texts, and between them whatever is filled in."""
    match node:
        case cst.SimpleString():
            return [str(node.evaluated_value)]
        case cst.ConcatenatedString() | cst.BinaryOperation(operator=cst.Add()):
            return _pieces(code, node.left) + _pieces(code, node.right)
        case cst.FormattedString():
            prefix = node.prefix.replace("f", "")
            return [
                str(cst.SimpleString(f"{prefix}{node.quote}{part.value} {node.quote}").evaluated_value)[:-1]
                .replace("{{", "{")
                .replace("}}", "}")
                if isinstance(part, cst.FormattedStringText)
                else part
                for part in node.parts
            ]
        case cst.Name() | cst.Attribute():
            return [cst.FormattedStringExpression(node)]
    return [node]


def reword(code: Code, node: cst.BaseExpression, old: str, new: str) -> None:
    """Make an expression that came to `old` come to `new`. A constant is changed only if nothing else uses it."""
    if text_of(code, node) == new:
        return
    value = code.follow(node)
    if isinstance(value, cst.BaseString) and value is not node and _is_used_once(code, node):
        node = value
    while isinstance(node, cst.ConcatenatedString) and (start := text_of(code, node.left)) and old.startswith(start):
        if not new.startswith(start) or new == start:
            break
        node, old, new = node.right, old.removeprefix(start), new.removeprefix(start)
    encoding = code.tree(node).encoding
    if _is_fixed(code, node) and not isinstance(node, cst.FormattedString):
        source = spelled(new, encoding, getattr(node, "quote", '"')[0])
    else:
        source = _refilled(code, node, old, new, encoding)
    literal = cst.parse_expression(source).with_changes(lpar=node.lpar, rpar=node.rpar)
    code.change(node, "value", lambda _: literal)


def _is_used_once(code: Code, reference: Node) -> bool:
    word = reference.attr if isinstance(reference, cst.Attribute) else reference
    name = re.compile(rf"\b{cst.ensure_type(word, cst.Name).value}\b".encode())
    is_imported = isinstance(reference, cst.Name) and code.path(reference) != code.path(code.follow(reference))
    is_direct = code.follow(reference, 1 + is_imported) is code.follow(reference)
    return (
        code.is_whole
        and is_direct
        and sum(len(name.findall(data)) for data in code.sources.values()) == 2 + is_imported
    )


def _is_fixed(code: Code, node: Node) -> bool:
    match code.follow(node):
        case (
            cst.Call(func=cst.Attribute(value=inner) as func, args=[])
            | cst.Call(func=func, args=[cst.Arg(value=inner)])
        ):
            return written(func).rpartition(".")[2] in _TIDYING and _is_fixed(code, inner)
        case cst.Name(value="None"):
            return True
    return text_of(code, node) is not None


def _refilled(code: Code, node: Node, old: str, new: str, encoding: str) -> str:
    """An f-string for the new text, which still fills in each value that the text has kept."""
    pieces = _pieces(code, node)
    holes = [each for each in pieces if not isinstance(each, str)]
    known = [_filled(code, hole) for hole in holes]
    groups = iter("(.*?)" if text is None else f"({re.escape(text)})" for text in known)
    pattern = "".join(re.escape(each) if isinstance(each, str) else next(groups) for each in pieces)
    is_template = len(holes) < len(pieces) and all(isinstance(each, cst.FormattedStringExpression) for each in holes)
    found = re.fullmatch(pattern, old, re.DOTALL) if is_template and known.count(None) < 5 else None
    if not found and None in known:
        raise Unplaceable(f"the source computes it, as `{brief(node)}`")
    kept: list[str | Node] = []
    at = 0
    for number, (hole, constant) in enumerate(zip(holes, known, strict=True), 1):
        value, before, after = constant or "", "", ""
        if constant is None and found:
            value = found[number]
            before, after = old[: found.start(number)][-_CONTEXT:], old[found.end(number) :][:_CONTEXT]
        start = new.find(before + value + after, max(0, at - len(before)))
        if value and start >= 0 and (constant is None or " " in value):
            kept += [new[at : start + len(before)], hole]
            at = start + len(before + value)
        elif constant is None and value in new:
            raise Unplaceable(f"the source fills in `{brief(hole)}`, whose place in the new text is not clear")
    if not kept:
        return spelled(new, encoding)
    quote = "'" if any('"' in written(hole) for hole in holes) else '"'
    return "f{0}{1}{0}".format(quote, "".join(_in_f_string(each, quote, encoding) for each in [*kept, new[at:]]))


def _in_f_string(piece: str | Node, quote: str, encoding: str) -> str:
    if isinstance(piece, str):
        return escaped(piece, encoding).replace(quote, f"\\{quote}").replace("{", "{{").replace("}", "}}")
    if {quote, "\n"} & set(written(piece)):
        raise Unplaceable(f"the source fills in `{brief(piece)}`")
    return written(piece)


def brief(node: Node) -> str:
    return clipped(" ".join(written(node).split()), 60)
