"""Carrying out a plan on a worker thread, so that it works the same in a script, a kernel and a widget."""

from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Event, Thread
from time import monotonic

from toolkit.errors import ParamlabError
from toolkit.models import Model
from toolkit.models.exchange import Backend, Reply
from toolkit.models.prices import price_of
from toolkit.runs import cache
from toolkit.runs.plan import Job, Plan, likely_cost
from toolkit.runs.record import Record, Trial


class Runner:
    """Starts at once. `record()` can be read at any time, and holds an `error` trial for each reply still to come.

    With `verify`, as for a gate, no cached reply is used unless it is known to be from the model that answers today.
    """

    def __init__(self, plan: Plan, *, max_cost: float | None = None, verify: bool = False) -> None:
        self.plan, self.total = plan, len({job.key for job in plan.jobs})
        self.error: Exception | None = None  # what ended the run, for the caller to raise or show
        self.new_calls = 0
        self.spent = 0.0  # counted only under a `max_cost`
        self._max_cost, self._verify = max_cost, verify
        self._replies: dict[bytes, Reply] = {}
        self._cached: set[bytes] = set()  # the keys of the replies that came from the cache
        self._answering: dict[Model, str] = {}  # the model that each server last named
        self._backend: Backend | None = None
        self._stop, self._finished, self._stopped = Event(), Event(), ""
        self._started, self._began, self._seconds = datetime.now(UTC), monotonic(), 0.0
        if max_cost is not None and (unpriced := [m.name for m in plan.models if not price_of(m.name, m.endpoint)]):
            raise ParamlabError(
                f"the price of {unpriced[0]} is not known, so its cost cannot be capped. Limit the samples."
            )
        Thread(target=self._work, name="paramlab run", daemon=True).start()

    @property
    def done(self) -> int:
        return len(self._replies)

    @property
    def progress(self) -> float:
        """The replies that have arrived, and a share of each that the local model is still writing."""
        return min(self.total, self.done + (self._backend.underway if self._backend else 0))

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the run has ended."""
        return self._finished.wait(timeout)

    def stop(self, reason: str = "It was interrupted.") -> None:
        self._stopped = self._stopped or reason
        self._stop.set()

    @property
    def is_verified(self) -> bool:
        """Whether every reply is known to be from today's model. The local one's weights are in the cache's keys."""
        hosted = [job for job in self.plan.jobs if not job.model.is_local and job.key in self._replies]
        heard = {job.model for job in hosted if job.key not in self._cached}
        return all(
            job.model in heard and (self._replies[job.key].date or job.model not in self._answering) for job in hosted
        )

    def record(self) -> Record:
        plan, replies, answering = self.plan, self._replies.copy(), self._answering.copy()
        stopped = (self._stopped or "It is still running.") if len(replies) < self.total else ""
        unsent = Reply(error=f"No reply. {stopped}")
        trials, cached = [], 0
        for job in plan.jobs:
            reply = replies.get(job.key, unsent)
            if reply.model and reply.model != (today := answering.get(job.model, reply.model)):
                reply = Reply(error=f"The reply is from {reply.model}, and the others from {today}. Name one model.")
            cached += job.key in self._cached and not reply.error
            trials.append(Trial(job.model.label, job.variant, job.sample, job.repeat, reply))
        return Record(
            plan.suite,
            [model.written() for model in plan.models],
            trials,
            plan.strict,
            plan.repeats,
            plan.mixes,
            self._started.isoformat(timespec="seconds"),
            round(self._seconds or monotonic() - self._began, 2),
            self.new_calls,
            stopped,
            cached,
        )

    def _work(self) -> None:
        try:
            with cache.opened(in_use=self.plan.use_cache) as store:
                jobs = {job.key: job for job in self.plan.jobs}  # equal requests are sent once
                self._replies.update(store.find(list(jobs)))
                self._cached.update(self._replies)
                own = {model: [job for job in jobs.values() if job.model is model] for model in self.plan.models}
                for model in own:
                    found = (self._replies[job.key] for job in own[model] if job.key in self._cached)
                    if newest := max(((reply.date, reply.model) for reply in found if reply.model), default=None):
                        self._answering[model] = newest[1]
                for model in own:
                    if self._verify or any(job.key not in self._cached for job in own[model]):
                        model.credentials()  # so that a missing key is found before any model is paid
                for model in filter(own.get, own):
                    self._complete(model, own[model], store)
        except Exception as error:
            self.error = error
            self.stop(str(error))
        finally:
            self._seconds = monotonic() - self._began
            self._finished.set()

    def _complete(self, model: Model, jobs: list[Job], store: cache.Cache) -> None:
        if new := [job for job in jobs if job.key not in self._cached]:
            self._send_within_budget(model, new, store)
        elif self._verify and not model.is_local:
            self._probe(model, jobs, store)
        if stale := self._stale(model, jobs):
            self._send_again(model, stale, store)

    def _probe(self, model: Model, jobs: list[Job], store: cache.Cache) -> None:
        """Learn who answers. If it is the same model the old reply stays, so that no retry turns it into a pass."""
        job = min(jobs, key=lambda job: not self._replies[job.key].model)
        old = self._replies[job.key]
        self._send_again(model, [job], store)
        if not (new := self._replies.get(job.key)) or new.error:
            return
        if new.model == old.model:
            store.keep(job.key, old)
            self._replies[job.key] = old
            self._cached.add(job.key)
        else:  # a name that came or went is a change too
            self._send_again(model, [each for each in jobs if self._replies[each.key].model != new.model], store)

    def _stale(self, model: Model, jobs: list[Job]) -> list[Job]:
        """The jobs whose reply is from another model than today's, or may well be."""
        if not (today := self._answering.get(model)):
            return []
        replies = [(job, self._replies[job.key]) for job in jobs if job.key in self._replies]
        if any(reply.model not in ("", today) for _, reply in replies):
            return [job for job, reply in replies if reply.model != today and (reply.model or job.key in self._cached)]
        return [job for job, reply in replies if self._verify and job.key in self._cached and not reply.date]

    def _send_again(self, model: Model, jobs: list[Job], store: cache.Cache) -> None:
        for job in jobs:
            del self._replies[job.key]
            self._cached.discard(job.key)
        self._send_within_budget(model, jobs, store)

    def _send_within_budget(self, model: Model, jobs: list[Job], store: cache.Cache) -> None:
        price = price_of(model.name, model.endpoint) if self._max_cost is not None else None
        if self._max_cost is None or not price or not any(price):
            self._send(model, jobs, store)
            return
        # A call's cost is known only afterwards, so they go in rounds that risk half of what is left.
        dearest, size = 0.0, 1
        while jobs and not self._stop.is_set():
            affordable = int((self._max_cost - self.spent) / max(dearest, likely_cost(jobs[0]) or 0))
            if affordable < 1:
                self.stop(f"It reached the cost limit of ${self._max_cost:g}.")
                return
            size = min(size, max(1, affordable // 2))
            self._send(model, jobs[:size], store)
            replies = [self._replies[job.key] for job in jobs[:size] if job.key in self._replies]
            costs = [
                price.of(reply.input_tokens, reply.output_tokens) or (0 if reply.error else likely_cost(jobs[0]) or 0)
                for reply in replies
            ]
            self.spent += sum(costs)
            jobs, size, dearest = jobs[size:], size * 16, max([dearest, *costs])

    def _send(self, model: Model, jobs: Sequence[Job], store: cache.Cache) -> None:
        def deliver(index: int, reply: Reply) -> None:
            reply = reply._replace(date=datetime.now(UTC).isoformat(timespec="seconds"))
            if reply.model:
                self._answering[model] = reply.model
            self._replies[jobs[index].key] = reply
            if not reply.error:
                self.new_calls += 1
                store.keep(jobs[index].key, reply)

        if not self._stop.is_set():
            self._backend = model.backend()
            self._backend.answer([job.request for job in jobs], deliver, self._stop)
