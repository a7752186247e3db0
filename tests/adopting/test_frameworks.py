"""After an adoption each framework lists exactly the adopted wordings, and all else as before."""

import asyncio
import os
import random
import runpy

import pytest

from toolkit import Suite, Tool, adoption

os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}

TOOLS = '''
class Place(BaseModel):
    city: str = Field(description="A city.")  # kept
    zip: str


Day = Annotated[str, Field(description="A day.")]
WHO = "A person."
LIMIT = 5


@REGISTER
def google(a: str, b: Annotated[str, "Bare."], c: int, place: Place, d: str = Field(description=WHO)):
    """Find things.

    More on that.

    Args:
        a: The first,
            on two lines.
        c (int): A count.
    """


@REGISTER
def numpy(a: str, day: Day, e: Annotated[str | None, Field(description=f"Up to {LIMIT} words.")] = None):
    """
    List things.

    OTHER_STYLE
    """


@NAMED
def named(a: list[str], day: Day, b: Annotated[int, Field(ge=1)]):
    """Not sent.

    Args:
        b: A number.
    """


@REGISTER
def sphinx(a: str, b: str):
    r"""Count things.

    LAST_STYLE
    """
'''
NUMPY = "Parameters\n    ----------\n    a : str\n        The first."
SPHINX = ":param a: The first.\n    :param str b: The second.\n    :returns: A count."
GOOGLE = "Args:\n        a: The first."
LOW_LEVEL = """
from enum import Enum
from mcp.types import Tool

class Names(str, Enum):
    LOG = "log"

class Base(BaseModel):
    repo: str

class Sender(BaseModel):
    name: str = Field(alias="from")

class Log(Base):
    since: str | None = Field(None, description="From " "when.")
    to: list["Sender"]

def tools():
    return [
        Tool(name=Names.LOG.value, description='Show the log', inputSchema=Log.model_json_schema()),
        Tool(
            name="time",  # kept
            inputSchema={
                "type": "object",
                "properties": {"zone": {"type": "string", "description": "A zone."}, "at": {
                    "type": "string",  # kept
                }},
            },
        ),
    ]
"""


def server(imports, register, named, numpy=NUMPY, sphinx=SPHINX):
    body = TOOLS.replace("REGISTER", register).replace("NAMED", named)
    return imports + "\n" + body.replace("OTHER_STYLE", numpy).replace("LAST_STYLE", sphinx)


def functions(names):
    return [names[each] for each in ("google", "numpy", "named", "sphinx")]


def of_mcp(tools):
    return [Tool(each.name, each.description or "", each.input_schema) for each in tools]


def of_langchain(names):
    from langchain_core.utils.function_calling import convert_to_openai_tool

    return [Tool(**convert_to_openai_tool(each)["function"]) for each in functions(names)]


NAMED = '(name="renamed", description="Named.")'
LANGCHAIN = "from langchain_core.tools import tool", 'tool("renamed", description="Named.")'
FRAMEWORKS = {
    "mcp": (
        server("from mcp.server.mcpserver import MCPServer\napp = MCPServer('x')", "app.tool()", f"app.tool{NAMED}"),
        lambda names: of_mcp(asyncio.run(names["app"].list_tools())),
    ),
    "low level": (LOW_LEVEL, lambda names: of_mcp(names["tools"]())),
    "fastmcp": (
        server("import fastmcp\napp = fastmcp.FastMCP('x')", "app.tool", f"app.tool{NAMED}"),
        lambda names: of_mcp(each.to_mcp_tool() for each in asyncio.run(names["app"].list_tools())),
    ),
    "langchain": (server(LANGCHAIN[0], "tool", LANGCHAIN[1]), of_langchain),
    "langchain, parsing": (
        server(LANGCHAIN[0], "tool(parse_docstring=True)", LANGCHAIN[1], GOOGLE, GOOGLE),
        of_langchain,
    ),
    "pydantic-ai": (
        server(
            "from pydantic_ai import FunctionToolset\napp = FunctionToolset()",
            "app.tool_plain",
            f"app.tool_plain{NAMED}",
        ),
        lambda names: [
            Tool(name, each.tool_def.description, each.tool_def.parameters_json_schema)
            for name, each in names["app"].tools.items()
        ],
    ),
    "agents": (
        server(
            "from agents import function_tool as register",
            "register",
            'register(name_override="renamed", description_override="Named.")',
        ),
        lambda names: [Tool(each.name, each.description, each.params_json_schema) for each in functions(names)],
    ),
}
PIECES = [
    *(
        "Plain words",
        "Plain words",
        "Say it.",
        " ",
        '"',
        "'",
        '"""',
        "\\",
        "\\n",
        "{x}",
        "}",
        "${y}",
        "\n",
        "\n\n",
        "\t",
    ),
    *("é", "東京", "😀", "\u2028", "\r", "Args:\n    a: no", ":param a: no", '{"a": "b"}', "Note: this", "%s", "#"),
]


def awkward(chance, old):
    text = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
    return chance.choice([f"{old} {text}", f"Use {text} so.", f"x{text}", f"{text}x"])


def meaning(tools):
    """Each parameter as a model is told of it, wherever its definition stands."""
    inner = ("properties", "$defs", "$ref", "items", "anyOf", "title")
    return {
        path: {key: value for key, value in each.schema.items() if key not in inner}
        | {"description": tool.description_at(path)}
        for tool in tools
        for path, each in tool.paths.items()
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_framework_lists_what_was_adopted(framework, seed, tmp_path):
    source, listed = FRAMEWORKS[framework]
    chance, file = random.Random(f"{framework}{seed}"), tmp_path / "server.py"
    newline, encoding = chance.choice(["\n", "\r\n"]), chance.choice(["utf-8", "utf-8-sig", "latin-1"])
    imports = "from pydantic import BaseModel, Field\n" + ("from typing import Annotated\n" * ("Annotated" in source))
    heading = "# coding: latin-1\n" * (encoding == "latin-1")
    file.write_text(f"{heading}# é\n{imports}{source}", encoding, newline=newline)
    Suite(listed(runpy.run_path(str(file)))).save(tmp_path / "suite")
    for _ in range(3):  # each round starts from what the last one wrote
        suite = Suite.load(tmp_path / "suite")
        paths = [path for path in list(suite.wordings)[1:] if chance.random() < 0.5]
        edits = {path: {"description": awkward(chance, suite.wordings[path])} for path in paths}
        for path in (path for path in paths if path.endswith((".a", ".zip", ".at", ".b"))):
            edits[path] |= chance.choice([{}, {"examples": [awkward(chance, "")]}, {"format": "date"}])
        change = adoption(suite.with_variant("v", edits), "v", into=file)
        change.write()
        assert meaning(listed(runpy.run_path(str(file)))) == meaning(Suite.load(tmp_path / "suite").tools)
        for path, edit in edits.items():
            if change.suite.wordings[path] != edit["description"]:
                is_trimmed = "langchain" in framework and edit["description"] != edit["description"].strip()
                assert path.endswith(".day") or is_trimmed, change.unplaced
                assert any(each.startswith(f"{path}: ") for each in change.unplaced)
    text = file.read_bytes().decode(encoding)
    assert "# é" in text and text.count("# kept") == source.count("# kept")
    assert text.count("\n") == text.count(newline)
