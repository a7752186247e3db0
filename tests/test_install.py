"""What each system installs, and what happens where a feature's libraries are left out."""

import subprocess
import sys
import tomllib

import pytest
from kit import ROOT
from packaging.requirements import Requirement

from toolkit.models import local
from toolkit.models.exchange import Reply
from toolkit.schema.dialects import latitude

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
REQUIREMENTS = [Requirement(line) for line in PROJECT["dependencies"]]
LOCAL, LATITUDE = set(local.LIBRARIES), set(latitude.LIBRARIES)


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14", "3.15"])
@pytest.mark.parametrize(
    ("system", "machine", "has_openvino", "held_back"),
    [
        ("linux", "x86_64", True, set()),
        ("linux", "aarch64", True, set()),
        ("darwin", "arm64", True, set()),
        ("darwin", "x86_64", False, {"argon2_cffi_bindings", "cryptography", "nbconvert"}),
        ("win32", "AMD64", True, set()),
        ("win32", "ARM64", False, {"nbconvert"}),
    ],
)
def test_a_system_asks_only_for_what_it_has_wheels_for(python, system, machine, has_openvino, held_back):
    environment = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    asked = {each.name.replace("-", "_") for each in REQUIREMENTS if each.marker and each.marker.evaluate(environment)}
    features = LATITUDE | LOCAL if has_openvino else LATITUDE
    lacks_libcst = (system, machine, python) in [("darwin", "x86_64", "3.15"), ("win32", "ARM64", "3.13")]
    assert ("libcst" not in asked) == lacks_libcst
    assert asked - {"libcst"} == (held_back if python == "3.15" else held_back | features)


@pytest.fixture
def bare(paramlab):
    """Like `paramlab`, in a new process that can import no such feature's libraries."""
    hide = f"sys.modules.update(dict.fromkeys({[*LOCAL, *LATITUDE, 'openvino', 'libcst']}))"
    code = f"import sys; {hide}; from toolkit import Workbench, cli; sys.exit(cli.main())"

    def command(line):
        arguments = [word.replace("DATA", str(ROOT / "data")) for word in line.split()]
        done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout + done.stderr

    return command


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("run s", 0, "book.city"),
        ("lint DATA/weather/tools.promptl", 0, "get_forecast.city"),
        ("convert DATA/weather --to openai", 0, '"name": "get_forecast"'),
        ("run s --model local", 2, "--model NAME"),
        ("adopt s v --into DATA/rooms_server.py", 2, "needs libcst"),
        ("run DATA/weather", 2, "a Latitude prompt needs promptl_ai"),
    ],
)
def test_a_command_works_or_says_what_is_missing(bare, line, status, said):
    ended, printed = bare(line)
    assert ended == status and said in printed


@pytest.mark.parametrize("library", local.LIBRARIES)
def test_the_local_model_names_the_alternatives_before_any_download(paramlab, monkeypatch, tmp_path, library):
    monkeypatch.setenv("PARAMLAB_MODELS", str(tmp_path / "models"))
    monkeypatch.setitem(sys.modules, library, None)
    status, printed = paramlab("run s --model local")
    assert status == 2 and "is not installed" in printed and "Ollama or llama.cpp" in printed
    assert not (tmp_path / "models").exists()


def test_cached_local_replies_need_no_libraries(paramlab, bare, monkeypatch):
    def answer(self, requests, deliver, stop):
        for index in range(len(requests)):
            deliver(index, Reply("Which city?"))

    monkeypatch.setattr(local.LocalBackend, "answer", answer)
    assert paramlab("run s --model local")[0] == 0
    status, printed = bare("run s --model local")
    assert status == 0 and "book.city" in printed
