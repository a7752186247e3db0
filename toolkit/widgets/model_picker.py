"""Choosing a model, and asking it one thing."""

import os
import re
from typing import Any

from toolkit.errors import ServiceError
from toolkit.files import Json
from toolkit.models import Model
from toolkit.models.apis import APIS
from toolkit.models.exchange import Reply, Request
from toolkit.models.local.catalog import CATALOG
from toolkit.runs.runner import Runner
from toolkit.widgets.markup import Choice, Field, Text, button, row
from toolkit.widgets.page import Page
from toolkit.widgets.progress import waiting_for as waiting_for
from toolkit.widgets.state import State

_NO_ARGUMENTS = {"type": "object", "properties": {}}
_PING_TOOL = {"name": "ping", "description": "Call this to answer a ping.", "parameters": _NO_ARGUMENTS}
_PING = Request([{"type": "function", "function": _PING_TOOL}], [{"role": "user", "content": "Ping."}])


def _model_field(changed: str, label: str, control: Text | Choice, look: str = "") -> Field[State]:
    """`changed` is an attribute of the model. A local one has only a name."""

    def edit(state: State, text: str) -> None:
        old, text = state.model, text.strip()
        name = (text or "local") if changed == "name" else old.name
        kept: Json = {"api_key_env": (text or None) if changed == "key_name" else old.key_name}
        if changed == "key_name":
            kept["price"] = old.own_price
        if old.is_local == Model(name).is_local:
            kept |= {"concurrency": old.concurrency, "timeout": old.timeout, **old.settings}
        if changed == "endpoint" and text != old.endpoint:
            state.model = Model(name, base_url=text or None, **kept)
        else:  # the address in view lacks any login or query that it was given with
            state.model = old.beside(name, **kept)

    def applies(state: State) -> bool:
        return changed == "name" or not state.model.is_local

    return Field(label, control, lambda state: getattr(state.model, changed) or "", edit, applies, look)


def _key_variables(state: State) -> dict[str, str]:
    """A key is only ever named, by its environment variable, so none can reach a widget."""
    model = state.model
    usual = f"{APIS[model.api].provider}_API_KEY" if model.is_usual_endpoint else "No key"
    names = [name for name in sorted(os.environ) if re.search("KEY|TOKEN", name) or name == model.key_name]
    return {"": usual} | {name: name for name in names}


_MODEL = [
    _model_field("name", "Model", Text(suggestions=[f"local:{name}" for name in CATALOG]), "wide"),
    _model_field("endpoint", "Address", Text("http://localhost:11434/v1"), "wide"),
    _model_field("key_name", "Key variable", Choice(_key_variables)),
]


class ModelPicker(Page):
    def draw(self) -> Any:
        return row(self.state, _MODEL, button("Test connection", self._test))

    def _test(self) -> None:
        self.say(waiting_for(self.state.model), "info")
        self.in_background(self._ping, self.state.model)

    def _ping(self, model: Model) -> None:
        reply = reply_of(Runner(use_cache=False), model, _PING)
        self.say(f"{model.label} answered in {reply.seconds:.1f} s.")


def reply_of(runner: Runner, model: Model, request: Request) -> Reply:
    [reply] = runner.ask(model, request)
    if reply.error:
        raise ServiceError(reply.error)
    return reply
