"""Rules about names and descriptions, and whether they agree with the schema."""

import re

from toolkit.files import to_json
from toolkit.schema.conditions import needed_when
from toolkit.schema.keywords import listed
from toolkit.schema.lint.finding import Note, Notes, Rules, each
from toolkit.schema.tool import Parameter, Tool

_FILLER = {"a", "an", "the", "of", "to", "for", "this", "is", "value", "parameter", "param", "field", "string", "tool"}
_VAGUE_NAME = re.compile(r"(data|info|input|arg|param|val|var|obj|item|thing|stuff|flag|tmp|foo|str|misc|[a-p])s?\d*")
_PLACEHOLDER = re.compile(r"\W*(todo|tbd|fixme|n/a|description|xxx)?\W*", re.I)
_SAYS_WHEN = re.compile(r"\b(when|whenever|if|use (this|it|for|to)|call (this|it)|before|after)\b", re.I)
_SAYS_RESULT = re.compile(r"\b(return|respon[ds]|result|output|gives|yields|provides)", re.I)
_SAYS_FORMAT = re.compile(r"yy|hh:|iso.?8601|\biso\b|rfc|unix|epoch|format|e\.g\.|example|such as|\d[-/:]\d|@", re.I)
_SAYS_ABSENCE = re.compile(r"\b(default|omit|leave|left out|optional|only|unless|if|when|required|filter)", re.I)
_NUMBER = r"(-?\d+(?:,\d{3})*(?:\.\d+)?)"
_RANGE = re.compile(
    rf"(?:\(|\bbetween |\bfrom |\brange:? ){_NUMBER} ?(?:-|–|to|and) ?{_NUMBER}(?=[),;]|\.?$|\. )", re.I
)
_BOUNDS = {
    "minimum": re.compile(rf"\b(?:min(?:imum)?(?: is| of|:)?|at least) {_NUMBER}", re.I),
    "maximum": re.compile(rf"\b(?:max(?:imum)?(?: is| of|:)?|at most|up to) {_NUMBER}", re.I),
}
_DEFAULT = re.compile(
    r"""\bdefaults?(?: is| to|:| =) ?(?:['"`]([^'"`]*)['"`]|(-?[\w-]+(?:[.,]\d+)*)(?=[).,;]|$))""", re.I
)
_CHOICES = re.compile(
    r"\b(?:one of|either|options(?: are)?|(?:valid|allowed|possible) values(?: are)?)\b:? (?!are\b)(.*)", re.I
)
_FORMATS = {
    "date": ("date", "as YYYY-MM-DD"),
    "birthday": ("date", "as YYYY-MM-DD"),
    "datetime": ("date-time", "as YYYY-MM-DDTHH:MM:SSZ"),
    "timestamp": ("date-time", "as YYYY-MM-DDTHH:MM:SSZ"),
    "time": (None, "as HH:MM, 24-hour"),  # `format: time` would demand seconds and a zone
    "email": ("email", "as name@example.com"),
}


