"""How a user says a value, and how to find it again in a message. All of it is English."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from random import Random
from typing import Any, NamedTuple

from toolkit.words import words

NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
MONTHS = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
]  # fmt: skip

DAY = re.compile(r"\d{4}-\d\d-\d\d")
CLOCK = re.compile(r"([01]\d|2[0-3]):[0-5]\d(:00)?")
_INSTANT = re.compile(rf"(?P<day>{DAY.pattern})T(?P<clock>{CLOCK.pattern})(?P<zone>Z?)")


class Saying(NamedTuple):
    words: str  # as the writer is given it
    pattern: str  # finds it in a message, in any spelling that leaves no doubt


def today_in(prompt: str) -> date | None:
    """The date that a system prompt gives as today's."""
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        if found := re.search(r"(?i)\b(?:today|current date)\b([^.\n]*\d{4}[^.\n]*)", prompt):
            return parser.parse(found[1], fuzzy=True).date()
    return None


class Speaker(NamedTuple):
    today: date | None  # where the model is not told it, every date needs its year
    names: Mapping[str, str]  # what people call a code, such as an airport's
    random: Random

    def say(self, value: Any, *, is_choice: bool = False) -> Saying:
        if isinstance(value, int | float):
            return self._number(value)
        if value in self.names:
            return _phrase(self.names[value])
        if is_choice and words(value):
            return Saying(" ".join(words(value)), _whole(r"[\W_]*".join(words(value)) + "s?"))
        with suppress(ValueError):
            if DAY.fullmatch(value):
                return self._day(date.fromisoformat(value))
            if CLOCK.fullmatch(value):
                return _clock(time.fromisoformat(value))
            if instant := _INSTANT.fullmatch(value):
                return self._instant(instant)
        return _phrase(value)

    def _number(self, value: float) -> Saying:
        plain = str(value).removesuffix(".0")
        spellings = [plain, f"{value:,}".removesuffix(".0"), f"{value:,.2f}" if round(value, 2) == value else plain]
        named = [NUMBERS[int(value)]] if value in range(len(NUMBERS)) else []
        pattern = "|".join(map(re.escape, spellings + named))
        return Saying(self.random.choice([plain, *named]), rf"(?<![\w.,-])(?:{pattern})(?!\w|[.,]\d)")

    def _day(self, day: date) -> Saying:
        if self.today and day == self.today + timedelta(1):
            return _phrase("tomorrow")
        month, number = MONTHS[day.month - 1], rf"0?{day.day}(?:st|nd|rd|th)?"
        is_year_plain = self.today and day > self.today and day.year == self.today.year
        spoken = self.random.choice([f"{day.day} {month}", f"{month} {day.day}"])
        named = rf"(?:{month}|{month[:3]}\.?)"
        year = rf"(?:,? {day.year}){'?' if is_year_plain else ''}"
        pattern = rf"(?:{number} (?:of )?{named}|{named} (?:the )?{number}){year}|{day}"
        return Saying(spoken if is_year_plain else f"{spoken} {day.year}", _whole(pattern))

    def _instant(self, parts: re.Match[str]) -> Saying:
        day, clock = self.say(parts["day"]), self.say(parts["clock"])
        zone = " UTC" if parts["zone"] else ""
        at = f"{clock.pattern}{zone}"
        return Saying(
            f"{day.words} at {clock.words}{zone}", rf"{day.pattern},? (?:at )?{at}|{at} (?:on )?{day.pattern}"
        )


def _clock(clock: time) -> Saying:
    hour, half = clock.hour % 12 or 12, "a" if clock.hour < 12 else "p"
    minutes = f":{clock.minute:02}" if clock.minute else ""
    pattern = rf"{hour}{minutes or '(?::00)?'} ?{half}\.?m|{clock:%H:%M}(?! ?[ap]\.?m)"
    return Saying(f"{hour}{minutes} {half}m", _whole(pattern))


def _phrase(text: str) -> Saying:
    return Saying(text, _whole(r"\s+".join(map(re.escape, text.split()))))


def _whole(pattern: str) -> str:
    """Not as a part of a longer word, path or address."""
    return rf"(?<![\w/@-])(?<!\w\.)(?:{pattern})(?![\w@]|[./-]\w)"
