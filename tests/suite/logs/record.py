"""Makes the logs beside it: each real SDK holds one conversation with a loopback server that this starts.

    pip install openai anthropic langchain-openai langchain-anthropic "pydantic-ai-slim[openai]" langsmith langfuse \
        opentelemetry-sdk opentelemetry-exporter-otlp-proto-common opentelemetry-instrumentation-openai-v2 \
        opentelemetry-util-genai==0.4b0 langchain
    python tests/suite/logs/record.py [NAME...]

What only a hosted product writes could not be recorded. In these files the SDK's own data is in an envelope made here:
- batch-*: the lines' keys follow OpenAI's guide, and Anthropic's SDK types.
- langsmith: the runs that the SDK uploaded, through its type `Run`, which `list_runs` returns.
- langfuse: the spans that the SDK uploaded, under the keys in Langfuse's reference for exports.
Neither product's export button was pressed.
"""

import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SYSTEM, KEY = "Be brief.", "sk-not-for-a-suite"
ASKED = ["A table in Oslo", "And one in Rome"]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
FUNCTIONS = [
    {"name": name, "description": f"{name.title()} a table.", "parameters": SCHEMA} for name in ("book", "cancel")
]
CHAT_TOOLS = [{"type": "function", "function": each} for each in FUNCTIONS]
WIRE, UPLOADS = [], []


def answer(path, request):
    """A call for what the user asks, and words for a result."""
    last = json.dumps((request.get("messages") or request["input"])[-1])
    city = next((each.split()[-1] for each in ASKED if each in last), None)
    number, arguments = len(WIRE), json.dumps({"city": city}, separators=(",", ":"))
    call_id, function = f"call_{number:024}", {"name": "book", "arguments": arguments}
    if path.endswith("/messages"):
        use = {"type": "tool_use", "id": call_id, "name": "book", "input": {"city": city}}
        thought = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
        return {
            "id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m",
            "content": [thought, use if city else {"type": "text", "text": "Booked."}],
            "stop_reason": "tool_use" if city else "end_turn", "usage": {"input_tokens": 1, "output_tokens": 1},
        }  # fmt: skip
    if path.endswith("/responses"):
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": call_id, **function}
        text = [{"type": "output_text", "text": "Booked.", "annotations": []}]
        words = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": text}
        return {
            "id": f"resp_{number}", "object": "response", "created_at": 1, "model": "m", "status": "completed",
            "output": [{"type": "reasoning", "id": f"rs_{number}", "summary": []}, (call if city else words) | {"status": "completed"}],
            "parallel_tool_calls": True, "tool_choice": "auto",
            **{key: request.get(key) for key in ("tools", "instructions", "previous_response_id")},
        }  # fmt: skip
    made = (
        {"function_call": function}
        if "functions" in request
        else {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}
    )
    message = {"role": "assistant", "content": None, **made} if city else {"role": "assistant", "content": "Booked."}
    return {
        "id": f"chatcmpl-{number}", "object": "chat.completion", "created": 1, "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": next(iter(made)) if city else "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }  # fmt: skip


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data, reply = self.rfile.read(int(self.headers.get("Content-Length", 0))), {}
        if self.path.startswith("/v1/"):
            reply = answer(self.path, request := json.loads(data))
            headers = {key: self.headers[key] for key in ("Authorization", "X-Api-Key") if key in self.headers}
            WIRE.append({"request": {"path": self.path, "headers": headers, "body": request}, "response": reply})
        elif data:
            UPLOADS.append(gzip.decompress(data) if self.headers["Content-Encoding"] == "gzip" else data)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_PATCH = do_GET = do_POST

    def log_message(self, *_):
        pass


def book(city: str) -> str:
    """Book a table."""
    return "Done"


def cancel(city: str) -> str:
    """Cancel a table."""
    return "Done"


def talk(ask, result, history, user=lambda words: {"role": "user", "content": words}):
    """Four calls, each of which repeats the conversation so far."""
    for words in ASKED:
        history.append(user(words))
        history.append(ask(history))
        history.append(result(history[-1]))
        history.append(ask(history))
    return history


def chat(client):
    def ask(messages):
        return (
            client.chat.completions.create(model="m", messages=messages, tools=CHAT_TOOLS).choices[0].message.to_dict()
        )

    def result(reply):
        return {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "Done"}

    talk(ask, result, [{"role": "system", "content": SYSTEM}])


def claude(client):
    tools = [{"name": each["name"], "description": each["description"], "input_schema": SCHEMA} for each in FUNCTIONS]
    system = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]

    def ask(messages):
        reply = client.messages.create(model="m", max_tokens=99, system=system, messages=messages, tools=tools)
        return {"role": "assistant", "content": reply.to_dict()["content"]}

    def result(reply):
        return {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": reply["content"][-1]["id"], "content": "Done"}],
        }

    return {"system": system, "tools": tools, "messages": talk(ask, result, [])}


