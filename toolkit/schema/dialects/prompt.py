"""A Latitude prompt's body, filled in as chat messages."""

from functools import cache
from typing import Any

from toolkit.errors import ParamlabError, suggest
from toolkit.files import Json, to_json


def render_prompt(prompt: str, variables: Json) -> list[Json]:
    """OpenAI chat messages with plain text content."""
    try:
        rendered = _call("renderPrompt", prompt=prompt, parameters=variables, adapter="openai")
    except ParamlabError:
        if missing := [name for name in _variables(prompt) if name not in variables]:
            hint = f" {suggest(missing[0], variables)}" if variables else ""
            raise ParamlabError(f"the prompt needs {missing[0]!r} in the sample's `vars`.{hint}") from None
        raise
    return [message | {"content": _text(message.get("content"))} for message in rendered["messages"]]


@cache
def _variables(prompt: str) -> list[str]:
    return list(_call("scanPrompt", prompt=prompt)["parameters"])


def _call(procedure: str, **parameters: Any) -> Any:
    from toolkit.schema.dialects.promptl import execute

    try:
        request = to_json([{"procedure": procedure, "parameters": parameters}])
    except TypeError as cause:
        raise ParamlabError(f"`vars` must be plain JSON: {cause}.") from None
    [result] = execute(request)
    if error := result.get("error"):
        start = (error.get("details") or {}).get("start")
        where = f"line {start['line']} of the prompt's body" if start else "the prompt"
        raise ParamlabError(f"{where}: {error['message']}")
    return result["value"]


def _text(content: str | list[Json] | None) -> str:
    if not isinstance(content, list):
        return content or ""
    if other := [part["type"] for part in content if part["type"] != "text"]:
        raise ParamlabError(f"the prompt holds {other[0]} content, and only text can be tested.")
    return "\n".join(part["text"] for part in content)
