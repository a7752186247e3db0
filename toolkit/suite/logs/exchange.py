"""A model's request and its response, wherever they were logged. Only the keys named here leave a log."""

from dataclasses import dataclass, field
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, parse_json
from toolkit.suite.logs.forms import ENDINGS, as_chat, first, is_message
from toolkit.suite.logs.unknown import not_read

_SYSTEM_KEYS = ("system", "system_prompt", "systemPrompt", "system_message", "system_instruction", "instructions")
_GROUP_KEYS = ("group", "conversation_id", "thread_id", "session_id", "sessionId")
_BODY_KEYS = ("body", "params", "json", "kwargs")


@dataclass
class Conversation:
    messages: list[Json]  # in the one form, with the system prompt and the reply
    tools: list[Json] | None = None  # the request's functions, or None where the format need not hold them
    endings: list[str] = field(default_factory=list)  # why the reply ended, beyond what its message says
    group: str = ""
    trace: str = ""
    response_id: str = ""
    previous_id: str = ""  # of the response that it goes on from
    forbids_calls: bool = False  # in the last turn
    own: Json = field(default_factory=dict)  # a line's `id`, `tags` and `offer`


def parsed(value: Any) -> Any:
    """Many logs hold JSON as text."""
    return parse_json(value) if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") else value


def group_in(*holders: Any) -> str:
    return next((str(name) for each in holders if isinstance(each, dict) and (name := first(each, *_GROUP_KEYS))), "")


def endings_in(holder: Json) -> list[str]:
    unfinished = ["in_progress"] if holder.get("done") is False else []  # a chunk of Ollama's stream
    return [str(holder[key]) for key in ENDINGS if holder.get(key)] + unfinished


def exchange(request: Any, response: Any = None) -> Conversation:
    request, response = _body(request), _body(response)
    request = request if isinstance(request, dict) else {"messages": request}
    if request.get("conversation"):
        raise ParamlabError("its earlier turns are kept by the provider, under `conversation`, and are not in the log.")
    said = first(request, "messages", "input")
    said = [{"role": "user", "content": said}] if isinstance(said, str) else said
    if not isinstance(said, list):
        raise ParamlabError(not_read(request, "a request with no messages"))
    prompts = as_chat({"role": "system", "content": request[key]} for key in _SYSTEM_KEYS if request.get(key))
    messages, about = as_chat([*said, *_reply(response)]), response if isinstance(response, dict) else {}
    tools = first(request, "tools", "functions")
    return Conversation(
        [each for each in prompts if each not in messages] + messages,
        [function for each in tools if (function := _function(each))] if isinstance(tools, list) else [],
        endings_in(about),
        group_in(request, request.get("metadata")),
        response_id=str(about.get("id") or ""),
        previous_id=str(first(request, "previous_response_id") or about.get("previous_response_id") or ""),
        forbids_calls=first(request, "tool_choice", "function_call") in ("none", {"type": "none"}),
    )


def _body(value: Any) -> Any:
    value = parsed(value)
    if not isinstance(value, dict) or is_message(value):
        return value
    status = first(value, "status_code", "status")
    if value.get("error") or (isinstance(status, int) and status >= 400):
        raise ParamlabError("the request failed, so it has no reply.")  # the server's words may quote the key
    inner = None if value.keys() & {"messages", "input"} else first(value, *_BODY_KEYS)
    return value if inner is None else _body(inner)


def _reply(response: Any) -> list[Json]:
    """An empty reply is still one, so that the turn before it is not taken for the last."""
    match response:
        case None:
            return []
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            return [{"role": "assistant", **message, "finish_reason": choice.get("finish_reason")}]
        case {"generations": [[{"message": dict(message)}, *_]] | [{"message": dict(message)}, *_]}:
            return [message]
        case {"output": list(items)} | list(items) if all(map(is_message, items)):
            return items or [{"role": "assistant"}]
        case {"output": inner} | {"message": inner} if isinstance(inner, dict):
            return _reply(inner)
        case _ if is_message(response):
            return [response]
    raise ParamlabError(not_read(response, "a reply that is not a whole message"))


def _function(tool: Any) -> Json | None:
    """Nothing for a provider's own tool, which has no schema and may have a token."""
    if not isinstance(tool, dict) or not isinstance(fields := tool.get("function", tool), dict):
        return None
    schema = parsed(first(fields, "parameters", "input_schema", "parameters_json_schema"))
    if not fields.get("name") or not (schema or tool.get("type", "function") == "function"):
        return None
    told = {"name": str(fields["name"]), "description": fields.get("description"), "parameters": schema}
    return {key: value for key, value in (told | {"strict": fields.get("strict") is True}).items() if value}
