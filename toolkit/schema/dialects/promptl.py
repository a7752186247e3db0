"""Running promptl-ai's WebAssembly module within limits.

Its own client sets no limit on time or memory, and keeps every instance alive until the process ends.
"""

import json
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import wasmtime

from toolkit.errors import ParamlabError

MAX_STEPS = 20 * 10**9  # WebAssembly instructions
MAX_MEMORY = 256 * 2**20


@cache
def _program() -> tuple[wasmtime.Engine, wasmtime.Linker, wasmtime.Module]:
    config = wasmtime.Config()
    config.consume_fuel = True
    engine = wasmtime.Engine(config)
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    path = distribution("promptl-ai").locate_file("promptl_ai/resources/promptl.wasm")
    return engine, linker, wasmtime.Module.from_file(engine, str(path))


@lru_cache(maxsize=1024)
def _reply(request: str) -> bytes:
    engine, linker, module = _program()
    with TemporaryDirectory() as folder, wasmtime.Store(engine) as store:
        stdin, stdout = Path(folder, "in"), Path(folder, "out")
        stdin.write_text(request + "\n", encoding="utf-8", errors="backslashreplace")
        wasi = wasmtime.WasiConfig()  # it is given no folder, environment or network
        wasi.stdin_file, wasi.stdout_file = str(stdin), str(stdout)
        store.set_wasi(wasi)
        store.set_fuel(MAX_STEPS)
        store.set_limits(memory_size=MAX_MEMORY)
        start: Any = linker.instantiate(store, module).exports(store)["_start"]
        try:
            start(store)
        except (wasmtime.Trap, wasmtime.WasmtimeError):
            raise ParamlabError("the prompt takes too much time or memory to fill in. Look for a loop.") from None
        return stdout.read_bytes()


def execute(request: str) -> Any:
    try:
        return json.loads(_reply(request))
    except ValueError:
        raise ParamlabError("the prompt could not be filled in.") from None
