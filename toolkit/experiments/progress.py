"""The progress bar of a call that blocks, in a terminal or a notebook's cell."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import StringIO
from time import time
from typing import Any

from toolkit.errors import printable
from toolkit.runs.runner import Round

SLOW_FIRST_REPLIES = 8  # they wait for the tools to be read, so they say nothing of the pace
_COUNTS = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total}"

Screen = Iterator[tuple[Any, Callable[[str], object]]]  # a bar, and what shows it with the present notice


def progress_bar(current: Round) -> None:
    if current.over.wait(0.3):
        return
    options = {"total": current.total, "initial": len(current.arrived), "bar_format": _COUNTS, "smoothing": 0}
    screen = _in_cell if hasattr(_shell(), "kernel") else _in_terminal
    with suppress(BrokenPipeError), screen(desc=_title(current), **options) as (bar, show):
        while not current.over.wait(0.1):
            if bar.n == bar.initial:  # the time to download and load a model is no part of its pace
                bar.start_t = bar.last_print_t = time()
            elif bar.n > bar.initial + SLOW_FIRST_REPLIES:
                bar.bar_format = _COUNTS + " [{elapsed}<{remaining}]"
            bar.desc, bar.total = _title(current), current.total  # lookups add to it
            bar.update(max(0, current.progress - bar.n))
            show(printable(current.notice))
        bar.desc, bar.total, bar.n = _title(current), current.total, len(current.arrived)


def _title(current: Round) -> str:
    return printable(current.stage or ", ".join(model.label for model in current.jobs))


@contextmanager
def _in_terminal(**options: Any) -> Screen:
    from tqdm import tqdm

    said = {""}

    def show(notice: str) -> None:
        if notice not in said:
            said.add(notice)
            bar.write(notice, file=sys.stderr)

    with tqdm(**options) as bar:
        yield bar, show


@contextmanager
def _in_cell(**options: Any) -> Screen:
    """Plain text, which is blanked at the end. A widget would stay in the saved notebook, as it was at its start."""
    from tqdm import tqdm

    output, shown = _output(_shell().execution_count), ""

    def show(text: str) -> None:
        nonlocal shown
        if text != shown:
            output.update({"text/plain": (shown := text)}, raw=True)

    with tqdm(file=StringIO(), ncols=len(options["desc"]) + 60, ascii=False, **options) as bar:
        try:
            yield bar, lambda notice: show(f"{bar}\n{notice}".strip())
        finally:
            show("")


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


@lru_cache(maxsize=1)
def _output(_cell: int) -> Any:
    """One for all the bars of a cell, since `improve` has many."""
    return sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)
