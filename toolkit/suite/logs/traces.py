"""The model calls in a trace. Any other span gives nothing: an agent's, for one, shows its answer but not its calls."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.suite.logs.exchange import Conversation, exchange, group_in, parsed
from toolkit.suite.logs.forms import first

_HOLDERS = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "spans", "observations", "child_runs")
_FAILED = "the model's call failed, so it has no reply."


def spans_in(record: Any) -> Iterator[Any]:
    """The record and all that it holds, since one line may have many traces."""
    yield record
    if isinstance(record, dict):
        for key in (*_HOLDERS, *(["data"] if "meta" in record else [])):
            for each in record[key] if isinstance(record.get(key), list) else ():
                if isinstance(each, dict):
                    yield from spans_in(each)


def is_holder(record: Json) -> bool:
    return "messages" not in record and (bool(record.keys() & _HOLDERS) or record.keys() >= {"data", "meta"})


def is_span(record: Json) -> bool:
    is_from_sdk = isinstance(record.get("context"), dict) and "span_id" in record["context"]
    return is_from_sdk or ("messages" not in record and bool(record.keys() & {"spanId", "span_id", "attributes"}))


def read_span(span: Json) -> Iterator[Conversation]:
    told = span.get("attributes") or {}
    told = {each["key"]: _value(each.get("value", {})) for each in told} if isinstance(told, list) else told
    operation = first(told, "gen_ai.operation.name", "llm.request.type", "openinference.span.kind")
    is_unnamed = operation is None and told.keys() & {"gen_ai.input.messages", "gen_ai.prompt.0.role"}
    if operation not in ("chat", "generate_content", "LLM") and not is_unnamed:
        return
    if first(span.get("status") or {}, "code", "status_code") in (2, "ERROR", "STATUS_CODE_ERROR"):
        raise ParamlabError(_FAILED)
    if "gen_ai.input.messages" not in told:
        raise ParamlabError(
            "this OpenTelemetry span has no `gen_ai.input.messages`. Record with OTEL_SEMCONV_STABILITY_OPT_IN="
            "gen_ai_latest_experimental and OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only."
        )
    keys = {"messages": "input.messages", "system": "system_instructions", "tools": "tool.definitions"}
    request = {key: parsed(told.get(f"gen_ai.{name}")) for key, name in keys.items()}
    choices = parsed(told.get("gen_ai.output.messages"))
    yield replace(
        exchange(request, choices[:1] if choices else None),
        endings=list(map(str, parsed(told.get("gen_ai.response.finish_reasons")) or ()))[:1],
        group=str(first(told, "gen_ai.conversation.id", "session.id") or ""),
        trace=str(first(span.get("context") or span, "traceId", "trace_id") or ""),
    )


def _value(held: Json) -> Any:
    """OTLP wraps each value in the name of its type."""
    if not held:
        return None
    [(kind, value)] = held.items()
    if kind.startswith("array"):
        return list(map(_value, value.get("values", ())))
    if kind.startswith("kvlist"):
        return {each["key"]: _value(each.get("value", {})) for each in value.get("values", ())}
    return value


def read_run(run: Json) -> Iterator[Conversation]:
    """LangSmith's `session_id` is a whole project's, and so no group."""
    if run["run_type"] != "llm":
        return
    if run.get("error"):
        raise ParamlabError(_FAILED)
    extra = parsed(run.get("extra")) or {}
    request = (extra.get("invocation_params") or {}) | (parsed(run.get("inputs")) or {})
    match request:
        case {"messages": [list(messages)]}:  # LangChain logs a batch of one
            request["messages"] = messages
    found = exchange(request, run.get("outputs") or None)
    yield replace(found, group=group_in(extra.get("metadata")), trace=str(run.get("trace_id") or ""))


def is_observation(record: Json) -> bool:
    return bool(record.keys() & {"traceId", "trace_id"}) and str(record.get("type")).isupper()


def read_observation(observation: Json) -> Iterator[Conversation]:
    if observation["type"] != "GENERATION":
        return
    if observation.get("level") == "ERROR":
        raise ParamlabError(_FAILED)
    request, reply = parsed(observation.get("input")), parsed(observation.get("output") or None)
    if isinstance(request, list):  # from LangChain, the tools come as messages
        tools = [each["content"] for each in request if _is_definition(each)]
        request = {"messages": [each for each in request if not _is_definition(each)], "tools": tools}
    found = exchange(request, {"role": "assistant", "content": reply} if isinstance(reply, str) else reply)
    yield replace(found, group=group_in(observation), trace=str(first(observation, "traceId", "trace_id")))


def _is_definition(message: Json) -> bool:
    return message.get("role") == "tool" and isinstance(message.get("content"), dict) and "tool_call_id" not in message
