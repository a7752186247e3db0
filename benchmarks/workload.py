"""The work that every benchmark shares: one five-parameter tool, its samples, and a loopback server that answers."""

import asyncio
import json
import re
import sys
from contextlib import contextmanager
from subprocess import PIPE, Popen

TYPES = {"origin": "string", "destination": "string", "date": "string", "seats": "integer", "direct": "boolean"}
WORDINGS = 4


def tool(wording=0, name="search"):
    properties = {
        key: {"type": kind, "description": f"The {key}, in wording {wording}."} for key, kind in TYPES.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(TYPES)[:3]}
    return {"name": name, "description": "Search for flights.", "parameters": schema}


def arguments(n):
    day = f"2027-{n % 12 + 1:02}-{n % 28 + 1:02}"
    return {
        "origin": f"City {n}",
        "destination": f"Town {n % 97}",
        "date": day,
        "seats": n % 5 + 1,
        "direct": n % 2 == 0,
    }


def message(n):
    return f"Trip #{n}#: " + "a flight from {origin} to {destination} on {date}, {seats} seats.".format(**arguments(n))


def suite(samples, tools=1):
    from toolkit import Suite

    names = ["search", *(f"search_{n}" for n in range(1, tools))]
    labelled = [
        {"messages": message(n), "expect": [{"tool": "search", "arguments": arguments(n)}]} for n in range(samples)
    ]
    variants = {f"v{n}": {f"search.{key}": f"The {key}, in wording {n}." for key in TYPES} for n in range(1, WORDINGS)}
    return Suite([tool(name=name) for name in names], labelled, variants)


class Answering(asyncio.Protocol):
    """As little HTTP as will do, so that the clients are what is measured. One reply in ten has a wrong date."""

    def __init__(self, delay):
        self.delay, self.received = delay, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.received += data
        head, gap, body = self.received.partition(b"\r\n\r\n")
        if gap and len(body) >= int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            self.received = b""
            asyncio.get_running_loop().call_later(self.delay, self.answer, int(re.search(rb"#(\d+)#", body)[1]))

    def answer(self, n):
        given = arguments(n) | ({"date": "4 March"} if n % 10 == 0 else {})
        call = {"id": "c", "type": "function", "function": {"name": "search", "arguments": json.dumps(given)}}
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": None, "tool_calls": [call]},
            "finish_reason": "tool_calls",
        }
        usage = {"prompt_tokens": 150, "completion_tokens": 40, "total_tokens": 190}
        body = json.dumps(
            {"id": "r", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}
        )
        self.transport.write(
            f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()
        )


@contextmanager
def server(delay=0.0):
    """The address of a server in a process of its own."""
    with Popen([sys.executable, __file__, str(delay)], stdout=PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}/v1"
        finally:
            process.kill()


async def serve(delay):
    listening = await asyncio.get_running_loop().create_server(lambda: Answering(delay), "127.0.0.1", 0, backlog=1024)
    print(listening.sockets[0].getsockname()[1], flush=True)
    await listening.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1])))
