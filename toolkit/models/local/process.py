"""A child process for OpenVINO, which holds Python's lock as it computes and would freeze a notebook's widgets."""

import os
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from threading import Event
from typing import IO, Any, NamedTuple, cast

from toolkit.errors import ServiceError
from toolkit.models.exchange import Reply


class Step(NamedTuple):
    """What one step of the engine comes to."""

    finished: dict[int, Reply]  # by the request's index
    underway: float


class Process:
    """Runs the methods of `worker.Worker`, first come first served, for any number of threads."""

    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "toolkit.models.local.worker"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C stops a run, and leaves the model loaded
        )
        self._line = ThreadPoolExecutor(1)
        self.close = weakref.finalize(self, _end, self._child)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def submit(self, method: str, *arguments: Any) -> Future[Any]:
        return self._line.submit(_exchange, self._child, (method, arguments))

    def call(self, method: str, *arguments: Any, stop: Event) -> Any:
        """The method's result, or CancelledError as soon as `stop` is set."""
        future = self.submit(method, *arguments)
        while not wait([future], timeout=0.05).done:
            if stop.is_set():
                raise CancelledError
        return future.result()


def _exchange(child: subprocess.Popen[bytes], message: object) -> Any:
    to_child, from_child = cast(IO[bytes], child.stdin), cast(IO[bytes], child.stdout)
    try:
        to_child.write(pickle.dumps(message))
        to_child.flush()
        result = pickle.load(from_child)
    except (OSError, EOFError, pickle.UnpicklingError):
        child.kill()
        raise ServiceError(
            f"the local model's process ended with status {child.wait()}. "
            "Check that enough memory is free and that the model's file is whole, then run again."
        ) from None
    if isinstance(result, Exception):
        raise result
    return result


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()
