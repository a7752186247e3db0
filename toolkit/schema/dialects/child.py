"""A user's program as a child process: ending all that it starts, and quoting what it printed."""

import os
import re
import sys
from collections.abc import Sequence
from typing import IO

from toolkit.words import clipped, without_credentials

# Once the program or its parent has gone, however that came about, the rest of the program's process group goes too.
_WATCH = "while kill -0 $PPID && kill -0 $$; do sleep 0.1; done; kill -s KILL -- -$$"
SECRET_NAME = re.compile(r"(?i)token|key|secret|passw|credential|auth")


def watched(command: Sequence[str]) -> list[str]:
    """For a new session. Windows has no such groups: there the MCP SDK ends a server's job object."""
    if sys.platform == "win32":
        return list(command)
    return ["/bin/sh", "-c", f'( ({_WATCH}) </dev/null >/dev/null 2>&1 & ); exec "$@"', "sh", *command]


def last_words(output: IO[bytes]) -> str:
    """The end of what was printed to a file, to follow a sentence."""
    output.seek(max(0, output.seek(0, os.SEEK_END) - 20_000))
    text = without_secrets(re.sub(r"\x1b\[[\d;]*m", "", output.read().decode(errors="replace")))
    lines = [f"  {clipped(line.rstrip(), 300)}" for line in text.splitlines() if line.strip()]
    return "\n".join([" Its last words:", *lines[-12:]]) if lines else ""


def without_secrets(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= 8 and SECRET_NAME.search(name):
            text = text.replace(value, "…")
    return without_credentials(re.sub(r"(?<=://)[^/\s]+@", "…@", text))
