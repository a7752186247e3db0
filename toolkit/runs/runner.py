"""Getting replies, in rounds, through the cache and within a cost limit. Every request to a model goes this way."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from threading import Event, Thread
from time import monotonic
from typing import NamedTuple

from toolkit.errors import ParamlabError
from toolkit.models import Model, backend_of
from toolkit.models.exchange import FILTERED, Backend, Reply, Request
from toolkit.runs import cache
from toolkit.runs.cache import Job, jobs_of

BATCH_GROWTH = 16  # under a cost limit, each batch is at most this many times the last
# A trial takes a few passes, and as many again if the model changes. This ends it where that never settles.
MOST_PASSES = 8

Sequels = Callable[["Round"], list[Job]]  # the jobs that the replies so far call for


class Stage(NamedTuple):
    """Where a round stands in a task that takes several."""

    name: str
    done: int = 0  # the calls of the rounds before it
    most: int = 0  # those of the whole task, if that is known


@dataclass
class Runner:
    """What lasts from one round to the next: the money spent, an order to stop, and which model answers to a name."""

    use_cache: bool = True
    max_cost: float | None = None
    watch: Callable[["Round"], None] | None = None  # given each round, on the caller's thread, while it is under way
    stage: Stage | None = None  # of the next round, for the watcher to show
    spent: float = 0.0  # counted only under a `max_cost`
    stopping: Event = field(default_factory=Event)
    why_stopped: str = ""
    latest: dict[Model, Reply] = field(default_factory=dict)  # the newest reply that names the model that answered
    _current: "Round | None" = None

    def round(self, jobs: list[Job], *, verify: bool = False, sequels: Sequels | None = None) -> "Round":
        """Block until each job has its reply, or the round is stopped, interrupted or ended by its `failure`.

        With `verify`, as for a gate, no cached reply is used unless it is known to be from today's model.
        Any `sequels` join the round, and are sent in a further pass.
        """
        current = Round(self, jobs, verify, sequels)
        for model, own in current.jobs.items():
            if self.max_cost is not None and own[0].cost() is None:
                raise ParamlabError(
                    f"the price of {model.name} is not known, so its cost cannot be capped. Give its price (--price)."
                )
        # On a thread of its own, it works the same in a script, a kernel and a widget.
        Thread(target=current.work, name="paramlab run", daemon=True).start()
        self._current = current
        try:
            while not current.over.is_set():
                try:
                    self._wait(current)
                except KeyboardInterrupt:
                    self.interrupt("It was interrupted.")
        finally:
            if not current.over.is_set():  # the watcher failed
                self.abandon("It was interrupted.")
                current.over.wait()
        return current

    def _wait(self, current: "Round") -> None:
        if self.watch:
            self.watch(current)
        while not current.over.wait(0.1):  # in short waits, which an interrupt can break on every platform
            pass

    def ask(self, model: Model, *requests: Request) -> list[Reply]:
        """A model's reply to each request. It needs no suite."""
        jobs = list(jobs_of([(model, request, 0) for request in requests]))
        finished = self.round(jobs)
        if finished.failure:
            raise finished.failure
        return [finished.reply(job) for job in jobs]

    def stop(self, reason: str = "It was stopped.") -> None:
        """Send nothing more, in this round or a later one. Any thread may call it."""
        self.why_stopped = self.why_stopped or reason
        self.stopping.set()

    def abandon(self, reason: str = "It was stopped.") -> None:
        """Stop, and do not wait for the replies in flight."""
        self.stop(reason)
        if self._current:
            self._current.abandon()

    def interrupt(self, reason: str = "It was stopped.") -> None:
        """A user's Stop. The first keeps the replies in flight, and a second abandons them."""
        if self.stopping.is_set():
            self.abandon(reason)
        else:
            self.stop(reason)

    def resume(self) -> None:
        self.stopping.clear()
        self.why_stopped = ""


