"""Choosing models, and testing the connection to one."""

from typing import Any

from toolkit.errors import ServiceError
from toolkit.models import Model
from toolkit.models.exchange import Request
from toolkit.runs.runner import Runner
from toolkit.widgets.markup import Html, button, el, row
from toolkit.widgets.model_form import LABEL, RARE, SETTINGS, USUAL, seat_with
from toolkit.widgets.page import Page
from toolkit.widgets.progress import Progress
from toolkit.widgets.state import Seat, State
from toolkit.words import clipped

_NO_ARGUMENTS = {"type": "object", "properties": {}}
_PING_TOOL = {"name": "ping", "description": "Call this to answer a ping.", "parameters": _NO_ARGUMENTS}
_PING = Request([{"type": "function", "function": _PING_TOOL}], [{"role": "user", "content": "Ping."}])


class ModelPicker(Page):
    """The first model or, with `several`, all of them."""

    def __init__(self, state: State, *, several: bool = False) -> None:
        super().__init__(state)
        self._several, self._test = several, Progress(self, abandons=True)
        self._removed: Model | None = None

    def draw(self) -> Any:
        yield map(self._form, self.state.seats if self._several else self.state.seats[:1])
        if self._test.is_running:
            yield self._test.html()
        elif self._several:
            add = button("+ Model", self._add_copy, look="quiet", title="Run on another model too")
            gone = self._removed
            yield el("div.actions", add, gone and button(f"Bring back {gone.label}", self._add, gone, look="quiet"))

    def _form(self, seat: Seat) -> Html:
        test = button("Test connection", self._start_test, seat, disabled=self._test.is_running)
        is_one_of_several = self._several and len(self.state.seats) > 1
        remove = is_one_of_several and button("Remove", self._remove, seat, aria_label=f"Remove {seat.model.label}")
        given = [SETTINGS.read(seat), LABEL.read(seat) and f"shown as {seat.model.label}"]  # they change a result
        summary = " · ".join(["More options", *(clipped(each, 80) for each in given if each)])
        rare = el("details.aside", el("summary", summary), row(seat, RARE))
        return el("div.stack.tight.model", row(seat, USUAL, el("div.actions", test, remove)), rare, data_name=id(seat))

    def _add_copy(self) -> None:
        """The next model is most often at the same address as the last."""
        self._add(self.state.models[-1])

    def _add(self, model: Model) -> None:
        self.state.seats.append(seat := Seat(model, self.state))
        seat_with(seat, model)
        self._removed = None if model is self._removed else self._removed
        self.aim(f'[data-name="{id(seat)}"] [name="Model"]', selects=True)

    def _remove(self, seat: Seat) -> None:
        self.state.seats.remove(seat)
        self._removed = seat.model
        self.say(f"Removed the model {seat.model.label}.", "info")

    def _start_test(self, seat: Seat) -> None:
        self._test.start(self._ping, seat.model, use_cache=False)

    def _ping(self, runner: Runner, model: Model) -> None:
        [reply] = runner.ask(model, _PING)
        if not reply.error:
            self.say(f"{model.label} answered in {reply.seconds:.1f} s.")
        elif runner.stopping.is_set():
            self.say(f"Stopped waiting for {model.label}.", "info")
        else:
            raise ServiceError(f"{model.label}: {reply.error}")
