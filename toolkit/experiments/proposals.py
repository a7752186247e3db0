"""Which descriptions are weak, and new wordings for them, from rules or a second model. They see one suite only."""

import re
from collections import Counter, defaultdict
from typing import Any

from toolkit.files import to_json
from toolkit.messages import transcript
from toolkit.models.exchange import Reply, Request
from toolkit.report.tables import said, wanted
from toolkit.runs.replies import Lookups, Malformed, usable_calls
from toolkit.schema.lint import lint_tool
from toolkit.schema.lint.providers import AZURE_DESCRIPTION_LENGTH
from toolkit.schema.offer import Offer
from toolkit.schema.tool import Parameter, Tool, find, in_words, needed_when
from toolkit.schema.variant import BASELINE, Variant
from toolkit.scoring.analysis import Analysis, Graded, Miss
from toolkit.scoring.diagnosis import asked_needlessly, asks_for, shown
from toolkit.suite import Suite
from toolkit.suite.matchers import has_matcher
from toolkit.words import folded, listing

Sentences = list[str]  # of one description; an empty one is dropped
FEWEST_MISSES = 2  # one miss is no pattern
LONGEST_QUOTE = 40  # of a value, in a description

_FORMATS = {
    r"\d{4}-\d\d-\d\d": "YYYY-MM-DD",
    r"\d{4}-\d\d": "YYYY-MM",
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


def weak_paths(analysis: Analysis) -> dict[str, list[Miss]]:
    """The misses that each description could prevent, the most first. A tool's own could prevent any of them."""
    suite, found = analysis.suite, defaultdict(list)
    for graded in analysis.graded:
        if graded.grade.outcome != "error" and not graded.grade.has_right_tools:
            involved = {call.tool for call in graded.sample.expect or ()} | {call.tool for call in graded.grade.calls}
            involved |= {tool.name for tool in suite.tools if _distracts(tool, graded)}
            for name in sorted(involved & suite.tools_by_name.keys()):
                found[name].append(Miss(graded, None))
        for score in graded.grade.scores:
            if score.kind == "leaf" and score.outcome not in ("correct", "not_called"):
                tool, _ = find(suite.tools, score.parameter)
                found[score.parameter].append(Miss(graded, score))
                found[tool.name].append(Miss(graded, score))
    most_first = sorted(found, key=lambda path: -_parameters_lost(found[path]))
    return {path: found[path] for path in most_first if len(found[path]) >= FEWEST_MISSES}


def _distracts(tool: Tool, graded: Graded) -> bool:
    """Whether the model asked for something that this tool requires, where another tool was ready to be called."""
    if not graded.sample.expect or any(call.tool == tool.name for call in graded.sample.expect):
        return False
    given = {name for call in graded.sample.expect for name in call.arguments}
    return any(asks_for(graded, name) for name in _required(tool) if name not in given)


def _parameters_lost(misses: list[Miss]) -> int:
    """A wrong value loses one, and a call that was not made loses all of its own."""
    return sum(
        1 if score else max(1, sum(each.outcome == "not_called" for each in graded.grade.scores))
        for graded, score in misses
    )


def proposals(suite: Suite, path: str, misses: list[Miss]) -> list[str]:
    """Descriptions to try, the likeliest first. They differ in kind, since no one kind suits every model."""
    tool, parameter = find(suite.tools, path)
    texts = _for_parameter(suite, tool, parameter, misses) if parameter.keys else _for_tool(suite, tool, misses)
    fixes = [(finding.fix or {}).get("description") for finding in lint_tool(tool) if finding.path == path]
    wordings = [*(" ".join(filter(None, sentences)) for sentences in texts), *filter(None, fixes)]
    return [text for text in dict.fromkeys(wordings) if text != tool.description_at(path)]


def _for_parameter(suite: Suite, tool: Tool, parameter: Parameter, misses: list[Miss]) -> list[Sentences]:
    base = parameter.description.strip().rstrip(".") or parameter.name.replace("_", " ").capitalize()
    values = [value for value in suite.coverage()[parameter.path] if isinstance(value, str | int | float)]
    on_value, on_presence = _on_value(base, parameter, values, misses), _on_presence(base, suite, tool, parameter)
    if sum(miss.outcome in ("invented", "missing") for miss in misses) > len(misses) / 2:
        return [*on_presence, *on_value]
    return [*on_value[:3], *on_presence[:1], *on_value[3:]]


def _on_value(base: str, parameter: Parameter, values: list[Any], misses: list[Miss]) -> list[Sentences]:
    form = _shared_form(parameter, values)
    wrong = [(graded, score.actual, score.expected) for graded, score in misses if score]
    texts = [(graded, given, meant) for graded, given, meant in wrong if type(given) is type(meant) is str]
    pairs = _corrections(texts, has_form=bool(form))
    mended = ", ".join(f"{to_json(given)} is {to_json(meant)}" for given, meant in pairs[:3])
    commonest = Counter(values).most_common(2)
    usual = " or ".join(to_json(value) for value, _ in commonest if len(str(value)) < LONGEST_QUOTE)
    like = f"For example {usual}." if usual and not parameter.choices and parameter.type != "boolean" else ""
    latest = "Take it from what the user said last about it."
    if not form:
        extents = {
            "in full": any(folded(given) in folded(meant) for _, given, meant in texts),
            "with nothing added": any(folded(meant) in folded(given) for _, given, meant in texts),
        }
        extent = " and ".join(filter(extents.get, extents)) or "exactly as the user gave it"
        return [
            [f"{base}, {extent}, as it was last written in the conversation."],
            [f"{base}, {extent}.", f"For example, {mended}." if mended else ""],
            [f"{base}.", latest],
            [f"{base}.", like],
        ]
    table = ", ".join(f"{to_json(meant)} for {given}" for given, meant in pairs[:6])
    return [
        [f"{base} ({form}), e.g. {table}." if table else f"{base} ({form})."],
        [f"{base}, as {form}.", f"For example, {mended}." if mended else like],
        [f"{base}, as {form}.", latest],
        [f"Must be {form}.", like, f"{base}."],
    ]


def _shared_form(parameter: Parameter, values: list[Any]) -> str:
    """What the expected values have in common."""
    if choices := parameter.choices:
        return f"{'a list from' if parameter.item else 'one of'} {', '.join(map(to_json, choices[:20]))}"
    if parameter.type == "boolean":
        return "true or false"
    if parameter.type in ("integer", "number"):
        return "a plain number"
    for pattern, words in _FORMATS.items():
        if values and all(isinstance(value, str) and re.fullmatch(pattern, value) for value in values):
            return words
    shapes = {_shape(str(value)) for value in values}
    if len(shapes) == 1 and len(set(values)) > 1 and "N" in min(shapes):
        return f"text of the form {min(shapes)}"
    return ""


def _corrections(texts: list[tuple[Graded, str, str]], *, has_form: bool) -> list[tuple[str, str]]:
    """Texts that the model copied from the user or wrote in another form, each with how it should have been written."""
    pairs: Counter[tuple[str, str]] = Counter()
    meanings = Counter(given for given, _ in {(given, meant) for _, given, meant in texts})
    for graded, given, meant in texts:
        # A text that the model gives for several values is another form of none of them.
        is_misshapen = has_form and _shape(given) != _shape(meant) and meanings[given] == 1
        is_copied = folded(given) in folded(transcript(graded.sample.messages))
        if 2 < len(given) < LONGEST_QUOTE and (is_misshapen or is_copied):
            pairs[given, meant] += 1
    # More words leave less to guess: "1:15 pm" teaches more than "1:15".
    return sorted(pairs, key=lambda pair: (-min(2, len(pair[0].split())), -pairs[pair]))


def _shape(text: str) -> str:
    """The shape of AB-12 is XX-NN."""
    return re.sub(r"\d", "N", re.sub("[A-Z]", "X", text))


def _on_presence(base: str, suite: Suite, tool: Tool, parameter: Parameter) -> list[Sentences]:
    if conditions := needed_when(tool, parameter):
        advice = [" ".join([*map(in_words, conditions), "Otherwise leave it out."])]
    elif parameter.required:
        advice = ["If the user has not said it, ask; never guess."] if any(each.ask for each in suite.samples) else []
    elif (default := parameter.schema.get("default")) is not None:
        advice = [f"Use {to_json(default)} unless the user says otherwise.", f"Defaults to {to_json(default)}."]
    else:
        advice = ["Optional: leave it out unless the user mentions it.", "Omit this key if the user did not name one."]
    return [*([f"{base}.", each] for each in advice), *([each, f"{base}."] for each in advice)]


def _for_tool(suite: Suite, tool: Tool, misses: list[Miss]) -> list[Sentences]:
    base = (tool.description.strip() or tool.name.replace("_", " ")).rstrip(".")
    wrong_calls = [miss for miss in misses if not miss.score]
    by_example, on_calling = _by_example(base, suite, tool), _on_calling(base, suite, tool, wrong_calls)
    if _parameters_lost(wrong_calls) > _parameters_lost(misses) / 2:
        return [*on_calling[:2], *by_example, *on_calling[2:]]
    return [*by_example, *(on_calling if wrong_calls else [])]


def _by_example(base: str, suite: Suite, tool: Tool) -> list[Sentences]:
    """A small model follows two whole calls where it ignores advice on each parameter."""
    lead = f"{base}. Example arguments: "
    room = (AZURE_DESCRIPTION_LENGTH - len(f"{lead} or ")) / 2
    labels = [call.arguments for sample in suite.samples for call in sample.expect or () if call.tool == tool.name]
    sparest_first = sorted((label for label in labels if label and not has_matcher(label)), key=len)
    texts = (to_json({name: label[name] for name in tool.root.children if name in label}) for label in sparest_first)
    calls = [call for call in dict.fromkeys(texts) if len(call) < room]
    return [[lead + " or ".join(calls[:2])]] if calls else []


def _on_calling(base: str, suite: Suite, tool: Tool, misses: list[Miss]) -> list[Sentences]:
    purpose = base.split(". ")[0]
    when = f"Call this whenever the user wants to {purpose[:1].lower()}{purpose[1:]}."
    needs = ", ".join(_required(tool))
    given = f" and has given {needs}" if needs else ""
    asks = "If one is missing, ask for it." if any(graded.sample.ask for graded, _ in misses) else ""
    return [
        *_against_words(base, suite, tool, misses),
        *_against_rival(base, suite, tool, misses),
        [when, "Call it once, with values from the whole conversation."],
        [f"{base}.", f"Use it only when the user asks for this{given}.", asks],
        [f"{base}.", f"Call it as soon as the conversation gives {needs}." if needs else "", asks],
    ]


def _against_words(base: str, suite: Suite, tool: Tool, misses: list[Miss]) -> list[Sentences]:
    """Wordings for a model that mostly answers in words, or asks for what the call does not need."""
    spoken = [graded for graded, _ in misses if graded.grade.outcome == "no_call"]
    if len(spoken) <= len(misses) / 2:
        return []
    [(name, _)] = Counter(call.tool for graded in spoken for call in graded.sample.expect or ()).most_common(1)
    needs = f"the {listing(_required(suite.tools_by_name[name]) or ['arguments'], 8)} from the whole conversation"
    if name != tool.name:
        advice = f"First extract {needs} and call {name}.", f"Never ask for its values: call {name} first."
        return [[f"{base}.", each] for each in advice]
    optional = list(dict.fromkeys(each for graded in spoken for each in asked_needlessly(graded)))
    unasked = f"Never ask for {listing(optional, 8)}: call without." if optional else ""
    return [
        [f"Extract {needs} and call this function.", f"{base}."],
        ["You MUST call this tool instead of replying in words.", f"{base}.", unasked],
    ]


def _against_rival(base: str, suite: Suite, tool: Tool, misses: list[Miss]) -> list[Sentences]:
    """Wordings that settle the commonest mix-up of this tool with another."""
    mix_ups = Counter(
        (meant.tool, called.tool)
        for graded, _ in misses
        for meant in graded.sample.expect or ()
        for called in graded.grade.calls
        if meant.tool != called.tool and called.tool in suite.tools_by_name and tool.name in (meant.tool, called.tool)
    )
    if not mix_ups:
        return []
    [(commonest, _)] = mix_ups.most_common(1)
    meant, called = (suite.tools_by_name[name] for name in commonest)
    lacking = " and ".join(name for name in _required(called) if name not in _required(meant))
    if tool.name == called.name:
        return [
            [f"{base}.", f"Only if the user has given {lacking or 'all it needs'}; otherwise use {meant.name}."],
            [f"{base}, once the user has confirmed it.", f"Not for this: {meant.description or meant.name}"],
        ]
    when = f"until the user has given {lacking}" if lacking else "if in doubt"
    advice = f"Use this, not {called.name}, {when}.", f"Always call this first, before {called.name}."
    return [[f"{base}.", each] for each in advice]


def _required(tool: Tool) -> list[str]:
    return [child.name for child in tool.root.children.values() if child.required]


# A second model, the writer, gives its wordings by calling this tool.
_DESCRIPTIONS = {"type": "array", "items": {"type": "string"}}
_ARGUMENTS = {"type": "object", "properties": {"descriptions": _DESCRIPTIONS}, "required": ["descriptions"]}
_WRITERS_OFFER = Offer([Tool("propose", "Propose new descriptions.", _ARGUMENTS)], Variant(BASELINE, {}))


def writers_request(suite: Suite, path: str, misses: list[Miss]) -> Request:
    tool, _ = find(suite.tools, path)
    paragraphs = [
        f"A model is given the tool {tool.name} ({tool.description}) with this schema: {to_json(tool.parameters)}",
        f"It gets {path} wrong in these cases:",
    ]
    offer = Offer(suite.tools, suite.variant(BASELINE))
    for graded, score in misses[:8]:
        steps = Lookups(suite, graded.sample, offer).messages(graded.trial.earlier)
        expected, got = wanted(graded), said(graded)[:300]
        if score:
            expected, got = shown(score.expected) or "nothing", shown(score.actual) or "nothing"
        conversation = suite.transcript(graded.sample, steps)[-600:]
        paragraphs.append(f"Conversation: {conversation}\nWanted: {expected}\nGot: {got}")
    task = f"Call propose with two short, different descriptions for {path} that would prevent mistakes of this kind."
    return Request(_WRITERS_OFFER.wire, [{"role": "user", "content": "\n\n".join([*paragraphs, task])}])


def writers_proposals(reply: Reply) -> list[str]:
    """The two that were asked for, as far as the reply has them."""
    try:
        calls = usable_calls(reply, _WRITERS_OFFER)
    except Malformed:
        return []
    texts: list[Any] = []
    for _, arguments in calls:
        given = arguments.get("descriptions")
        texts += given if isinstance(given, list) else [given]
    return [text.strip() for text in texts if isinstance(text, str) and text.strip()][:2]