class Round:
    """Some jobs, and the replies to them so far. It can be read at any time."""

    def __init__(self, runner: Runner, jobs: list[Job], verify: bool, sequels: Sequels | None = None) -> None:
        self._runner, self._verify, self._sequels = runner, verify, sequels
        self.jobs: dict[Model, list[Job]] = defaultdict(list)
        self._keys: set[bytes] = set()
        self._first = self._add(jobs)
        self.arrived: dict[bytes, Reply] = {}
        self.cached: set[bytes] = set()  # the keys of the replies that came from the cache
        self.started, self.seconds, self.new_calls, self.over = _now(), 0.0, 0, Event()
        self.failure: Exception | None = None  # what ended the round, for the caller to raise
        self._backend: Backend | None = None
        self._asking: Model | None = None

    @property
    def total(self) -> int:
        return len(self._keys)

    @property
    def progress(self) -> float:
        """In replies, with a share for those being written: a local model's first ones take many seconds."""
        return min(self.total, len(self.arrived) + (self._backend.underway if self._backend else 0))

    @property
    def asking(self) -> Model:
        """The model whose turn it is."""
        return self._asking or next(iter(self.jobs))

    @property
    def stage(self) -> str:
        """Its place in a longer task, if it is part of one."""
        name, done, most = self._runner.stage or Stage("")
        return f"{name} ({min(most, done + len(self.arrived)):,} of at most {most:,} calls in all)" if most else name

    @property
    def notice(self) -> str:
        """What is holding the replies up, if anything."""
        notice = self._backend.notice() if self._backend else ""
        return f"{self.asking.label}: {notice}" if notice and len(self.jobs) > 1 else notice

    def abandon(self) -> None:
        if self._backend:
            self._backend.abandon()

    @property
    def stopped(self) -> str:
        """Why some replies have not arrived, if any have not."""
        return "" if len(self.arrived) == self.total else self._runner.why_stopped or "It is still running."

    def is_verified(self, model: Model) -> bool:
        """Whether its replies are known to be from today's model. The local one's weights are in the cache's keys."""
        keys = {job.key for job in self.jobs[model]} & self.arrived.keys()
        return model.is_local or not keys or (not keys <= self.cached and all(self.arrived[key].date for key in keys))

    def reply(self, job: Job) -> Reply:
        """It is an error if it has not arrived, or is from another model than the latest."""
        if not (reply := self.arrived.get(job.key)):
            return _missing(self.stopped)
        today = self._runner.latest.get(job.model, reply).model
        if reply.model and reply.model != today:
            return Reply(error=f"The reply is from {reply.model}, and the others from {today}. Name one model.")
        return reply

    def due(self) -> list[Job]:
        """What it would send, if the same models answer as before."""
        with cache.opened(in_use=self._runner.use_cache) as self._cache:
            self._read_cache(self._first)
            return [job for jobs in self._due(may_probe=True).values() for job in jobs]

    def work(self) -> None:
        began = monotonic()
        try:
            with cache.opened(in_use=self._runner.use_cache) as self._cache:
                new = self._first
                for number in range(MOST_PASSES):
                    self._read_cache(new)
                    self._send_all(self._due(may_probe=number == 0))
                    if not (new := self._add_sequels()):
                        break
                else:
                    self._runner.stop("The model that answers kept changing. Name one model.")
        except Exception as error:
            self._runner.stop(str(error))
            if isinstance(error, ParamlabError) and self.new_calls and self._runner.use_cache:
                error.args = (f"{error} The replies that arrived are kept.",)
            self.failure = error
        finally:
            self.seconds = round(monotonic() - began, 2)
            self.over.set()

    def _add(self, jobs: list[Job]) -> list[Job]:
        """It gives those that are new, since equal requests are sent once."""
        new = {job.key: job for job in jobs if job.key not in self._keys}
        self._keys.update(new)
        for job in new.values():
            self.jobs[job.model].append(job)
        return list(new.values())

    def _add_sequels(self) -> list[Job]:
        return self._add(self._sequels(self)) if self._sequels else []

    def _read_cache(self, jobs: list[Job]) -> None:
        """Take what it has for these jobs, and for as many of their sequels as that leads to."""
        latest = self._runner.latest
        while jobs:
            found = cache.find(self._cache, jobs)
            self.cached.update(found)
            self.arrived.update(found)
            models = {job.key: job.model for job in jobs}
            for key, reply in found.items():
                if reply.model and (models[key] not in latest or reply.date > latest[models[key]].date):
                    latest[models[key]] = reply
            jobs = self._add_sequels() if found else []

    def _due(self, *, may_probe: bool) -> dict[Model, list[Job]]:
        """What must be sent to each model. For a gate that lacks nothing, that is one job to probe with."""
        due, found = {}, self.arrived
        for model, jobs in self.jobs.items():
            if self._verify and not model.is_local:
                # A reply with no date was stored before replies named their model, so a gate cannot trust it.
                due[model] = [job for job in jobs if job.key not in found or not found[job.key].date]
                if may_probe and not due[model]:
                    due[model] = [next((job for job in jobs if found[job.key].model), jobs[0])]
            else:
                due[model] = [job for job in jobs if job.key not in found]
        return due

    def _send_all(self, due: dict[Model, list[Job]]) -> None:
        for model in filter(due.get, due):
            model.credentials()  # so that a missing key is found before any model is paid
            model.headers()
        for model, jobs in due.items():
            if jobs and self.arrived.get(jobs[0].key, Reply()).date:  # due, though it has a sound reply
                self._probe(*jobs)
            else:
                self._send(jobs)
            self._send(self._stale(model))

    def _probe(self, job: Job) -> None:
        """Learn who answers. If it is the same model the old reply stays, so that no retry turns it into a pass."""
        old = self.arrived[job.key]
        self._send([job])
        new = self.arrived.get(job.key)
        if not new or new.error:
            return
        if new.model == old.model:
            cache.keep(self._cache, job, old)
            self.arrived[job.key] = old
            self.cached.add(job.key)
        else:  # a name that came or went is a change too
            self._send([each for each in self.jobs[job.model] if self.arrived[each.key].model != new.model])

    def _stale(self, model: Model) -> list[Job]:
        """If any reply names another model than today's: those that do, and the cached ones that name none."""
        today = self._runner.latest.get(model, Reply()).model
        names = {job.key: self.arrived[job.key].model for job in self.jobs[model] if job.key in self.arrived}
        if set(names.values()) <= {today, ""}:
            return []
        stale = {key for key, name in names.items() if name != today and (name or key in self.cached)}
        return [job for job in self.jobs[model] if job.key in stale]

    def _send(self, jobs: list[Job]) -> None:
        """Get new replies to one model's jobs, in place of any that they have."""
        runner = self._runner
        for job in jobs:
            self.arrived.pop(job.key, None)
            self.cached.discard(job.key)
        if runner.max_cost is None or not any(job.cost() for job in jobs):
            self._send_batch(jobs)
            return
        # A call's cost is known only afterwards, so they go in batches that risk half of what is left.
        dearest, size = 0.0, 1
        while jobs and not runner.stopping.is_set():
            affordable = int((runner.max_cost - runner.spent) / max(dearest, jobs[0].cost() or 0))
            if affordable < 1:
                runner.stop(f"It reached the cost limit of ${runner.max_cost:g}.")
                return
            size = min(size, max(1, affordable // 2))
            batch, jobs = jobs[:size], jobs[size:]
            self._send_batch(batch)
            paid = [job for job in batch if job.key in self.arrived and self.arrived[job.key].error in ("", FILTERED)]
            costs = [job.cost(self.arrived[job.key]) or 0 for job in paid]
            runner.spent += sum(costs)
            dearest, size = max([dearest, *costs]), size * BATCH_GROWTH

    def _send_batch(self, jobs: list[Job]) -> None:
        def deliver(index: int, reply: Reply) -> None:
            job, reply = jobs[index], reply._replace(date=_now())
            if reply.model:
                self._runner.latest[job.model] = reply
            self.arrived[job.key] = reply
            if not reply.error:
                self.new_calls += 1
                cache.keep(self._cache, job, reply)

        if jobs and not self._runner.stopping.is_set():
            self._asking, self._backend = jobs[0].model, backend_of(jobs[0].model)
            self._backend.answer([job.request for job in jobs], deliver, self._runner.stopping)


@lru_cache(maxsize=8)
def _missing(why: str) -> Reply:
    return Reply(error=f"No reply. {why}")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
