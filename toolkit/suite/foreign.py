"""Telling OpenAI's chat form from the forms that are not read, and naming those."""

import re
from collections.abc import Iterable
from typing import Any

from toolkit.files import Json, to_json

# What gives each format away in its JSON. These only name what is refused, so wrappers come before what they wrap.
_FORMATS = {
    "OpenTelemetry GenAI spans": r'"gen_ai\.|"llm\.(in|out)put_messages|"(resource_?[sS]pans|spanId|span_id)":',
    "a LangSmith export": r'"(run_type|dotted_order)":|"inputs": \{.*"outputs":',
    "a Langfuse export": r'"(observations|traceId|htmlPath)":|"type": "GENERATION"',
    "pydantic-ai messages": r'"part_kind":',
    "LangChain messages": r'"(additional_kwargs|lc)":|"type": "(human|ai)"',
    "ShareGPT": r'"from": "(human|gpt)"',
    "Vercel AI SDK parts": r'"(toolInvocations|toolCallId)":|"type": "(tool-|step-start)|"parts": \[\{"type"',
    "Bedrock Converse": r'"(toolUse|toolResult|toolConfig|inferenceConfig|modelId)":|"content": \[\{"text": "[^"]*"\}',
    "Gemini": r'"(contents|candidates|parts)": \[|"role": "model"',
    "Anthropic Messages": r'"type": "(\w*tool_use|\w*tool_result|\w*thinking|image|document)"|"stop_reason": "',
    "OpenAI's Responses API": r'"type": "(function_call\w*|(in|out)put_text)"|"object": "response"|^\{[^{]*"input":',
    "OpenAI's older function_call": r'"function_call": \{|"role": "function"',
    "OpenAI's custom tool calls": r'"custom": \{',
    "a request and response pair": r'"(request|response|choices|outputs?|completion|body)": [^n]',
}
_TEXT_PART = re.compile(r"text|refusal")
_USER_PART = re.compile(r"text|file|input_\w+|\w+_url")
_ABOUT_CALLS = re.compile(r"tool|call|function|action|parts|kwargs|blocks", re.I)
_MARKUP = re.compile(
    r"</?(\w+:)?(tool[_-]?(calls?|use|code)|function[_-]?calls?|function|invoke)[ =>]|\[TOOL_(CALLS|REQUEST)\]|"
    r"<[|｜](python_tag|tool|function)|\bto=functions\.|```tool|\bAction Input:|"
    r"""["'](arguments|action_input|tool_calls)["']\s*:|\A\W*[\w.]+\(\w+=|"""
    r"""["']name["']\s*:\s*["'][\w.-]+["'],\s*["'](parameters|args|input)["']|["']tool_use["']"""
)


def format_of(data: Any) -> str:
    """The name of the format that this looks like, or nothing."""
    text = to_json({key: data[key] for key in data if key != "tools"} if isinstance(data, dict) else data)
    return next((name for name, tell_tale in _FORMATS.items() if re.search(tell_tale, text)), "")


def not_read(data: Any, found: str = "") -> str:
    """Why this is refused, and what to do."""
    what = f"it looks like {name}" if (name := format_of(data)) else "it is in an unknown format"
    return (
        f"{what}{found and f' ({found})'}. Only OpenAI's chat form is read: convert it to `messages` with `tool_calls`."
    )


def foreign_part(messages: Iterable[Json]) -> str:
    """The first thing in these messages that has no meaning in OpenAI's chat form, or nothing."""
    for message in messages:
        known = _TEXT_PART if message.get("role") == "assistant" else _USER_PART
        for part in content if isinstance(content := message.get("content"), list) else ():
            if not known.fullmatch(kind := str(part.get("type", "")) if isinstance(part, dict) else ""):
                return f"a `{kind}` block" if kind else "a block with no `type`"
        for key, value in message.items():
            if key != "tool_calls" and value and isinstance(value, dict | list) and _ABOUT_CALLS.search(key):
                return f"`{key}` in a message"
    return ""


def holds_call(text: str, tools: Iterable[str] = ()) -> bool:
    """Whether a call was left in a reply's words: as a chat template's markup, or as JSON, XML or code."""
    name = "|".join(map(re.escape, tools)) or "(?!)"
    named = (
        rf"""\b(name|tool\w*|function|action|recipient_name)["']?\s*[:=]\s*["'](\w+\.)?({name})["']|"""
        rf"""\b({name})(\(\s*(\w+\s*[=:]|["'{{)\d])|["']?:?\s*\{{)|<({name})[ />]|\bAction: ({name})\b"""
    )
    return bool(_MARKUP.search(text) or re.search(named, text))
