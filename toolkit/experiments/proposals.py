"""New wordings for a weak parameter or tool, by rules. They see only the suite that they are given."""

import re
from collections import Counter
from typing import Any

from toolkit.files import to_json
from toolkit.schema.conditions import in_words, needed_when
from toolkit.schema.keywords import listed
from toolkit.schema.lint import lint_tool
from toolkit.schema.tool import Parameter, Tool
from toolkit.scoring.analysis import Miss
from toolkit.suite import Suite
from toolkit.suite.matchers import folded

_FORMATS = {
    r"\d{4}-\d\d-\d\d": "a date in YYYY-MM-DD format",
    r"\d{4}-\d\d": "a month in YYYY-MM format",
    r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+][\d:]+)?": "an ISO 8601 date and time",
    r"\d\d:\d\d": "24-hour time in HH:MM format",
    r"\d\d:\d\d:\d\d": "24-hour time in HH:MM:SS format",
    r"[^@\s]+@[^@\s]+": "an email address",
    r"https?://\S+": "a full URL",
    r"\+\d{7,15}": "a + and digits, with no spaces",
    **{f"[A-Z]{{{size}}}": f"a {size}-letter upper-case code" for size in range(2, 6)},
    r"[a-z]{2}": "a 2-letter lower-case code",
    r"\d+": "digits only",
}


def for_parameter(suite: Suite, tool: Tool, parameter: Parameter, misses: list[Miss]) -> list[str]:
    """Descriptions to try, the likeliest first. They differ in kind, since no one kind suits every model."""
    values = [value for value in suite.coverage()[parameter.path] if isinstance(value, str | int | float)]
    outcomes = Counter(miss.outcome for miss in misses)
    base = parameter.description.strip().rstrip(".") or parameter.name.replace("_", " ").capitalize()
    form, mended = _form(parameter, values), _corrections(misses)
    examples = [to_json(value) for value, _ in Counter(values).most_common(2) if len(str(value)) < 40]
    stated = f"{base}, as {form}." if form else f"{base}."
    like = (
        f"For example {' or '.join(examples)}."
        if examples and "enum" not in parameter.schema and parameter.type != "boolean"
        else ""
    )
    presence = _presence(suite, tool, parameter)
    wordings = [
        [stated, mended or like, presence if outcomes["invented"] or outcomes["missing"] else ""],
        [f"{base} ({form})." if form else f"{base}, exactly as the user gave it."],
        [presence, stated],
        [f"Must be {form}." if form else "", like, f"{base}."],
        [stated, presence, mended],
        [stated, like],
    ]
    if outcomes["invented"] > len(misses) / 2:
        wordings.insert(1, wordings.pop(2))
    fixes = [(finding.fix or {}).get("description") for finding in lint_tool(tool) if finding.path == parameter.path]
    return list(dict.fromkeys([*(" ".join(filter(None, parts)) for parts in wordings), *filter(None, fixes)]))


def for_tool(suite: Suite, tool: Tool, misses: list[Miss]) -> list[str]:
    base = (tool.description.strip() or tool.name.replace("_", " ")).rstrip(".")
    needs = ", ".join(child.name for child in tool.root.children.values() if child.required)
    purpose = base.split(". ")[0]
    when = f"Call this whenever the user wants to {purpose[:1].lower()}{purpose[1:]}."
    rivals = Counter(
        call.tool
        for graded, _ in misses
        if tool.name in (call.tool for call in graded.grade.calls)
        for call in graded.sample.expect or ()
        if call.tool != tool.name
    )
    instead = [
        f"Not for what {name} does: {suite.key.tools[name].description.rstrip('.')}."
        for name, _ in rivals.most_common(2)
    ]
    asks = any(graded.sample.ask for graded, _ in misses)
    wordings = [
        [when, *instead, "Call it once, with values from the whole conversation."],
        [
            f"{base}.",
            f"Call it as soon as the conversation gives {needs}." if needs else "",
            "If one is missing, ask for it." if asks else "",
        ],
        [f"{base}.", f"Use it only when the user asks for this{f' and has given {needs}' if needs else ''}.", *instead],
        [when],
    ]
    return [" ".join(filter(None, parts)) for parts in wordings]


def _form(parameter: Parameter, values: list[Any]) -> str:
    """What the expected values have in common."""
    if choices := listed((parameter.item or parameter).schema, "enum"):
        return f"{'a list from' if parameter.item else 'one of'} {', '.join(map(to_json, choices[:20]))}"
    if parameter.type in ("integer", "number", "boolean"):
        return "true or false" if parameter.type == "boolean" else "a plain number"
    for pattern, words in _FORMATS.items():
        if values and all(isinstance(value, str) and re.fullmatch(pattern, value) for value in values):
            return words
    shapes = {re.sub("[A-Z]", "X", re.sub(r"\d", "N", str(value))) for value in values}
    return f"text of the form {min(shapes)}" if len(shapes) == 1 and len(set(values)) > 1 and "N" in min(shapes) else ""


def _corrections(misses: list[Miss]) -> str:
    """How the user's own words should have been written, from misses where the model copied them."""
    pairs = Counter(
        (score.actual, score.expected)
        for graded, score in misses
        if score and isinstance(score.actual, str) and isinstance(score.expected, str) and 0 < len(score.actual) < 40
        if folded(score.actual) in folded(repr(graded.sample.messages))
    )
    examples = [f"{to_json(said)} is {to_json(meant)}" for (said, meant), _ in pairs.most_common(3)]
    return f"For example, {', '.join(examples)}." if examples else ""


def _presence(suite: Suite, tool: Tool, parameter: Parameter) -> str:
    if conditions := needed_when(tool, parameter):
        return " ".join([*map(in_words, conditions), "Otherwise leave it out."])
    if parameter.required:
        return "If the user has not said it, ask; never guess." if any(sample.ask for sample in suite.samples) else ""
    if (default := parameter.schema.get("default")) is not None:
        return f"Use {to_json(default)} unless the user says otherwise."
    return "Optional: leave it out unless the user mentions it."
