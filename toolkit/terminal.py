"""Printing, for the command."""

import os
import sys
from typing import TextIO

from toolkit.errors import printable


def say(text: str, stream: TextIO | None = None) -> None:
    write(f"{printable(text)}\n", stream or sys.stdout)


def write(text: str, stream: TextIO) -> None:
    """A reader that has gone, as `head` does, changes nothing else: the files are written and the status stands."""
    try:
        print(text, end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
