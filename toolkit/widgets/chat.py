"""Conversations and calls, as they are shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from toolkit.files import Json, to_json
from toolkit.messages import calls_of, text_of
from toolkit.schema.keywords import CONSTRAINTS
from toolkit.schema.tool import Parameter
from toolkit.schema.validation import Validator, Violation
from toolkit.widgets.markup import Html, chip, el, hint, joined, table
from toolkit.words import clipped

_CHECKED = {"enum", "const", "format"}.union(*CONSTRAINTS.values()) - {"items"}


def conversation(messages: Sequence[Json]) -> Html:
    return el("div.chat", map(bubble, messages), data_shows=":scope > :last-child")


def bubble(message: Json) -> Html:
    role, text = message["role"], clipped(text_of(message), 4000)
    if role in ("system", "developer"):
        return el("details.aside", el("summary", "System prompt"), el("div.words", text))
    calls = (el("code", clipped(str(call), 1000)) for call in calls_of(message))
    return el(f"div.bubble.{'from-user' if role == 'user' else ''}", el("span.role", role), text, calls)


def call_card(name: str, arguments: Json, validator: Validator | None) -> Html:
    """A call, and for each argument the constraints that it keeps or breaks."""
    return el("div.call", checked_call(name, arguments, validator))


def checked_call(name: str, arguments: Json, validator: Validator | None) -> Html:
    if not validator:
        title = el("div.actions", el("code", name), chip("no such tool", "bad"))
        return joined(title, el("pre.listing", to_json(arguments, 2)))
    broken, known = validator.violations(arguments), validator.tool.root.children
    rows = (
        (el("code", key), el("code.value", to_json(value)), _checks(key, known, broken))
        for key, value in arguments.items()
    )
    verdict = chip("breaks the schema", "bad") if broken else chip("valid", "good")
    return joined(
        el("div.actions", el("code", el("b", name)), verdict),
        table([], rows) if arguments else hint("No arguments"),
        (el("div.finding.bad", each.message) for each in broken if not each.at),
    )


def _checks(key: str, known: Mapping[str, Parameter], broken: Sequence[Violation]) -> Any:
    if key not in known:
        return chip("✗ not in the schema", "bad")
    if own := [each for each in broken if each.at[:1] == (key,)]:
        return [chip(f"✗ {clipped(each.message, 160)}", "bad") for each in own]
    held = [known[key].type, *(name for name in known[key].schema if name in _CHECKED)]
    return [chip(f"✓ {name}") for name in held if name]