def words(text: str) -> list[str]:
    """The words of a sentence or a name, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _adds_nothing(description: str, name: str) -> bool:
    stems = [{word.removesuffix("s") for word in words(text) if word not in _FILLER} for text in (description, name)]
    return stems[0] <= stems[1] or bool(_PLACEHOLDER.fullmatch(description))


def _is_vague(tool: Tool) -> bool:
    return len(tool.description.split()) < 4 and tool.description.isascii()  # some scripts have no spaces


def missing_description(tool: Tool) -> Notes:
    if not tool.description.strip():
        yield Note("The tool has no description. Say what it does, when to call it and what it returns.")
    for parameter in tool.root.children.values():
        if not parameter.description.strip() and not parameter.children:
            yield Note("It has no description. Say what value to supply, and in what form.", path=parameter.path)


def undescribed_property(parameter: Parameter) -> Notes:
    if len(parameter.keys) > 1 and not parameter.children and not parameter.description.strip():
        yield Note("It has no description. Unless the name says it all, say what value to supply.")


def vague_description(tool: Tool) -> Notes:
    if tool.description.strip() and _is_vague(tool):
        yield Note(f"{tool.description!r} says little more than the name. Say when to call it and what it returns.")
    for leaf in tool.root.leaves:
        self_evident = leaf.schema.keys() & {"enum", "format", "pattern"} or leaf.type in (
            "boolean",
            "integer",
            "number",
        )
        if leaf.description.strip() and not self_evident and _adds_nothing(leaf.description, leaf.name):
            message = f"{leaf.description!r} adds nothing to the name. Say what value to supply, and in what form."
            yield Note(message, path=leaf.path)


def when_and_what(tool: Tool) -> Notes:
    advice = [(_SAYS_WHEN, 'when to call it ("Call this when ...")'), (_SAYS_RESULT, 'what it returns ("Returns ...")')]
    unsaid = [what for pattern, what in advice if not pattern.search(tool.description)]
    if unsaid and tool.description.strip() and not _is_vague(tool):
        yield Note(f"Say {' and '.join(unsaid)}.")


def vague_name(parameter: Parameter) -> Notes:
    if _VAGUE_NAME.fullmatch(parameter.name.lower()) and not parameter.children:
        yield Note(f"{parameter.name!r} could hold anything. Name it for what it holds, as in `customer_email`.")


def unstated_format(parameter: Parameter) -> Notes:
    name = [word for word in words(parameter.name) if word not in ("from", "to", "start", "end", "address", "utc")]
    kind = "date" if name[:2] == ["date", "of"] else "datetime" if name[-2:] == ["date", "time"] else "".join(name[-1:])
    kind = "timestamp" if kind == "at" and len(name) > 1 else kind
    stated = parameter.schema.keys() & {"format", "pattern", "enum", "const", "examples"}
    if (
        kind in _FORMATS
        and parameter.type == "string"
        and not stated
        and not _SAYS_FORMAT.search(parameter.description)
    ):
        keyword, phrase = _FORMATS[kind]
        description = f"{parameter.description.rstrip('. ') or ' '.join(words(parameter.name)).capitalize()}, {phrase}."
        fix = {"description": description} | ({"format": keyword} if keyword else {})
        yield Note(f"Nothing says how to write it. Write {description!r}", fix)


def _stated_bounds(parameter: Parameter) -> dict[str, float]:
    if parameter.type not in ("integer", "number"):
        return {}
    span = _RANGE.search(parameter.description)
    stated = dict(zip(_BOUNDS, span.groups(), strict=True)) if span else {}
    stated |= {keyword: m[1] for keyword, pattern in _BOUNDS.items() if (m := pattern.search(parameter.description))}
    return {keyword: float(number.replace(",", "")) for keyword, number in stated.items()}


def contradicted_bounds(parameter: Parameter) -> Notes:
    for keyword, stated in _stated_bounds(parameter).items():
        if (actual := parameter.schema.get(keyword, stated)) != stated:
            yield Note(f"The description gives a {keyword} of {stated:g} and the schema {actual}. Make them agree.")


def unenforced_bounds(parameter: Parameter) -> Notes:
    stated = {k: int(n) if n.is_integer() else n for k, n in _stated_bounds(parameter).items()}
    if fix := {k: n for k, n in stated.items() if not parameter.schema.keys() & {k, f"exclusive{k.title()}"}}:
        yield Note(f"Only the description has the bounds. Add {to_json(fix)} to the schema.", fix)


def contradicted_default(parameter: Parameter) -> Notes:
    default, match = parameter.schema.get("default"), _DEFAULT.search(parameter.description)
    if not match or not isinstance(default, str | int | float):
        return
    stated = (match[2] if match[1] is None else match[1]).lower()
    if isinstance(default, bool):
        differs = stated == to_json(not default)
    elif isinstance(default, str):
        is_a_value = match[1] is not None or stated in [str(v).lower() for v in listed(parameter.schema, "enum")]
        differs = is_a_value and stated != default.lower()
    else:
        differs = bool(re.fullmatch(_NUMBER, stated)) and float(stated.replace(",", "")) != default
    if differs:
        yield Note(f"The description gives the default as {stated} and the schema {to_json(default)}. Make them agree.")


def contradicted_enum(parameter: Parameter) -> Notes:
    allowed = [str(value).lower() for value in listed((parameter.item or parameter).schema, "enum")]
    if allowed and (match := _CHOICES.search(parameter.description)):
        sentence = re.sub(r"\([^()]*\)", "", match[1]).split(". ")[0].rstrip(". ")
        quoted = re.findall(r"""(?<!\w)['"`]([^'"`]+)['"`]""", sentence)
        offered = quoted or [
            part.strip() for part in re.split(r",|\bor\b|\band\b|\|", sentence) if len(part.split()) == 1
        ]
        if extra := [value for value in offered if value.lower() not in allowed]:
            yield Note(f"The description offers {extra[0]!r}, which the enum forbids. Add it there, or drop it here.")


def unguided_optional(tool: Tool) -> Notes:
    unguided = [
        child.name
        for child in tool.root.children.values()
        if not (child.required or "default" in child.schema or needed_when(tool, child))
        and not _SAYS_ABSENCE.search(child.description)
    ]
    if unguided:
        yield Note(f"Give a default, or say when to leave it out, for each of: {', '.join(unguided)}.")


def unstated_condition(tool: Tool) -> Notes:
    for parent in tool.paths.values():
        for switch in parent.children.values():
            if not switch.required or not set(words(switch.name)) & {"type", "mode", "kind", "method", "action", "by"}:
                continue
            for other in parent.children.values():
                if (
                    other.required
                    or needed_when(tool, other)
                    or re.search(r"(?i)\b(when|only|if)\b", other.description)
                ):
                    continue
                name = set(words(other.name))
                values = [v for v in listed(switch.schema, "enum") if set(words(str(v)) or "?") <= name]
                if len(values) == 1:
                    # A description such as "for the date filter" already says so.
                    if re.search(rf"(?i)\bfor (the |an? )?\W?{re.escape(str(values[0]))}\b", other.description):
                        continue
                    message = f"It seems to matter only when {switch.name} is {to_json(values[0])}. Say so."
                    yield Note(message, {"needed_when": {switch.name: values[0]}}, other.path)


RULES: Rules = {
    "missing-description": ("warning", missing_description),
    "vague-description": ("warning", vague_description),
    "vague-name": ("warning", each(vague_name)),
    "unstated-format": ("warning", each(unstated_format)),
    "contradicted-bounds": ("warning", each(contradicted_bounds)),
    "contradicted-default": ("warning", each(contradicted_default)),
    "contradicted-enum": ("warning", each(contradicted_enum)),
    "unstated-condition": ("warning", unstated_condition),
    "when-and-what": ("info", when_and_what),
    "undescribed-property": ("info", each(undescribed_property)),
    "unenforced-bounds": ("info", each(unenforced_bounds)),
    "unguided-optional": ("info", unguided_optional),
}