def chained(client):
    hosted = {"type": "mcp", "server_label": "crm", "server_url": "https://crm.test", "authorization": KEY}
    tools, previous = [*({"type": "function", **each} for each in FUNCTIONS), hosted], {}

    def ask(item):
        reply = client.responses.create(model="m", instructions=SYSTEM, input=[item], tools=tools, **previous)
        previous["previous_response_id"] = reply.id
        return reply.output[-1]

    for words in ASKED:
        ask(
            {
                "type": "function_call_output",
                "call_id": ask({"role": "user", "content": words}).call_id,
                "output": "Done",
            }
        )


def langchain_chat(model, **config):
    from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

    bound = model.bind_tools(CHAT_TOOLS)
    return talk(
        lambda messages: bound.invoke(messages, config),
        lambda reply: ToolMessage("Done", tool_call_id=reply.tool_calls[0]["id"]),
        [SystemMessage(SYSTEM)],
        HumanMessage,
    )


def langchain_models():
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    return {
        "openai": ChatOpenAI(model="m", use_responses_api=False),
        "responses": ChatOpenAI(model="m", use_responses_api=True),
        "anthropic": ChatAnthropic(model="m"),
    }


def agent_chat(provider=None):
    from pydantic_ai import Agent
    from pydantic_ai.models.instrumented import InstrumentationSettings

    if provider:
        Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))
    agent = Agent("openai-chat:m", instructions=SYSTEM, tools=[book, cancel])
    return agent.run_sync(ASKED[1], message_history=agent.run_sync(ASKED[0]).all_messages())


def tracing():
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(resource=Resource({"service.name": "tables"})), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def make_openai():
    from openai import OpenAI

    client = OpenAI()
    chat(client)
    yield "pairs.jsonl", WIRE
    yield (
        "batch-openai-in.jsonl",
        [
            {"custom_id": f"r{n}", "method": "POST", "url": each["request"]["path"], "body": each["request"]["body"]}
            for n, each in enumerate(WIRE)
        ],
    )
    yield (
        "batch-openai-out.jsonl",
        [
            {
                "id": f"batch_req_{n}",
                "custom_id": f"r{n}",
                "response": {"status_code": 200, "body": each["response"]},
                "error": None,
            }
            for n, each in enumerate(WIRE)
        ],
    )
    WIRE.clear()
    chained(client)
    yield "responses.jsonl", WIRE
    WIRE.clear()
    talk(
        lambda messages: (
            client.chat.completions.create(model="m", messages=messages, functions=FUNCTIONS)
            .choices[0]
            .message.to_dict()
        ),
        lambda reply: {"role": "function", "name": "book", "content": "Done"},
        [{"role": "system", "content": SYSTEM}],
    )
    yield "function-call.jsonl", [each["request"]["body"] | {"response": each["response"]} for each in WIRE]


def make_anthropic():
    from anthropic import Anthropic
    from anthropic.types.messages import MessageBatchIndividualResponse as Result

    yield "anthropic.jsonl", [claude(Anthropic())]
    yield "anthropic-pairs.jsonl", WIRE
    requests = [{"custom_id": f"r{n}", "params": each["request"]["body"]} for n, each in enumerate(WIRE)]
    results = [
        Result(custom_id=f"r{n}", result={"type": "succeeded", "message": each["response"]})
        for n, each in enumerate(WIRE)
    ]
    yield "batch-anthropic.jsonl", [*requests, *(each.to_dict() for each in results)]


def make_langchain():
    from langchain_core.load import dumpd
    from langchain_core.messages import messages_to_dict

    openai, responses, anthropic = map(langchain_chat, langchain_models().values())
    yield "langchain.json", json.dumps(messages_to_dict(openai))
    yield "langchain-anthropic.jsonl", [dumpd(anthropic)]
    yield "langchain-responses.jsonl", [{"messages": [each.model_dump() for each in responses]}]


