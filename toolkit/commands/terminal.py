"""Speaking to the user of the command."""

import os
import sys
from typing import TextIO

from toolkit.errors import printable

DONE, FAILED, BAD_INPUT, INCOMPLETE = range(4)  # exit statuses


def say(text: str, stream: TextIO | None = None, *, is_data: bool = False) -> None:
    """A reader that has gone, as `head` does, changes nothing else: the files are written and the status stands."""
    stream = stream or sys.stdout
    try:
        print(text if is_data else f"{printable(text)}\n", end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def answer_to(question: str) -> str:
    """Its first letter, or nothing where nobody is at the keyboard."""
    try:
        return input(question).strip().lower()[:1] if sys.stdin.isatty() else ""
    except EOFError:  # Ctrl-D
        return ""
