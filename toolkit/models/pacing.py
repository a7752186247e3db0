"""How fast to send: as fast as the server keeps up with, and no faster."""

import asyncio
from collections import deque
from time import monotonic

FIRST, MOST = 16, 128


class Pace:
    """A number of requests in flight, which climbs by itself, and a rate, which the first 429 brings in."""

    def __init__(self, concurrency: int | None, timeout: float) -> None:
        self.most, self.timeout = concurrency or MOST, timeout
        self.allowed = float(concurrency or FIRST)
        self.in_flight = 0
        self.last_success = monotonic()
        self._quickest = float("inf")
        self._rate: float | None = None
        self._ceiling = 0.0  # the rate at which the server last refused
        self._next_start = self._slowed_at = self._paused_until = 0.0
        self._began = monotonic()
        self._starts: deque[float] = deque(maxlen=2000)  # of the requests that went through
        self._freed = asyncio.Event()

    async def turn(self) -> None:
        """Wait until another request may start. One caller at a time."""
        while self.in_flight >= int(self.allowed):
            self._freed.clear()
            await self._freed.wait()
        while (wait := max(self._next_start, self._paused_until) - monotonic()) > 0:
            await asyncio.sleep(wait)
        if self._rate:
            self._next_start = max(self._next_start, monotonic() - 0.02) + 1 / self._rate
        self.in_flight += 1

    def done(self) -> None:
        self.in_flight -= 1
        self._freed.set()

    def succeeded(self, started: float) -> None:
        self.last_success = monotonic()
        self._starts.append(started)
        seconds = self.last_success - started
        self._quickest = min(self._quickest, seconds)
        if seconds > self.timeout / 4:  # requests are queueing at the server, on their way to timing out
            self.allowed = max(1.0, self.allowed - 1)
        elif seconds < 3 * self._quickest + 0.05:
            self.allowed = min(self.most, self.allowed + 2)
        if self._rate:  # quickly back to just under the limit, then a slow probe for a higher one
            near_limit = 0.97 * self._ceiling < self._rate < 1.1 * self._ceiling
            self._rate += 0.004 if near_limit else 0.1

    def stalled(self, started: float) -> None:
        if started > self._slowed_at:
            self.allowed, self._slowed_at = max(1.0, min(self.allowed, self.in_flight) / 2), monotonic()

    def limited(self, started: float, wait: float | None) -> None:
        """Slow down once for each burst of refusals, and pause for as long as the server asked."""
        now = monotonic()
        self._paused_until = max(self._paused_until, now + (wait or 0))
        if started < self._slowed_at:
            return
        window = min(10.0, max(1.0, now - self._began))
        achieved = sum(start > now - window for start in self._starts) + self.in_flight - 1
        self._ceiling = self._rate or max(1.0, achieved / window)
        self._rate, self._slowed_at = max(0.2, 0.9 * self._ceiling), now
        if wait is None:
            self._paused_until = now + max(0.1, 1 / self._rate)
