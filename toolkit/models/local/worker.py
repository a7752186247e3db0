"""The program that the child process runs. It ends when its parent does."""

import os
import pickle
import sys
from collections.abc import Generator, Sequence
from pathlib import Path

from toolkit.files import Json
from toolkit.models.exchange import Request
from toolkit.models.local.batching import steps
from toolkit.models.local.engine import Engine, load
from toolkit.models.local.process import Step
from toolkit.models.local.source import Source


class Worker:
    def __init__(self) -> None:
        self._engine: Engine | None = None
        self._runs: dict[str, Generator[Step, None, None]] = {}

    def convert(self, gguf: Path, name: str) -> None:
        from toolkit.models.local.saving import save_for_openvino  # late, since a converted model needs none of it

        save_for_openvino(gguf, name)

    def begin(self, run: str, source: Source, requests: Sequence[Request], settings: Json) -> None:
        self._engine = self._engine or load(source)
        self._runs[run] = steps(self._engine, requests, settings)

    def advance(self, run: str) -> Step | None:
        return next(self._runs[run], None)

    def end(self, run: str) -> None:
        self._runs.pop(run).close()


def serve() -> None:
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # OpenVINO prints notes of its own
    worker = Worker()
    while True:
        method, arguments = pickle.load(sys.stdin.buffer)
        try:
            result = getattr(worker, method)(*arguments)
        except Exception as error:
            result = error
        pickle.dump(result, to_parent)
        to_parent.flush()


if __name__ == "__main__":
    serve()
