"""Saying what a record is, when it cannot be read."""

import re
from typing import Any

from toolkit.files import to_json

# What gives away, in its JSON, a format that has no reader, or a reader's form where a sample should be.
_TELL_TALES = {
    "ShareGPT": r'"from": "(human|gpt)"',
    "Vercel AI SDK parts": r'"(toolInvocations|toolCallId)":|"type": "(tool-|step-start)|"parts": \[\{"type"',
    "Bedrock Converse": r'"(toolUse|toolResult|toolConfig|inferenceConfig|modelId)":|"content": \[\{"text": "[^"]*"\}',
    "Gemini": r'"(contents|candidates|parts)": \[|"role": "model"',
    "Anthropic Messages": r'"type": "(\w*tool_use|\w*tool_result|\w*thinking|image|document)"|"stop_reason": "',
    "OpenAI's Responses API": r'"type": "(function_call\w*|(in|out)put_text)"|"object": "response"|^\{[^{]*"input":',
    "OpenAI's custom tool calls": r'"custom": \{',
}


def format_of(data: Any) -> str:
    """The name of the format that this looks like, or nothing."""
    text = to_json({key: data[key] for key in data if key != "tools"} if isinstance(data, dict) else data)
    return next((name for name, tell_tale in _TELL_TALES.items() if re.search(tell_tale, text)), "")


def not_read(data: Any, found: str = "") -> str:
    """Why this is refused, and what to do."""
    name = format_of(data)
    cause = f"it looks like {name}" if name else "it is in an unknown format"
    if found:
        cause += f" ({found})"
    return f"{cause}. Convert it to OpenAI's chat form: `messages` with `tool_calls`."
