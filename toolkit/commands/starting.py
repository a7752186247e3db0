"""`paramlab new`, and the flags that name where tools live."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from toolkit.commands.terminal import DONE, say

if TYPE_CHECKING:
    from toolkit import Suite


def new(options: Namespace) -> int:
    from toolkit.starter import create

    create(options.folder, options.source and Path(options.source), options.example)
    say(f"Made {options.folder}. Open it with: jupyter lab {options.folder / 'start.ipynb'}")
    return DONE


def with_source(suite: "Suite", options: Namespace) -> "Suite":
    return suite
