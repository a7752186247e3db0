"""Choosing models: several at once, each with its own options, and no secret sent astray."""

from threading import Event

import pytest
from server import Server
from widget_kit import bookings, button, click, field, fields, fill, literal_model, send, tab, text, wait

from toolkit import Model, Workbench


def on_run_tab(models, size=2):
    bench = Workbench(bookings(size), models)
    tab(bench, "Run")
    wait()
    return bench


def test_each_model_is_sent_its_own_key_headers_and_settings(server, monkeypatch):
    for name in ("A_KEY", "B_KEY", "TEAM"):
        monkeypatch.setenv(name, f"secret-{name.lower()}")
    with Server(literal_model) as other:
        bench = on_run_tab(Model("one", base_url=server.url, api_key_env="A_KEY", temperature=0))
        click(bench, "+ Model")
        typed = {
            "Model": "two",
            "Address": other.url,
            "Key variable": "B_KEY",
            "API": "messages",
            "Time-out, in seconds": "20",
            "US$ a million tokens: in, out": "1.5, 10",
            "Further headers, by variable": "x-team: TEAM",
            "Settings": "max_tokens: 99, thinking: {type: disabled}",
        }
        for label, value in typed.items():
            fields(bench, label)[1].value = value
        click(bench, "Run")
        wait()
    [first, _], [second, _] = server.seen, other.seen
    assert first.headers["authorization"] == "Bearer secret-a_key" and first.body["temperature"] == 0
    assert "x-team" not in first.headers and "temperature" not in second.body
    assert (second.headers["authorization"], second.headers["x-team"]) == ("Bearer secret-b_key", "secret-team")
    assert second.path == "/v1/messages" and second.body["thinking"] == {"type": "disabled"}
    assert (bench.state.models[1].timeout, bench.state.models[1].own_price) == (20, (1.5, 10))
    assert bench.result.analysis.models == ["one", "two"] and "secret-" not in bench.markup


@pytest.mark.parametrize(
    "edits",
    [
        [("Address", "http://127.0.0.1:1/v1")],
        [("Address", "")],
        [("Model", "local"), ("Model", "m")],
        [("API", "messages")],
    ],
)
def test_no_secret_follows_a_model_to_another_address(edits, monkeypatch):
    """Nothing is sent here."""
    monkeypatch.setenv("MY_KEY", "secret")
    address = "https://api.openai.com/v1" if edits[0][0] == "API" else "http://me:secret@127.0.0.1:2/v1?key=secret"
    bench = on_run_tab(Model("m", base_url=address, api_key_env="MY_KEY", headers_env={"a": "MY_KEY"}, token="secret"))
    for label, value in edits:
        fill(bench, label, value)
    model = bench.state.model
    assert model.url != address and "secret" not in model.url + bench.markup.replace("may hold a secret", "")
    assert (model.key_name, model.headers_env, model.settings) == (None, {}, {})
    assert edits[0][0] == "Model" or "were for the old address" in text(bench)


def test_an_edit_keeps_all_else_and_a_secret_setting_stays_hidden(server):
    given = Model("m", base_url=server.url, label="mine", price=(1, 2), timeout=9, concurrency=3, access_token="sk-1")
    bench = on_run_tab(given)
    fill(bench, "Settings", f"{field(bench, 'Settings').value}, seed: 1")
    assert vars(bench.state.model).items() >= {"label": "mine", "own_price": (1, 2), "timeout": 9}.items()
    assert bench.state.model.settings == {"access_token": "sk-1", "seed": 1} and "sk-1" not in bench.markup


@pytest.mark.parametrize(
    ("label", "typed", "said"),
    [
        ("Settings", "temperature=0", "like this"),
        ("Settings", "temperature", "a value"),
        ("Settings", "a: [pasted", "like this"),
        ("Settings", "access_token: pasted", "may hold a secret"),
        ("Settings", "base_url: pasted", "its own field"),
        ("Further headers, by variable", "x-team: pasted", "Never give its value"),
        ("US$ a million tokens: in, out", "$3", "two numbers"),
        ("Time-out, in seconds", "0", "above 0"),
    ],
)
def test_a_bad_option_changes_nothing_and_is_not_echoed(server, label, typed, said):
    bench = on_run_tab(model := Model("m", base_url=server.url))
    fill(bench, label, typed)
    assert said in text(bench) and bench.state.model is model and "pasted" not in bench.markup


def test_late_edits_and_clicks_land_on_their_own_model(server):
    bench = on_run_tab([Model(name, base_url=server.url) for name in "abc"])
    remove, names = button(bench, "Remove"), fields(bench, "Model")
    send(bench, remove)
    send(bench, remove)
    names[0].value, names[2].value = "gone", "b"
    assert [model.label for model in bench.state.models] == ["b", "b-2"]
    click(bench, "Bring back a")
    assert [model.label for model in bench.state.models] == ["b", "b-2", "a"]
    add = button(bench, "+ Model")
    fields(bench, "Model")[-1].value = "typed just before"
    send(bench, add)
    assert len(bench.state.models) == 4
    tab(bench, "Playground")
    assert field(bench, "Model").value == "b"


def test_a_connection_test_can_be_stopped(server):
    reached, release = Event(), Event()
    server.script = lambda seen: (reached.set(), release.wait(), "Late")[-1]
    bench = on_run_tab(Model("m", base_url=server.url))
    click(bench, "Test connection")
    reached.wait()
    click(bench, "Stop")
    wait()
    release.set()
    assert "Stopped waiting for m" in text(bench) and button(bench, "Test connection")
