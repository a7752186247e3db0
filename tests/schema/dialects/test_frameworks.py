"""Each framework's objects are read as that framework would send them."""

import asyncio
import os
from dataclasses import replace
from typing import Annotated

import pytest

from toolkit import ParamlabError, Suite, lint
from toolkit.suite.sources import SourceWarning

os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}


def booking(context):
    def book(ctx: context, city: str, seats: int = 2) -> str:
        """Book a table.

        Args:
            city: The town in which to eat.
            seats: How many people will come.
        """
        raise AssertionError("no tool is ever called")

    return book


def only_tool(source, system=None):
    suite = Suite.from_source(source)
    [tool] = suite.tools
    assert (tool.name, list(tool.root.children), suite.settings.get("system")) == ("book", ["city", "seats"], system)
    return tool


def test_the_mcp_sdk():
    from mcp.server.mcpserver import Context, MCPServer

    server = MCPServer("tables", instructions="Be brief.")
    function = server.tool()(booking(Context))
    [listed] = asyncio.run(server.list_tools())
    tool = only_tool(server, "Be brief.")
    assert (tool.description, tool.parameters) == (listed.description, listed.input_schema)
    assert Suite([listed]).tools == Suite(server._tool_manager.list_tools()).tools == (tool,)
    assert only_tool(function) and only_tool(booking(Context | None))
    assert "missing-description" not in {finding.rule for finding in lint(server)}


def test_fastmcp():
    from fastmcp import Client, Context, FastMCP
    from fastmcp.tools import Tool

    async def listed():
        async with Client(server) as client:
            return await client.list_tools()

    server = FastMCP("tables", instructions="Be brief.")
    decorated = server.tool(description="Reserve.")(booking(Context))
    tool, [sent] = only_tool(server, "Be brief."), asyncio.run(listed())
    assert (tool.description, tool.parameters) == ("Reserve.", sent.input_schema)
    assert Suite([decorated]).tools == (tool,)
    assert only_tool([Tool.from_function(booking(Context))]).parameters == tool.parameters


def test_langchain():
    from langchain_core.tools import InjectedToolArg, tool
    from langchain_core.utils.function_calling import convert_to_openai_tool

    function = booking(Annotated[str, InjectedToolArg])
    made = tool(function, parse_docstring=True)
    assert Suite([made]).tools == Suite([convert_to_openai_tool(made)]).tools == (only_tool(made),)
    assert only_tool(function)


def test_pydantic_ai():
    from pydantic_ai import Agent, FunctionToolset, RunContext, Tool

    function = booking(RunContext[int])
    tool = only_tool(Tool(function))
    assert tool.parameters == Tool(function).tool_def.parameters_json_schema
    agent = Agent(tools=[function], system_prompt="You book.", instructions="Be brief.")
    assert only_tool(agent, "You book.\n\nBe brief.") == only_tool(FunctionToolset([function])) == tool
    assert only_tool(Tool(function, prepare=lambda _, own: replace(own, description="New."))).description == "New."
    assert only_tool(function)
    assert Suite.from_source(FunctionToolset([function]).prefixed("my")).tools[0].name == "my_book"

    agent.instructions(lambda ctx: f"The user is {ctx.deps.name}.")
    with pytest.warns(SourceWarning, match="system prompt .* not read"):
        assert only_tool(agent) == tool


def test_the_openai_agents_sdk():
    from agents import Agent, RunContextWrapper, WebSearchTool, function_tool

    made = function_tool(booking(RunContextWrapper[int]))
    tool = only_tool(made)
    assert (tool.parameters, tool.extra) == (made.params_json_schema, {"strict": True})
    off = function_tool(booking(RunContextWrapper), name_override="off", is_enabled=False)
    agent = Agent(name="Host", instructions="Be brief.", tools=[made, off, WebSearchTool()])
    assert only_tool(agent, "Be brief.") == tool and only_tool(booking(RunContextWrapper[int]))

    with pytest.warns(SourceWarning, match="instructions were not read"):
        suite = Suite.from_source(agent.clone(instructions=lambda *_: "Hi.", handoffs=[Agent(name="Chef")]))
    assert list(suite.tools_by_name) == ["book", "transfer_to_chef"]


@pytest.mark.parametrize(
    ("source", "message"), [([], "no tools"), (3, "not int"), ([booking(int)] * 2, "2 tools are named")]
)
def test_what_is_no_source(source, message):
    with pytest.raises(ParamlabError, match=message):
        Suite.from_source(source)


def test_a_frameworks_error_shows_no_secret(monkeypatch):
    from langchain_core.tools import BaseToolkit

    class Failing(BaseToolkit):
        def get_tools(self):
            raise ConnectionError(f"{os.environ['SHOP_TOKEN']} at postgres://me:hunter2@db/shop")

    monkeypatch.setenv("SHOP_TOKEN", "t0ps3cr3t-value")
    with pytest.raises(ParamlabError, match=r"ConnectionError: … at postgres://…@db/shop"):
        Suite.from_source(Failing())
