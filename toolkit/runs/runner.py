"""Carrying out a plan on a worker thread, so that it works the same in a script, a kernel and a widget."""

from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Event, Thread
from time import monotonic

from toolkit.errors import ParamlabError
from toolkit.models import Model
from toolkit.models.exchange import Reply
from toolkit.models.prices import price_of
from toolkit.runs import cache
from toolkit.runs.plan import Job, Plan, likely_cost
from toolkit.runs.record import Record, Trial


class Runner:
    """Starts at once. `record()` can be read at any time, and holds an `error` trial for each reply still to come."""

    def __init__(self, plan: Plan, *, max_cost: float | None = None) -> None:
        self.plan, self.total = plan, len({job.key for job in plan.jobs})
        self.error: Exception | None = None  # what ended the run, for the caller to raise or show
        self.new_calls = 0
        self.spent = 0.0  # counted only under a `max_cost`
        self._max_cost = max_cost
        self._replies: dict[bytes, Reply] = {}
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

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the run has ended."""
        return self._finished.wait(timeout)

    def stop(self, reason: str = "It was interrupted.") -> None:
        self._stopped = self._stopped or reason
        self._stop.set()

    def record(self) -> Record:
        plan, replies = self.plan, self._replies.copy()
        stopped = (self._stopped or "It is still running.") if len(replies) < self.total else ""
        unsent = Reply(error=f"No reply. {stopped}")
        return Record(
            plan.suite,
            [model.written() for model in plan.models],
            [
                Trial(job.model.label, job.variant, job.sample, job.repeat, replies.get(job.key, unsent))
                for job in plan.jobs
            ],
            plan.strict,
            plan.repeats,
            plan.mixes,
            self._started.isoformat(timespec="seconds"),
            round(self._seconds or monotonic() - self._began, 2),
            self.new_calls,
            stopped,
        )

    def _work(self) -> None:
        try:
            with cache.opened(in_use=self.plan.use_cache) as store:
                jobs = {job.key: job for job in self.plan.jobs}  # equal requests are sent once
                self._replies.update(store.find(list(jobs)))
                new = {
                    m: [job for key, job in jobs.items() if job.model is m and key not in self._replies]
                    for m in self.plan.models
                }
                for model in filter(new.get, new):
                    model.credentials()  # so that a missing key is found before any model is paid
                for model in filter(new.get, new):
                    self._send_within_budget(model, new[model], store)
        except Exception as error:
            self.error = error
            self.stop(str(error))
        finally:
            self._seconds = monotonic() - self._began
            self._finished.set()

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
            self._replies[jobs[index].key] = reply
            if not reply.error:
                self.new_calls += 1
                store.keep(jobs[index].key, reply)

        if not self._stop.is_set():
            model.backend().answer([job.request for job in jobs], deliver, self._stop)
