"""The default model itself. The first run downloads and converts it."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from toolkit.models.exchange import Request
from toolkit.models.local import LocalBackend

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "weather", "description": "A city's weather.", "parameters": CITY}}]


def request(text, tools=TOOLS):
    return Request(tools, [{"role": "user", "content": text}])


def answer(*requests, **settings):
    replies = {}
    LocalBackend("", settings).answer(requests, replies.__setitem__, Event())
    return [replies[index] for index in range(len(requests))]


def calls(reply):
    return [(call.tool, json.loads(call.arguments)) for call in reply.calls]


def test_it_calls_abstains_and_refuses_what_is_too_long():
    oslo, too_long, lima, taxi = answer(
        *map(request, ["What is the weather in Oslo?", "word " * 9000, "Weather in Lima?", "Book me a taxi."])
    )
    assert calls(oslo) == [("weather", {"city": "Oslo"})]
    assert calls(lima) == [("weather", {"city": "Lima"})]
    assert taxi.text and "tool_call" not in taxi.text and not (taxi.calls or taxi.fault)
    assert "the limit is 8,192" in too_long.error
    assert oslo.input_tokens > oslo.output_tokens > 0


def test_a_second_thread_is_answered_during_a_run_which_then_stops_cleanly():
    stop, under_way, replies = Event(), Event(), []

    def deliver(_, reply):
        replies.append(reply)
        under_way.set()

    long_run = [request("Capital of France? One word.", []), request("Write a very long story.", [])]
    with ThreadPoolExecutor() as pool:
        background = pool.submit(LocalBackend("", {}).answer, long_run, deliver, stop)
        background.add_done_callback(lambda _: under_way.set())
        under_way.wait()
        [meanwhile] = answer(request("What is the weather in Oslo?"))
        stop.set()
        background.result()
    assert calls(meanwhile) == [("weather", {"city": "Oslo"})]
    assert len(replies) == 1 and "Paris" in replies[0].text
    [cut] = answer(request("What is the weather in Oslo?"), max_tokens=3)
    assert "cut off" in cut.fault and cut.text.startswith("<tool")
