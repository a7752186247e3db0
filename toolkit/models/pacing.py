"""How fast to send: as fast as the server keeps up with, and no faster."""

import asyncio
from collections import deque

FIRST, MOST = 16, 128


class Pace:
    """A number of requests in flight, which climbs by itself, and a rate, which the first 429 brings in."""

    def __init__(self, concurrency: int | None, timeout: float) -> None:
        self.now = asyncio.get_running_loop().time
        self.last_success = self.now()
        self._most, self._timeout = concurrency or MOST, timeout
        self._allowed, self._in_flight = concurrency or FIRST, 0
        self._quickest = float("inf")
        self._rate: float | None = None
        self._ceiling: float | None = None  # the rate that was getting through when the server last refused
        self._next_start = self._slowed_at = self._spell_began = self._paused_until = float("-inf")
        self._admitted: deque[float] = deque(maxlen=10_000)  # the start of each request that has not been refused
        self._freed = asyncio.Event()

    async def turn(self) -> float:
        """Wait until another request may start, and give the time. One caller at a time."""
        while self._in_flight >= self._allowed:
            self._freed.clear()
            await self._freed.wait()
        while (wait := max(self._next_start, self._paused_until) - self.now()) > 0:
            await asyncio.sleep(wait)
        started = self.now()
        if self._rate:
            self._next_start = max(self._next_start, started - 0.02) + 1 / self._rate
            if self.last_success > self._slowed_at:
                self._rate += self._climb(self._rate)
        self._in_flight += 1
        self._admitted.append(started)
        return started

    def _climb(self, rate: float) -> float:
        """Steeply until a limit is found, gently near it, and ever faster once past it, in case it has risen."""
        if self._ceiling is None:
            return min(3.0, rate / 2)
        return min(1.0, 0.02 + 0.7 * max(0, rate / self._ceiling - 1))

    def done(self) -> None:
        self._in_flight -= 1
        self._freed.set()

    def succeeded(self, started: float) -> None:
        self.last_success = self.now()
        seconds = self.last_success - started
        self._quickest = min(self._quickest, seconds)
        if seconds > max(self._timeout / 4, 2 * self._quickest):  # they queue at the server, on their way to timing out
            self._allowed = max(1, self._allowed - 1)
        elif seconds < 3 * self._quickest + 0.05:
            self._allowed = min(self._most, self._allowed + 2)

    def stalled(self, started: float) -> None:
        if started > self._slowed_at:
            self._allowed, self._slowed_at = max(1, min(self._allowed, self._in_flight) // 2), self.now()

    def limited(self, started: float, wait: float | None) -> None:
        """Slow down once for each spell of refusals. All requests wait, unless the spell and its wait are brief."""
        now = self.now()
        if started in self._admitted:
            self._admitted.remove(started)
        if started <= self._slowed_at:
            return
        # A request that started since the last refusal, and was not refused, has ended that spell.
        is_new = any(self._slowed_at < start < started for start in reversed(self._admitted))
        self._spell_began = now if is_new or self._rate is None else self._spell_began
        if self._rate is None or (wait or 0) > 1 or now - self._spell_began > 0.15:
            self._paused_until = now + max(wait or 0, min(10, 0.1 + (now - self._spell_began) / 4))
        achieved = sum(start > now - 1 for start in self._admitted)
        if self._rate is None:
            self._rate = max(1.0, achieved)
            self._ceiling = self._rate if achieved > FIRST else None  # a short burst says little about the rate
        elif is_new:
            # After the first steep climb, the last second's mean is too low a guess.
            least = min(self._rate / 4, 10) if self._ceiling else self._rate / 2
            self._ceiling = max(0.1, least, min(self._rate, achieved))
            self._rate = 0.97 * self._ceiling
        self._slowed_at = now
