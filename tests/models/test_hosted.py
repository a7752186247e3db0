"""Hosted models, against a scripted server, on each API."""

import json
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from _thread import interrupt_main
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from kit import BOOK, cities, gold, sample
from server import Raw, completion

from toolkit import Model, ParamlabError, Suite, run
from toolkit.models import sender
from toolkit.models.apis import APIS, Api
from toolkit.models.exchange import Reply
from toolkit.runs import cache
from toolkit.runs.plan import Plan

KEY = "sk-secret-123456"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(sender, "FIRST_WAIT", 0.01)


@pytest.fixture(params=list(APIS))
def model(request, server):
    server.script = gold
    return Model("m", base_url=server.url, api=request.param)


def error(status, message="", **fields):
    return Raw(status, {"error": {"message": message, **fields}})


def test_a_rerun_sends_only_what_failed(server, model):
    server.script = lambda seen: (
        Raw(504, "<html><h1>Gateway Time-out</h1></html>") if seen.said == "City 3" else gold(seen)
    )
    result = run(cities(), model)
    assert list(result.trials().outcome) == ["correct"] * 3 + ["error"] + ["correct"] * 4
    assert "Incomplete: 1 of 8" in repr(result) and "Gateway Time-out" in repr(result)
    server.script, server.seen = gold, []
    assert run(cities(), model).errors == 0
    assert [seen.said for seen in server.seen] == ["City 3"]


def test_the_cache_key_is_the_request_and_the_repeat(server, model):
    suite = cities(2)
    relabelled = suite.with_samples([sample("City 0", {"city": "Elsewhere"})])
    steps = [
        (lambda: run(suite.with_variant("same", {}), model), 2),
        (lambda: run(relabelled, model), 0),
        (lambda: run(suite, model, repeats=2), 2),
        (lambda: run(suite.with_variant("moved", {"note": {"position": 0}}), model), 2),
        (lambda: run(suite, Model("m", base_url=server.url, api=model.api, temperature=0)), 2),
        (lambda: run(suite, Model("m", base_url=server.url, api=model.api, timeout=5)), 0),
        (lambda: run(suite, model, cache=False), 2),
        (lambda: (cache.clear_cache(), run(suite, model)), 2),
    ]
    for step, calls in steps:
        server.seen.clear()
        step()
        assert len(server.seen) == calls


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (error(429, code="insufficient_quota"), "quota"),
        (error(429, type="project_spend_limit_exceeded"), "quota"),
        (error(401, f"Incorrect API key {KEY}"), "key"),
        (error(402), "credit"),
        (error(404, "no such model"), "model's name"),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "not valid"),
        (error(200, "No credit", code=402), "credit"),
        (Raw(307, "", {"location": "/elsewhere"}), "base URL"),
    ],
)
def test_a_final_refusal_stops_the_run_and_keeps_what_arrived(server, model, monkeypatch, answer, cause):
    monkeypatch.setenv("MY_KEY", KEY)
    model = Model("m", base_url=server.url, api=model.api, api_key_env="MY_KEY", concurrency=1)
    server.script = lambda seen: gold(seen) if len(server.seen) < 3 else answer
    with pytest.raises(ParamlabError, match=cause) as raised:
        run(cities(), model)
    assert len(server.seen) == 3 and KEY not in str(raised.value)
    assert Plan(cities(), model).estimate().new_calls == 6


@pytest.mark.parametrize(
    "fault",
    [
        Raw(0),
        Raw(502, "<html>Bad</html>"),
        Raw(200, "<html>Log in</html>"),
        error(200, "upstream"),
        Raw(200, {"choices": []}),
        Raw(200, "null"),
        error(429),
    ],
)
def test_a_passing_fault_is_retried(server, model, fault):
    server.script = lambda seen: fault if len(server.seen) <= 2 else gold(seen)
    assert list(run(cities(1), model).trials().outcome) == ["correct"]


def test_a_stall_is_retried(server):
    release = threading.Event()

    def stalling_once(seen):
        if len(server.seen) == 1:
            release.wait(30)
        return gold(seen)

    server.script = stalling_once
    assert run(cities(1), Model("m", base_url=server.url, timeout=1)).errors == 0
    release.set()
    assert len(server.seen) > 1


def chat(finish="stop", **message):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish}]})