def make_pydantic_ai():
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    provider, exporter = tracing()
    yield "pydantic-ai.json", agent_chat(provider).all_messages_json().decode()
    yield "otlp.json", [MessageToDict(encode_spans(exporter.get_finished_spans()))]


def make_spans():
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    from openai import OpenAI
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

    provider, exporter = tracing()
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    with provider.get_tracer("tables").start_as_current_span("POST /chat"):
        chat(OpenAI())
    yield "spans.log", "".join(span.to_json() + "\n" for span in exporter.get_finished_spans())  # as on the console


def make_langsmith():
    from anthropic import Anthropic
    from langchain_core.tracers import LangChainTracer
    from langsmith import Client, schemas, traceable, tracing_context, wrappers
    from openai import OpenAI

    client = Client(
        api_url=os.environ["LOOPBACK"], api_key=KEY, auto_batch_tracing=False, omit_traced_runtime_info=True
    )

    def runs():
        found = {}
        for upload in map(json.loads, UPLOADS):
            found.setdefault(upload["id"], {}).update({key: value for key, value in upload.items() if value})
        UPLOADS.clear()
        for run in found.values():
            run["extra"].pop("runtime", None)
            yield schemas.Run(**run).model_dump(mode="json", exclude_none=True)

    with tracing_context(enabled=True, client=client):
        traceable(lambda: chat(wrappers.wrap_openai(OpenAI())), name="chat")()
        yield "langsmith-openai.jsonl", list(runs())
        chained(wrappers.wrap_openai(OpenAI()))
        yield "langsmith-responses.jsonl", list(runs())
    langchain_chat(langchain_models()["openai"], callbacks=[tracer := LangChainTracer(client=client)])
    tracer.wait_for_futures()
    yield "langsmith-langchain.jsonl", list(runs())
    with tracing_context(enabled=True, client=client):
        claude(wrappers.wrap_anthropic(Anthropic()))
        yield "langsmith-anthropic.jsonl", list(runs())


def make_langfuse():
    from langfuse import Langfuse
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    client = Langfuse(public_key="pk", secret_key=KEY, base_url=os.environ["LOOPBACK"])

    def observations():
        client.flush()
        uploads = [ExportTraceServiceRequest.FromString(UPLOADS.pop(0)) for _ in list(UPLOADS)]
        for span in (
            span
            for each in uploads
            for held in each.resource_spans
            for scope in held.scope_spans
            for span in scope.spans
        ):
            told = {each.key.removeprefix("langfuse.observation."): each.value.string_value for each in span.attributes}
            yield {
                "id": span.span_id.hex(), "trace_id": span.trace_id.hex(), "parent_observation_id": span.parent_span_id.hex(),
                "type": told["type"].upper(), "name": span.name, "level": told.get("level", "DEFAULT"),
                "input": told.get("input"), "output": told.get("output"), "model_parameters": told.get("model.parameters"),
            }  # fmt: skip

    from langfuse.langchain import CallbackHandler

    langchain_chat(langchain_models()["openai"], callbacks=[CallbackHandler()])
    yield "langfuse-langchain.jsonl", list(observations())
    from langfuse.openai import OpenAI

    with client.start_as_current_observation(name="chat"):
        chat(OpenAI())
    yield "langfuse-openai.jsonl", list(observations())
    chained(OpenAI())
    yield "langfuse-responses.jsonl", list(observations())


def record(name):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    os.environ.clear()  # no proxy, key or tracing of this machine's
    os.environ.update(LOOPBACK=url, OPENAI_BASE_URL=f"{url}/v1", ANTHROPIC_BASE_URL=url, LANGSMITH_ENDPOINT=url)
    os.environ.update(OPENAI_API_KEY=KEY, ANTHROPIC_API_KEY=KEY, LANGSMITH_TRACING="false")
    os.chdir("/")  # LangSmith would note the repository's commit
    for file, made in globals()[f"make_{name}"]():
        text = made if isinstance(made, str) else "".join(json.dumps(each) + "\n" for each in made)
        text = text.replace(url, "https://models.test").replace("127.0.0.1", "models.test")
        (HERE / file).write_text(text)


HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    names = sys.argv[1:] or [name.removeprefix("make_") for name in list(globals()) if name.startswith("make_")]
    if len(names) == 1:
        record(names[0])
    else:  # each in a process of its own, since instrumenting an SDK changes it for good
        for each in names:
            subprocess.run([sys.executable, __file__, each], check=False)
