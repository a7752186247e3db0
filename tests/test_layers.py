"""Each part of the package imports only those before it, and no modules import each other in a circle.

Every import counts: one inside a function, one for type checking, and `import_module` of a literal name. Only the
modules that do part of `Suite`'s work for it may name its type.
"""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import PurePosixPath

import pytest
from kit import ROOT

# `toolkit` is the package's front, which hands out the names of all the layers before it.
LAYERS = [
    "errors", "words", "files", "messages", "schema", "preview", "suite", "adopting", "models", "runs",
    "scoring", "report", "experiments", "drafting", "widgets", "toolkit", "starter", "commands", "cli",
]  # fmt: skip
SUITE = "toolkit.suite.suite"
SUITES_HELPERS = {f"toolkit.suite.{name}" for name in ("folder", "importing", "renaming", "rewriting", "sources")}
HOMES = {
    "openai": "models",
    "openvino": "models",
    "openvino_genai": "models",
    "ipywidgets": "widgets",
    "anywidget": "widgets",
}


def module_at(path):
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def layer_of(module):
    return module.removeprefix("toolkit.").partition(".")[0]


def with_packages(module):
    parts = module.split(".")
    return {".".join(parts[:length]) for length in range(1, len(parts) + 1)}


def imports_in(path, source, modules):
    package = ".".join(PurePosixPath(path).parent.parts)
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import():
                yield from (each.name for each in node.names)
            case ast.ImportFrom():
                origin = resolve_name("." * node.level + (node.module or ""), package)
                for each in node.names:
                    yield f"{origin}.{each.name}" if f"{origin}.{each.name}" in modules else origin
            case ast.Call(args=[ast.Constant(str(name)), *_]) if ast.unparse(node.func).endswith("import_module"):
                yield resolve_name(name, package)


def layer_faults(imports):
    for module, names in imports.items():
        layer = layer_of(module)
        if layer not in LAYERS:
            yield f"{module} is in no layer"
            continue
        later = LAYERS[LAYERS.index(layer) + 1 :]
        for name in names:
            top = name.partition(".")[0]
            if HOMES.get(top, layer) != layer or (top == "toolkit" and layer_of(name) in later):
                yield f"{module} imports {name}"


def circles(imports):
    def run_by(module):
        """An import also runs the packages on the way, except those that the importer is inside."""
        on_the_way = {package for name in imports[module] for package in with_packages(name)} - with_packages(module)
        return (imports[module] | on_the_way) & imports.keys() - ({SUITE} if module in SUITES_HELPERS else set())

    def reached_from(module):
        reached, waiting = set(), [module]
        while waiting:
            new = edges[waiting.pop()] - reached
            reached |= new
            waiting += new
        return reached

    edges = {module: run_by(module) for module in imports}
    reach = {module: reached_from(module) for module in imports}
    for module in imports:
        if members := sorted(other for other in reach[module] if module in reach[other]):
            yield f"a circle: {', '.join(members)}"


def faults(sources):
    modules = {module_at(path) for path in sources}
    imports = {module_at(path): set(imports_in(path, source, modules)) for path, source in sources.items()}
    return sorted({*layer_faults(imports), *circles(imports)})


def test_the_package_keeps_to_its_layers():
    paths = (ROOT / "toolkit").rglob("*.py")
    assert faults({path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8") for path in paths}) == []


SOUND = {
    "toolkit/__init__.py": "",
    "toolkit/errors.py": "import json",
    "toolkit/suite/__init__.py": "from toolkit.suite.a import A",
    "toolkit/suite/a.py": "from toolkit.suite import b\nfrom toolkit import errors",
    "toolkit/suite/b.py": "from toolkit.errors import ParamlabError",
    "toolkit/suite/inner/__init__.py": "from toolkit.suite.a import A",
    "toolkit/suite/inner/c.py": "",
    "toolkit/models/model.py": "import openai",
    "toolkit/cli.py": "from toolkit import Model\nimport toolkit.suite",
}
A_AND_B = "a circle: toolkit.suite.a, toolkit.suite.b"


def test_sound_sources_have_no_fault():
    assert faults(SOUND) == []


@pytest.mark.parametrize(
    ("path", "source", "fault"),
    [
        ("suite/b", "from toolkit.models.model import Model", "toolkit.suite.b imports toolkit.models.model"),
        ("suite/b", "import json, toolkit.models.model as m", "toolkit.suite.b imports toolkit.models.model"),
        ("suite/b", "from ..models import model", "toolkit.suite.b imports toolkit.models.model"),
        ("suite/b", "import_module('toolkit.models.model')", "toolkit.suite.b imports toolkit.models.model"),
        ("suite/b", "from toolkit import Model", "toolkit.suite.b imports toolkit"),
        ("suite/b", "import toolkit", "toolkit.suite.b imports toolkit"),
        ("words", "from toolkit import suite", "toolkit.words imports toolkit.suite"),
        ("starter", "def late():\n import toolkit.cli", "toolkit.starter imports toolkit.cli"),
        ("suite/b", "from openai.types import Model", "toolkit.suite.b imports openai.types"),
        ("extra", "", "toolkit.extra is in no layer"),
        ("suite/b", "from toolkit.suite.a import A", A_AND_B),
        ("suite/b", "def late():\n from . import a", A_AND_B),
        ("suite/b", "if TYPE_CHECKING:\n import toolkit.suite.a", A_AND_B),
        ("suite/b", "from toolkit.suite import A", "a circle: toolkit.suite, toolkit.suite.a, toolkit.suite.b"),
        ("suite/b", "import toolkit.suite.inner.c", f"{A_AND_B}, toolkit.suite.inner"),
    ],
)
def test_each_kind_of_fault_is_found(path, source, fault):
    assert faults(SOUND | {f"toolkit/{path}.py": source}) == [fault]


def test_starting_imports_nothing_heavy():
    code = "import sys, toolkit.cli; print({'pandas', 'numpy', 'openai', 'yaml', 'jsonschema'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
