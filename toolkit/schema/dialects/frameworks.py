"""The servers, agents and tools of Python frameworks. Each framework is asked what it would send.

An object is known by the names of its classes, so no framework is imported until one of its objects is here.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, get_args, get_origin

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.schema.dialects.listing import Listing, awaited, cause
from toolkit.schema.dialects.mcp_server import McpServer, list_tools, mcp_entry

Reader = Callable[[Any], Listing]


def _entry(name: str, description: str | None, schema: Json, strict: bool | None) -> Json:
    return {"name": name, "description": description, "parameters": schema} | ({"strict": True} if strict else {})


def _mcp_server(server: Any) -> Listing:
    return awaited(list_tools, server)


def _mcp_tool(tool: Any) -> Listing:
    from mcp.server import MCPServer

    if hasattr(tool, "fn"):  # as a server holds it, and not yet as one lists it
        return Listing(list(map(mcp_entry, awaited(MCPServer(tools=[tool]).list_tools))))
    return Listing([mcp_entry(tool)])


def _fastmcp_server(server: Any) -> Listing:
    from fastmcp import Client

    async def ask() -> Listing:
        async with Client(server) as client:
            return Listing(list(map(mcp_entry, await client.list_tools())), server.instructions or "")

    return awaited(ask)


def _fastmcp_tool(tool: Any) -> Listing:
    from fastmcp import FastMCP

    server = FastMCP()
    server.add_tool(tool)
    return Listing(_fastmcp_server(server).entries)  # a server rewrites schemas as it lists them


def _langchain_tools(holder: Any) -> Listing:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    tools = holder.get_tools() if hasattr(holder, "get_tools") else [holder]
    return Listing([convert_to_openai_tool(tool)["function"] for tool in tools])


def _pydantic_ai_agent(agent: Any) -> Listing:
    try:
        return _first_request(agent)
    except Exception as error:
        unread = f"The agent's system prompt and output tools were not read, as it needs a real run ({cause(error)})."
        return Listing(
            [entry for each in agent.toolsets for entry in _pydantic_ai_toolset(each).entries], None, [unread]
        )


def _pydantic_ai_toolset(toolset: Any) -> Listing:
    from pydantic_ai import Agent

    with suppress(Exception):
        return Listing(_first_request(Agent(toolsets=[toolset])).entries)
    unread = "Tools that are prepared for each run were read as they are before that."
    return Listing([_pydantic_ai_entry(tool) for tool in toolset.tools.values()], None, [unread])


def _pydantic_ai_tool(tool: Any) -> Listing:
    from pydantic_ai import FunctionToolset

    return _pydantic_ai_toolset(FunctionToolset([tool])) if tool.prepare else Listing([_pydantic_ai_entry(tool)])


def _pydantic_ai_entry(tool: Any) -> Json:
    found = getattr(tool, "tool_def", tool)
    return _entry(found.name, found.description, found.parameters_json_schema, found.strict)


class _Heard(Exception):
    """It ends a run at the first request, so that no tool is called."""


def _first_request(agent: Any) -> Listing:
    from pydantic_ai.models.function import FunctionModel

    async def listen(messages: Any, info: Any) -> Any:
        prompts = [part.content for part in messages[0].parts if part.part_kind == "system-prompt"]
        system = "\n\n".join(filter(None, [*prompts, info.instructions]))
        heard.append(Listing(list(map(_pydantic_ai_entry, [*info.function_tools, *info.output_tools])), system))
        raise _Heard

    async def run() -> None:
        with suppress(_Heard), agent.override(model=FunctionModel(listen)):
            await agent.run("Hello.")

    heard: list[Listing] = []
    awaited(run)
    return heard[0]


def _openai_agent(agent: Any) -> Listing:
    from agents import FunctionTool, Handoff, handoff

    handoffs = [each if isinstance(each, Handoff) else handoff(each) for each in agent.handoffs]
    tools = [each for each in (*agent.tools, *handoffs) if getattr(each, "is_enabled", True)]
    entries = [_openai_entry(each) for each in tools if isinstance(each, FunctionTool | Handoff)]
    unread = ["The agent's MCP servers were not read. Give each as a source of its own."] if agent.mcp_servers else []
    if callable(agent.instructions):
        return Listing(entries, None, [*unread, "The agent's instructions were not read, as a function makes them."])
    return Listing(entries, agent.instructions or "", unread)


def _openai_entry(tool: Any) -> Json:
    if hasattr(tool, "tool_name"):  # a handoff
        return _entry(tool.tool_name, tool.tool_description, tool.input_json_schema, tool.strict_json_schema)
    return _entry(tool.name, tool.description, tool.params_json_schema, tool.strict_json_schema)


# By package and class.
SERVERS: dict[str, Reader] = {
    "toolkit.McpServer": McpServer.listing,
    "fastmcp.FastMCP": _fastmcp_server,
    "mcp.MCPServer": _mcp_server,
    "mcp.Server": _mcp_server,
    "pydantic_ai.AbstractAgent": _pydantic_ai_agent,
    "agents.Agent": _openai_agent,
}
TOOLS: dict[str, Reader] = {
    "fastmcp.Tool": _fastmcp_tool,
    "fastmcp.ToolMeta": _fastmcp_tool,
    "mcp.Tool": _mcp_tool,
    "mcp_types.Tool": _mcp_tool,
    "langchain_core.BaseTool": _langchain_tools,
    "langchain_core.BaseToolkit": _langchain_tools,
    "pydantic_ai.AbstractToolset": _pydantic_ai_toolset,
    "pydantic_ai.Tool": _pydantic_ai_tool,
    "pydantic_ai.ToolDefinition": lambda tool: Listing([_pydantic_ai_entry(tool)]),
    "agents.FunctionTool": lambda tool: Listing([_openai_entry(tool)]),
    "agents.Handoff": lambda tool: Listing([_openai_entry(tool)]),
}
_INJECTED = {
    *("mcp.Context", "fastmcp.Context", "pydantic_ai.RunContext", "agents.RunContextWrapper"),
    *("langchain_core.InjectedToolArg", "langchain_core._DirectlyInjectedToolArg", "langchain_core.RunnableConfig"),
}


def kinds(value: Any) -> list[str]:
    """The names of a class and its bases, as in the tables. FastMCP leaves a function as it is, but for a mark."""
    found = (
        value if isinstance(value, type) else type(getattr(value, "__fastmcp__", value) if callable(value) else value)
    )
    return [f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in found.__mro__]


def reader(value: Any, table: dict[str, Reader]) -> Reader | None:
    return None if isinstance(value, type) else next((table[kind] for kind in kinds(value) if kind in table), None)


def framework_listing(value: Any) -> Listing | None:
    """None for an object of no framework."""
    read = reader(value, SERVERS | TOOLS)
    try:
        return read(value) if read else None
    except ParamlabError:
        raise
    except Exception as error:
        raise ParamlabError(f"the {type(value).__name__} did not list its tools: {cause(error)}.") from None


def is_injected(hint: Any) -> bool:
    """Whether a framework fills a parameter of this type, so that a model never sees it."""
    origin = get_origin(hint)
    is_wrapper = origin is Annotated or type(None) in get_args(hint)
    return any(map(is_injected, get_args(hint))) if is_wrapper else bool(_INJECTED.intersection(kinds(origin or hint)))
