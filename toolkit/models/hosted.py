"""A model behind an OpenAI-compatible endpoint."""

import asyncio
import random
from collections import defaultdict, deque
from collections.abc import Sequence
from threading import Event
from typing import TYPE_CHECKING

from toolkit.errors import ServiceError
from toolkit.models.exchange import Deliver, Reply, Request
from toolkit.models.failures import Failure
from toolkit.models.pacing import Pace

if TYPE_CHECKING:
    from toolkit.models.connection import Connection
    from toolkit.models.model import Model

TRIES = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 120.0  # for a rate limit to lift
HOPELESS = 40  # requests given up in a row, with no success between


class HostedBackend:
    underway = 0.0

    def __init__(self, model: "Model", identity: str) -> None:
        self.model, self.identity = model, identity

    def answer(self, requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        if requests:
            asyncio.run(self._answer(requests, deliver, stop))

    async def _answer(self, requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        from toolkit.models.connection import Connection

        async with Connection(self.model) as connection:
            await _Sender(connection, requests, deliver, stop).send_all()


class _Sender:
    def __init__(self, connection: "Connection", requests: Sequence[Request], deliver: Deliver, stop: Event) -> None:
        self.connection, self.requests, self.deliver, self.stop = connection, requests, deliver, stop
        self.pace = Pace(connection.model.concurrency, connection.model.timeout)
        self.waiting, self.left = deque(range(len(requests))), set(range(len(requests)))
        self.tries: dict[int, float] = defaultdict(float)
        self.tasks: set[asyncio.Task[None]] = set()
        self.more, self.ended = asyncio.Event(), asyncio.Event()
        self.fatal: BaseException | None = None
        self.succeeded = self.given_up = 0

    async def send_all(self) -> None:
        dispatch = asyncio.create_task(self._dispatch())
        while not self.ended.is_set() and not self.stop.is_set():
            await asyncio.wait([ending := asyncio.create_task(self.ended.wait())], timeout=0.05)
            ending.cancel()
        dispatch.cancel()
        if self.tasks:  # what is in flight is paid for, so it gets a moment to arrive
            await asyncio.wait(self.tasks, timeout=2)
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(dispatch, *self.tasks, return_exceptions=True)
        if self.fatal:
            raise self.fatal

    async def _dispatch(self) -> None:
        while True:
            while not self.waiting:
                self.more.clear()
                await self.more.wait()
            started = await self.pace.turn()
            if self.stop.is_set() or self.ended.is_set():
                return
            task = asyncio.create_task(self._try(self.waiting.popleft(), started))
            self.tasks.add(task)
            task.add_done_callback(self.tasks.discard)

    async def _try(self, index: int, started: float) -> None:
        try:
            outcome = await self.connection.send(self.requests[index])
            if isinstance(outcome, Failure) and outcome.kind != "generation":
                self._failed(index, outcome, started)
            else:
                self.pace.succeeded(started)
                self.succeeded, self.given_up = self.succeeded + 1, 0
                reply = Reply(fault=outcome.message) if isinstance(outcome, Failure) else outcome
                self._finish(index, reply._replace(seconds=round(self.pace.now() - started, 4)))
        except Exception as error:
            self.fatal = self.fatal or error
            self.ended.set()
        finally:
            self.pace.done()

    def _failed(self, index: int, failure: Failure, started: float) -> None:
        kind, message, wait, advice = failure
        label = self.connection.model.label
        if kind == "fatal" or (kind == "unreachable" and not self.succeeded and self.tries[index]):
            raise ServiceError(f"{label}: {advice}", quoting=message)
        if (wait or 0) > LONGEST_WAIT or (
            kind == "limited" and self.pace.now() - self.pace.last_success > LONGEST_WAIT
        ):
            raise ServiceError(f"{label}: the rate limit does not lift. Run again later to go on.", quoting=message)
        if kind == "limited":
            self.pace.limited(started, wait)
        elif kind == "stalled":
            self.pace.stalled(started)
        self.tries[index] += 0.1 if kind == "limited" else 1  # a rate limit is seldom this request's doing
        if kind != "request" and self.tries[index] < TRIES:
            backoff = 0 if kind == "limited" else FIRST_WAIT * 2 ** (self.tries[index] - 1) * random.uniform(0.7, 1)
            asyncio.get_running_loop().call_later(wait or backoff, self._again, index)
            return
        self._finish(index, Reply(error=message))
        self.given_up += kind != "request"
        for other in list(self.left) if self.given_up >= HOPELESS else ():
            self._finish(other, Reply(error=f"Given up, after {HOPELESS} requests in a row had failed. {message}"))

    def _again(self, index: int) -> None:
        self.waiting.appendleft(index)
        self.more.set()

    def _finish(self, index: int, reply: Reply) -> None:
        self.deliver(index, reply)
        self.left.discard(index)
        if not self.left:
            self.ended.set()
