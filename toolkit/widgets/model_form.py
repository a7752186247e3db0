"""A model's fields. Each edit makes a new `Model`, and none takes a secret to another address."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, count
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_yaml, to_json
from toolkit.models import Model
from toolkit.models.apis import APIS
from toolkit.models.flags import NOT_SENT
from toolkit.models.local.catalog import CATALOG
from toolkit.models.model import masked
from toolkit.schema.dialects.child import SECRET_NAME
from toolkit.widgets.markup import Choice, Field, Text, positive
from toolkit.widgets.state import Notice, Seat


def _changed(old: Model, **changes: Any) -> Model:
    """A change to None gives that option its default. `settings` replaces them all."""
    options: Json = {"name": old.name, "label": old.label, "settings": old.settings, "price": old.own_price}
    options |= {"concurrency": old.concurrency, "timeout": old.timeout, "transport": old.transport}
    options |= {"base_url": old.url, "api": old.api, "api_key_env": old.key_name, "headers_env": old.headers_env}
    options = {name: value for name, value in (options | changes).items() if value is not None}
    settings = options.pop("settings")
    return Model(**options, **settings)


def _renamed(old: Model, name: str) -> Model:
    fresh = Model(name or "local")
    if fresh.name == old.name:
        return old
    return _changed(old, name=name or "local", label=None, price=None) if fresh.is_local == old.is_local else fresh


def _moved(old: Model, address: str, api: str | None = None) -> Model:
    if address == old.endpoint:  # the address in view lacks any login or query that it was given with
        return old
    public = {name: value for name, value in old.settings.items() if masked({name: value}) == {name: value}}
    left_behind = dict.fromkeys(["api_key_env", "headers_env", "price", "transport"])
    return _changed(old, base_url=address or None, api=api, settings=public, **left_behind)


def _with_api(old: Model, api: str) -> Model:
    """At a provider's own address, another provider's API means that provider."""
    leaves = APIS[old.api].is_at_home(old.endpoint) and APIS[api].provider != APIS[old.api].provider
    return _moved(old, "", api) if leaves else _changed(old, api=api)


def _pairs(text: str, example: str) -> Json:
    with suppress(ParamlabError):  # its message might quote a secret
        pairs = parse_yaml(text if text.startswith("{") else f"{{{text}}}")
        if isinstance(pairs, dict) and all(isinstance(name, str) and re.fullmatch(r"[\w.-]+", name) for name in pairs):
            return pairs
    raise ParamlabError(f"Write them like this: {example}")


def _written(pairs: Json, form: Callable[[Any], str] = to_json) -> str:
    return ", ".join(f"{name}: {form(value)}" for name, value in pairs.items())


def _with_settings(old: Model, text: str) -> Model:
    shown, settings = masked(old.settings), {}
    for name, value in _pairs(text, "temperature: 0, max_tokens: 500").items():
        if name in shown and to_json(shown[name]) == to_json(value):
            value = old.settings[name]  # with any secret that it was given in Python
        elif masked({name: value}) != {name: value}:
            raise ParamlabError(f"`{name}` may hold a secret, so it is not taken here. Give it to Model(…) in Python.")
        elif name in NOT_SENT or name == "label":
            raise ParamlabError(f"`{name}` is no setting to send. Use its own field.")
        elif value is None:
            raise ParamlabError(f"Give `{name}` a value, as in temperature: 0")
        settings[name] = value
    return _changed(old, settings=settings)


def _with_headers(old: Model, text: str) -> Model:
    headers = _pairs(text, "x-team: TEAM_ID")
    for header, variable in headers.items():
        if not (isinstance(variable, str) and variable in os.environ):  # so that a pasted value is never drawn
            raise ParamlabError(f"For {header}, name an environment variable that is set. Never give its value.")
    return _changed(old, headers_env=headers)


def _with_price(old: Model, text: str) -> Model:
    try:
        price = tuple(map(float, text.split(","))) if text else None
    except ValueError:
        price = ()  # which Model refuses, in its own words
    return _changed(old, price=price)


def secret_variables() -> dict[str, str]:
    """A key or token is only ever named, by its environment variable, so none can reach a widget."""
    return {name: name for name in sorted(os.environ) if SECRET_NAME.search(name)}


def _key_variables(seat: Seat) -> dict[str, str]:
    model = seat.model
    usual = f"{APIS[model.api].provider}_API_KEY" if model.is_usual_endpoint else "No key"
    chosen = _key_variable(model)
    return {"": usual} | secret_variables() | ({chosen: chosen} if chosen else {})


def _key_variable(model: Model) -> str:
    return _variable(model.key_name) if model.key_name else ""


def _variable(name: str) -> str:
    """A name that is not in the environment may be a secret, pasted in the wrong place."""
    return name if name in os.environ else "(not set)"


def seat_with(seat: Seat, model: Model) -> None:
    """Results tell models apart by their labels, so one that is taken gets a number."""
    taken = {other.model.label for other in seat.state.seats if other is not seat}
    labels = chain([model.label], (f"{model.name}-{place}" for place in count(2)))
    label = next(each for each in labels if each not in taken)
    seat.model = model if label == model.label else _changed(model, label=label)


def _has_secrets(model: Model) -> object:
    return model.key_name or model.headers_env or masked(model.settings) != model.settings


def _field(
    label: str,
    control: Text | Choice,
    read: Callable[[Model], object],
    edit: Callable[[Model, str], Model],
    *,
    is_hosted: bool = True,
    look: str = "",
) -> Field[Seat]:
    def applies(seat: Seat) -> bool:
        return not (is_hosted and seat.model.is_local)

    def apply(seat: Seat, text: str) -> None:
        old = seat.model
        if applies(seat):  # an edit may come late
            seat_with(seat, edit(old, text.strip()))
        if seat.model.url not in (old.url, "") and _has_secrets(old):
            seat.state.notices[seat] = Notice("The key and headers were for the old address. Choose them again.")

    return Field(label, control, lambda seat: str(read(seat.model) or ""), apply, applies, look)


_NAMES = Text(suggestions=[f"local:{name}" for name in CATALOG])
USUAL = [
    _field("Model", _NAMES, lambda model: model.name, _renamed, is_hosted=False, look="wide"),
    _field("Address", Text("http://localhost:11434/v1"), lambda model: model.endpoint, _moved, look="wide"),
    _field(
        "Key variable", Choice(_key_variables), _key_variable, lambda old, to: _changed(old, api_key_env=to or None)
    ),
]
SETTINGS = _field(
    "Settings",
    Text("temperature: 0, max_tokens: 500"),
    lambda model: _written(masked(model.settings)),
    _with_settings,
    is_hosted=False,
    look="wide",
)
LABEL = _field(
    "Shown as",
    Text("Its name"),
    lambda model: model.label != model.name and model.label,
    lambda old, text: _changed(old, label=text),
    is_hosted=False,
)
RARE = [
    SETTINGS,
    LABEL,
    _field("API", Choice(list(APIS)), lambda model: model.api, _with_api),
    _field(
        "Time-out, in seconds",
        Text(),
        lambda model: f"{model.timeout:g}",
        lambda old, text: _changed(old, timeout=positive(text, float)),
    ),
    _field(
        "Requests at once",
        Text("Automatic"),
        lambda model: model.concurrency,
        lambda old, text: _changed(old, concurrency=positive(text, int)),
    ),
    _field(
        "US$ a million tokens: in, out",
        Text("The list price"),
        lambda model: ", ".join(f"{each:g}" for each in model.own_price or ()),
        _with_price,
    ),
    _field(
        "Further headers, by variable",
        Text("x-team: TEAM_ID"),
        lambda model: _written(model.headers_env, _variable),
        _with_headers,
        look="wide",
    ),
]