OBJECT_CALL = [{"id": "", "function": {"name": "book", "arguments": {"city": "City 0"}}}]
REFUSAL = [{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]


@pytest.mark.parametrize(
    ("api", "answer", "outcome"),
    [
        ("chat", error(400, "Failed to call a function.", code="tool_use_failed"), "malformed"),
        ("chat", error(500, "Failed to parse input at pos 4"), "malformed"),
        ("chat", Raw(500, {"error": "error parsing tool call: raw"}), "malformed"),
        ("chat", chat(content=""), "malformed"),
        ("chat", chat("length", content="Let me"), "malformed"),
        ("chat", chat(content="", tool_calls=OBJECT_CALL), "correct"),
        ("chat", chat(content=None, refusal="No."), "no_call"),
        ("chat", error(400, "maximum context length", code="context_length_exceeded"), "error"),
        ("responses", Raw(200, {"status": "incomplete", "output": [{"type": "reasoning"}]}), "malformed"),
        ("responses", Raw(200, {"status": "completed", "error": None, "output": REFUSAL}), "no_call"),
    ],
)
def test_a_quirk_is_judged_once_and_not_retried(server, api, answer, outcome):
    server.script = lambda seen: answer
    assert list(run(cities(1), Model("m", base_url=server.url, api=api)).trials().outcome) == [outcome]
    assert len(server.seen) == 1


def test_a_rate_limit_costs_no_trial(server):
    admitted, lock = deque(), threading.Lock()

    def limited(seen):
        with lock:
            while admitted and admitted[0] < time.monotonic() - 1:
                admitted.popleft()
            if len(admitted) >= 50:
                return Raw(429, "{}", {"retry-after-ms": 200})
            admitted.append(time.monotonic())
        return gold(seen)

    server.script = limited
    assert run(cities(160), Model("m", base_url=server.url)).errors == 0
    assert len(server.seen) < 320


def test_retry_after_is_honoured(server):
    times = []

    def refusing_once(seen):
        times.append(time.monotonic())
        return Raw(429, "", {"retry-after": 1}) if len(times) == 1 else gold(seen)

    server.script = refusing_once
    run(cities(1), Model("m", base_url=server.url))
    assert times[1] - times[0] >= 1


def test_a_server_that_takes_one_at_a_time_causes_no_errors(server):
    lock = threading.Lock()

    def slow(seen):
        with lock:
            time.sleep(0.04)
        return gold(seen)

    server.script = slow
    assert run(cities(80), Model("m", base_url=server.url, timeout=2)).errors == 0
    assert len(server.seen) < 100


def test_a_server_that_only_fails_is_given_up(server):
    server.script = lambda seen: Raw(503, "Down")
    assert run(cities(1000), Model("m", base_url=server.url)).errors == 1000
    assert len(server.seen) < 1000


def test_an_unreachable_server_is_one_message(server):
    server.__exit__()
    with pytest.raises(ParamlabError, match="cannot be reached"):
        run(cities(), Model("m", base_url=server.url))


def recording(answer):
    """A transport that always gives this answer, and the list of the requests that it gets."""
    requests = []

    def serve(request):
        requests.append(request)
        return httpx2.Response(200, json=answer)

    return httpx2.MockTransport(serve), requests


def test_another_providers_api_is_one_entry(monkeypatch):
    api = Api(
        provider="ACME",
        url="https://acme.test/v1",
        path="/ask",
        headers=lambda key: {"x-key": key},
        body=lambda name, request, settings: {"to": name},
        reply=lambda data, settings: Reply(data["said"]),
    )
    monkeypatch.setitem(APIS, "acme", api)
    for name, value in {"ACME_API_KEY": "acme-key", "OPENAI_API_KEY": KEY, "OPENAI_ORG_ID": KEY}.items():
        monkeypatch.setenv(name, value)
    transport, requests = recording({"said": "Hi"})
    for where in ({"api": "acme"}, {"base_url": api.url}, {"api": "acme", "base_url": "https://other.test"}):
        result = run(cities(1), Model("m", transport=transport, **where), cache=False)
        assert list(result.trials().outcome) == ["no_call"]
    assert [(str(each.url), each.headers["x-key"]) for each in requests] == [
        ("https://acme.test/v1/ask", "acme-key"),
        ("https://acme.test/v1/ask", "acme-key"),
        ("https://other.test/ask", ""),
    ]
    assert json.loads(requests[0].content) == {"to": "m"}
    assert not [each for each in requests if KEY in each.headers.values()]


def test_a_cached_run_imports_no_client(server, model, tmp_path):
    run(cities(1).save(tmp_path / "s"), model)
    again = f"run(Suite.load('s'), Model('m', base_url={server.url!r}, api={model.api!r}))"
    code = f"import sys; from toolkit import Model, Suite, run; {again}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert len(server.seen) == 1 and not {"openai", "aiohttp", "openvino"} & set(loaded)


def test_only_the_first_of_several_replies_is_scored(server):
    [choice] = completion("", [("book", {"city": "City 0"})])["choices"]
    server.script = lambda seen: Raw(200, {"choices": [choice, choice]})
    assert list(run(cities(1), Model("m", base_url=server.url, n=2)).trials().outcome) == ["correct"]


def test_openai_gets_its_key_and_the_responses_api(monkeypatch):
    transport, requests = recording(completion("/responses", "Hi"))
    earlier = {"id": "1", "type": "function", "function": {"name": "book", "arguments": '{"city": "Oslo"}'}}
    messages = [
        {"role": "assistant", "tool_calls": [earlier]},
        {"role": "tool", "tool_call_id": "1", "content": "Done"},
    ]
    suite = Suite([BOOK], [{"messages": messages, "expect": []}], {"v": {"city": {"rename": "town"}}})
    with pytest.raises(ParamlabError, match="OPENAI_API_KEY"):
        run(suite, Model("m", transport=transport))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    run(suite, Model("m", transport=transport, concurrency=1))
    assert (str(requests[0].url), requests[0].headers["authorization"]) == (
        "https://api.openai.com/v1/responses",
        f"Bearer {KEY}",
    )
    body = json.loads(requests[1].content)
    assert (set(body), body["store"], body["tools"][0]["strict"]) == (
        {"model", "input", "tools", "store"},
        False,
        False,
    )
    assert body["input"] == [
        {"type": "function_call", "call_id": "1", "name": "book", "arguments": '{"town": "Oslo"}'},
        {"type": "function_call_output", "call_id": "1", "output": "Done"},
    ]


def test_secrets_go_only_where_they_belong(server, monkeypatch, tmp_path):
    for name, value in {
        "API_KEY": KEY,
        "ORG_ID": KEY,
        "CUSTOM_HEADERS": f"X-Token: {KEY}\nauthorization: {KEY}",
    }.items():
        monkeypatch.setenv(f"OPENAI_{name}", value)
    run(cities(1), Model("m", base_url=server.url))
    assert KEY not in repr(server.seen) and "authorization" not in server.seen[0].headers
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    run(cities(1), Model("other"))
    assert server.seen[-1].headers["authorization"] == f"Bearer {KEY}"

    server.script = lambda seen: (
        gold(seen) if seen.said == "City 0" else error(400, f"{seen.path} {seen.headers['authorization']} hunter22")
    )
    model = Model("m", base_url=server.url.replace("//", "//me:hunter22@") + "?key=hunter33")
    run(cities(2), model).save(tmp_path / "out")
    assert "key=hunter33" in server.seen[-1].path
    assert "hunter" not in repr(model)
    assert not [
        path for path in tmp_path.rglob("*.*") if b"hunter" in path.read_bytes() or KEY.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize(
    ("query", "settings"),
    [
        ("?sig=hunter%2B2%3D", {}),
        ("?sig=hunter%2F2%2B3", {}),
        ("", {"password": 'hunter"é'}),
        ("?version=2027", {"password": "2027hunter"}),
    ],
)
def test_a_secret_is_hidden_as_it_was_spelled_in_the_request(server, query, settings):
    server.script = lambda seen: error(400, f"{seen.path} {json.dumps(seen.body.get('password'))}")
    [reason] = run(cities(1), Model("m", base_url=server.url + query, **settings)).trials().reason
    assert "[hidden]" in reason and "hunter" not in reason


def test_max_cost_stops_the_run(server):
    server.script = gold
    each = (100 * 1 + 20 * 5) / 1e6
    result = run(cities(100), Model("m", base_url=server.url, price=(1, 5)), max_cost=20 * each)
    assert 15 <= len(server.seen) <= 20 and "cost limit" in repr(result)
    with pytest.raises(ParamlabError, match="price of m is not known"):
        run(cities(), Model("m", base_url=server.url), max_cost=1)


def test_an_interrupt_gives_what_has_arrived(server):
    def interrupting(seen):
        if len(server.seen) == 3:
            interrupt_main()
            time.sleep(0.5)
        return gold(seen)

    server.script = interrupting
    model = Model("m", base_url=server.url, concurrency=1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    result = run(cities(500), model, progress=False)
    signal.signal(signal.SIGINT, previous)
    assert 0 < result.errors <= 498 and "interrupted" in repr(result)
    assert Plan(cities(500), model).estimate().new_calls == result.errors


def test_a_killed_process_loses_only_the_request_in_flight(server, tmp_path):
    suite = cities().save(tmp_path / "s")

    def killing(seen):
        if len(server.seen) == 5:
            process.kill()
        return gold(seen)

    server.script = killing
    arguments = ["run", str(tmp_path / "s"), "--model", "m", "--base-url", server.url, "--concurrency", "1"]
    process = subprocess.Popen([sys.executable, "-c", "from toolkit.cli import main; main()", *arguments], cwd=tmp_path)
    process.wait()
    assert Plan(suite, Model("m", base_url=server.url)).estimate().new_calls == 4


def test_two_runs_share_the_cache_at_once(server):
    server.script = gold
    models = [Model(name, base_url=server.url) for name in "abcd"]
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda model: run(cities(40), model, progress=False), models))
    assert [each.errors for each in results] == [0, 0, 0, 0]
    assert Plan(cities(40), models).estimate().new_calls == 0


def test_a_damaged_or_newer_cache_says_what_to_do(server, model):
    run(cities(1), model)
    with sqlite3.connect(cache.cache_file()) as connection:
        connection.execute("PRAGMA user_version = 99")
    connection.close()
    with pytest.raises(ParamlabError, match="newer paramlab"):
        run(cities(1), model)
    cache.cache_file().write_bytes(b"rubbish" * 1000)
    with pytest.raises(ParamlabError, match="paramlab cache clear"):
        run(cities(1), model)
    assert run(cities(1), model, cache=False).errors == 0


def test_a_variant_that_ollama_drops_is_untested(server):
    server.script = lambda seen: Raw(200, completion("", gold(seen)) | {"system_fingerprint": "fp_ollama"})
    result = run(cities(bounds={"seats": {"maximum": 9}}, words={"seats": "Seats"}), Model("m", base_url=server.url))
    assert result.compare().query("parameter == 'book.city'").groupby("variant").verdict.agg(set).to_dict() == {
        "bounds": {"untested"},
        "words": {"unclear"},
    }
    assert "bounds is untested" in repr(result)
    long = Suite([BOOK], [sample("word " * 500)])
    assert "Ollama cut" in run(long, Model("m", base_url=server.url)).trials().reason[0]


def test_a_proxy_in_the_environment_is_used_unless_the_host_is_exempt(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removeprefix("http://").removesuffix("/v1"))
    run(cities(1), Model("m", base_url=server.url), cache=False)
    assert server.seen[-1].path == f"{server.url}/chat/completions"  # a proxy is asked for the whole address
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    run(cities(1), Model("m", base_url=server.url), cache=False)
    assert server.seen[-1].path == "/v1/chat/completions"


def test_the_organisation_goes_to_openai(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    transport, requests = recording(completion("/responses", "Hi"))
    run(cities(1), Model("m", transport=transport))
    assert requests[0].headers["openai-organization"] == "org-1"
    assert requests[0].headers["authorization"] == f"Bearer {KEY}"


OLLAMAS_MESSAGE = {"id": "msg_4451ae9724fb1c58bf21f112", "type": "message", "role": "assistant"}


@pytest.mark.parametrize(
    ("api", "fields", "is_ollama"),
    [
        ("responses", {"id": "resp_926961", "completed_at": 1}, True),
        ("responses", {"id": "resp_" + "67" * 24, "completed_at": 1}, False),
        ("responses", {"id": "resp_1"}, False),
        ("messages", OLLAMAS_MESSAGE, True),
        ("messages", OLLAMAS_MESSAGE | {"stop_sequence": None}, False),
        ("messages", OLLAMAS_MESSAGE | {"id": "msg_01XFDUDYJgAACzvnptvVoYEL"}, False),
    ],
)
def test_ollama_is_known_through_its_other_apis(api, fields, is_ollama, server):
    server.script = lambda seen: Raw(200, completion(seen.path, gold(seen)) | fields)
    result = run(cities(bounds={"seats": {"maximum": 9}}), Model("m", base_url=server.url, api=api))
    assert not result.errors and ("bounds is untested" in repr(result)) == is_ollama
