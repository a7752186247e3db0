"""FILE.py[:NAME]. It runs in a process of its own, so each reading is fresh and leaves nothing behind in ours."""

import inspect
import json
import os
import re
import subprocess
import sys
from functools import reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from traceback import extract_tb
from types import ModuleType
from typing import Any

from toolkit.errors import ParamlabError, located, suggest
from toolkit.files import read_bytes
from toolkit.schema.dialects.child import last_words, watched
from toolkit.schema.dialects.frameworks import SERVERS, TOOLS, kinds, reader
from toolkit.schema.dialects.listing import Listing, cause
from toolkit.schema.dialects.mcp_server import TIMEOUT
from toolkit.schema.dialects.source import listing_of

PYTHON_FILE = re.compile(r"(.+\.py)(?::([^/\\]*))?", re.IGNORECASE)
_UNGUARDED = 'If it starts a server, put that under `if __name__ == "__main__":`, or read it as a server (--mcp).'


def file_listing(path: Path, name: str) -> Listing:
    read_bytes(path)  # for the usual error
    with located(path), TemporaryDirectory() as folder, TemporaryFile() as log:
        answer = Path(folder, "answer.json")
        command = watched([sys.executable, "-P", "-m", __name__, str(path.absolute()), name, str(answer)])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        streams: Any = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        try:
            subprocess.run(command, env=environment, timeout=TIMEOUT, start_new_session=True, check=False, **streams)
        except subprocess.TimeoutExpired:
            raise ParamlabError(f"it was still running after {TIMEOUT} s. {_UNGUARDED}{last_words(log)}") from None
        if not answer.exists():
            raise ParamlabError(f"it ended its process. {_UNGUARDED}{last_words(log)}")
        found = json.loads(answer.read_bytes())
        if isinstance(found, str):
            raise ParamlabError(found)
        return Listing(*found)


def _answer(path: Path, name: str) -> Listing | str:
    """The tools, or why there are none."""
    try:
        module = _imported(path)
        return listing_of(_named(module, name) if name else _evident(module))
    except ParamlabError as error:
        return str(error)
    except Exception as error:
        lines = [f"line {frame.lineno}: " for frame in extract_tb(error.__traceback__) if frame.filename == str(path)]
        hint = " It runs in paramlab's Python. Install that there, or read it as a server, by its command (--mcp)."
        return f"{''.join(lines[-1:])}{cause(error)}.{hint if isinstance(error, ImportError) else ''}"


def _imported(path: Path) -> ModuleType:
    """As part of its package if it is in one, with its neighbours and the working folder in reach."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
    sys.argv, sys.path[:0] = [str(path)], [str(root)]
    sys.path += [str(path.parent), str(Path.cwd())]
    if root != path.parent:
        return import_module(".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"))
    spec = spec_from_file_location(f"{path.stem}_" if path.stem in sys.modules else path.stem, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _named(module: ModuleType, name: str) -> Any:
    """`NAME()` is a function that makes the server."""
    try:
        found: Any = reduce(getattr, name.removesuffix("()").split("."), module)
    except AttributeError:
        known = [each for each in vars(module) if not each.startswith("_")]
        raise ParamlabError(f"it has no {name!r}. {suggest(name, known)}") from None
    if name.endswith("()"):
        return found()
    if inspect.isfunction(found):  # a decorator leaves it as it was, and only its server knows what is sent
        listings = (listing_of(value) for value in vars(module).values() if reader(value, SERVERS))
        return next((entry for each in listings for entry in each.entries if entry["name"] == name), found)
    return found


def _evident(module: ModuleType) -> Any:
    """Its one server or agent, or else its `tools`, or else its tool objects, or else its functions or models."""
    values = vars(module)
    servers = {id(value): name for name, value in values.items() if reader(value, SERVERS)}
    if len(servers) > 1:
        names = list(servers.values())
        raise ParamlabError(
            f"it has several servers or agents: {', '.join(names)}. Name one, as in FILE.py:{names[0]}."
        )
    for name in (*servers.values(), "tools", "TOOLS"):
        if name in servers.values() or isinstance(values.get(name), list | tuple):
            return values[name]
    if tools := {id(value): value for value in values.values() if reader(value, TOOLS)}:
        return list(tools.values())
    if any(SERVERS.keys() & kinds(value) for value in values.values()):
        raise ParamlabError("it has no server or agent at its top level. If a function makes one, give FILE.py:NAME().")
    public = [value for name, value in values.items() if not name.startswith("_") and name != "main"]
    own = [value for value in public if callable(value) and getattr(value, "__module__", "") == module.__name__]
    functions = [value for value in dict.fromkeys(own) if not inspect.isclass(value)]
    return functions or [value for value in own if "pydantic.BaseModel" in kinds(value)]


if __name__ == "__main__":
    _, file, wanted, out = sys.argv
    sys.dont_write_bytecode = True  # which would hide an edit of the same length, made in the same second
    Path(out).write_text(json.dumps(_answer(Path(file), wanted)), encoding="utf-8")
    os._exit(0)  # it may have started threads
