"""The playground, runs and results, against a scripted server."""

import json
from threading import Event
from time import sleep

import pytest
from server import Raw
from widget_kit import TOOL, bookings, click, field, fill, literal_model, logged, page, send, tab, text, upload, wait

from toolkit import Model, Suite, Workbench, run
from toolkit.widgets import Playground, Results, RunPanel

ISO = {"day": "Day, as YYYY-MM-DD."}


@pytest.fixture
def model(server):
    server.script = literal_model
    return Model("scripted", base_url=server.url)


@pytest.fixture
def bench(model):
    bench = Workbench(bookings().with_variant("iso", ISO), model)
    yield bench
    wait()


def start(bench, mode="Compare"):
    tab(bench, "Run")
    click(bench, mode)
    click(bench, "Run")
    wait()


def open_cell(widget, variant, row):
    place = [(cell.arm.variant, cell.parameter) for cell in widget.state.run.report.cells].index((variant, row))
    send(widget, page(widget).heat_map, place)


def test_a_run_is_priced_judged_and_not_paid_for_twice(bench, server):
    click(bench, "Run")
    wait()
    assert "40 new calls" in text(bench) and not server.seen
    start(bench)
    assert "Ship iso." in text(bench) and "need 0 new calls" in text(bench)
    open_cell(bench, "baseline", "book.day")
    assert "20 The right date, in another format" in text(bench)
    click(bench, "Reword")
    assert "+100 points, better" in text(bench)
    fill(bench, "Another wording", "The day")
    click(bench, "Add wording")
    start(bench)
    assert len(server.seen) == 60 and RunPanel(bench).value is bench.result


def test_an_edit_marks_only_what_it_outdates(bench):
    start(bench)
    bench.value = bench.value.edit({"day": "The day"})  # iso replaces that description, so it sends what it sent
    assert "Outdated by your edits: baseline." in text(bench)
    assert bench.large.count("data-outdated") == len(bench.result.report.cells) / 2
    click(bench, "Undo")
    assert "Outdated" not in text(bench)


def test_stop_keeps_what_arrived(server):
    reached, release = Event(), Event()

    def script(seen):
        if len(server.seen) == 6:
            reached.set()
            release.wait()
        return literal_model(seen)

    server.script = script
    bench = Workbench(bookings(), Model("scripted", base_url=server.url, concurrency=1))
    tab(bench, "Run")
    click(bench, "Run")
    reached.wait()
    click(bench, "Stop")
    while "awaiting 1 reply" not in text(bench):
        sleep(0.01)
    click(bench, "Stop")
    wait()
    release.set()
    assert bench.result.errors == 15 and "It was stopped" in text(bench)


def test_a_gate_on_the_result_learns_who_answers_and_leaves_the_tab_idle(bench, server):
    start(bench)
    start(bench)
    server.script = lambda seen: sleep(0.4) or literal_model(seen)
    assert bench.result.failures(under=0.9) and len(server.seen) == 41 and not bench.state.running


def test_a_failing_service_is_explained(bench, server):
    server.script = lambda seen: Raw(401, {"error": {"message": "Incorrect API key"}})
    start(bench)
    assert "Incorrect API key" in text(bench) and not bench.state.running


def test_accepting_the_models_value_rescores_with_no_call(model, server):
    label = [{"tool": "book", "arguments": {"day": "2027-05-09", "guests": 3}}]
    suite = Suite([TOOL], [{"messages": "A table on May 1", "expect": label}]).edit(ISO)
    results = Results(run(suite, model, progress=False))
    open_cell(results, "baseline", "book.day")
    click(results, "Accept")
    assert results.suite.samples[0].expect[0].arguments == {"day": "2027-05-01", "guests": 3}
    assert results.value.accuracy().loc["book.day", "baseline"] == 1 and len(server.seen) == 1
    click(results, "Undo")
    assert results.value.accuracy().loc["book.day", "baseline"] == 0


def test_held_out_samples_stay_out_of_sight(bench, server):
    click(bench, "Run")
    click(bench, "Hold out")
    held = {sample.last_words for sample in bench.value.samples if "held-out" in sample.tags}
    start(bench)
    assert len(held) == 7 and not held & {seen.said for seen in server.seen}
    start(bench, "Confirm")
    assert {sample.last_words for sample in bench.result.suite.samples} == held
    open_cell(bench, "baseline", "book.day")
    assert "7 misses on held-out samples" in text(bench) and "A table on" not in text(bench)
    click(bench, "Samples")
    shown = text(bench)
    click(bench, "Next")
    shown += text(bench)
    assert shown.count("A table on") == 13 and not any(f"{words} " in shown for words in held)


def test_a_sweeps_winners_become_a_variant(bench):
    bench.value = bench.value.with_variant("iso", ISO | {"area": "Where to sit."})
    start(bench, "Sweep")
    open_cell(bench, "(all mixes)", "(whole call)")
    assert "20 Some argument was wrong" in text(bench)
    click(bench, "Combine the winners")
    assert bench.value.variants["winners"].written() == {"book.day": ISO["day"]}


def test_improve_adds_the_variant_that_it_confirms(model):
    bench = Workbench(bookings(30), model)
    start(bench, "Improve")
    assert "YYYY" in bench.value.variants["improved"].edits["book.day"]["description"]
    assert "held-out" in text(bench)


def test_the_winners_replace_no_variant_and_are_not_added_twice(bench):
    start(bench, "Sweep")
    bench.value = bench.value.without_variant("iso").with_variant("winners", {"day": "Mine."})
    click(bench, "Results")
    for said in ("Added the variant winners-2", "The variant winners-2 has these wordings already"):
        click(bench, "Combine the winners")
        variants = {name: variant.written()["book.day"] for name, variant in bench.value.variants.items()}
        assert said in text(bench) and variants == {"winners": "Mine.", "winners-2": ISO["day"]}


def test_improve_replaces_no_variant_and_adds_none_twice(model):
    bench = Workbench(bookings(30).with_variant("improved", {"day": "Mine."}), model)
    for _ in range(2):
        start(bench, "Improve")
        assert list(bench.value.variants) == ["improved", "improved-2"]
        assert bench.value.variants["improved"].written() == {"book.day": "Mine."}
        assert "Ship improved-2." in text(bench) and "Outdated" not in text(bench)


def test_a_run_proposes_labels_and_disagreements_come_first(model):
    drafts = [{"messages": "Hello"}, {"messages": "A table on May 4"}]
    bench = Workbench(Suite([TOOL], drafts, {"iso": ISO}), model)
    start(bench)
    click(bench, "Samples")
    click(bench, "Review")
    assert "The variants disagree" in text(bench) and "May 4" in text(bench)
    click(bench, "Accept all")
    assert [(len(each.expect), each.source) for each in bench.value.samples] == [
        (calls, "model scripted, accepted") for calls in (0, 1)
    ]


def test_a_chat_becomes_a_sample(model, server):
    playground = Playground(bookings(0).with_settings(trigger={"when": "{{properties.day}}"}), model)
    for message in ("A table, please", "May 4"):
        fill(playground, "Message", message)
        click(playground, "Send")
        wait()
    shown = text(playground)
    assert "Which day?" in shown and '"when": "May 4"' in shown and "✓ string" in shown
    assert " ".join(json.dumps(server.seen[-1].body, indent=2).split()) in shown
    assert [message["role"] for message in playground.value] == ["user", "assistant", "user", "assistant", "tool"]
    click(playground, "Turn into a sample")
    click(playground, "Save sample", day="2027-05-04")
    [sample] = playground.suite.samples
    assert len(sample.messages) == 3 and sample.expect[0].arguments == {"day": "2027-05-04"}


def test_no_key_reaches_a_widget(server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-from-environment")
    playground = Playground(bookings(0), "scripted")
    fill(playground, "Address", server.url.replace("//", "//me:sk-in-address@"))
    fill(playground, "Key variable", "MY_KEY")
    click(playground, "Test connection")
    wait()
    assert "scripted answered" in text(playground)
    assert server.seen[0].headers["authorization"] == "Bearer sk-from-environment"
    assert "sk-" not in repr(playground.get_state(["markup", "large", "refused"]))


def test_the_report_can_be_redacted(bench, tmp_path):
    start(bench)
    click(bench, "Results")
    for folder, redact in (("whole", False), ("redacted", True)):
        fill(bench, "Folder for the report", str(tmp_path / folder))
        fill(bench, "Leave out conversations, values and descriptions", redact)
        click(bench, "Save report")
        assert ("A table on" in (tmp_path / folder / "report.html").read_text()) != redact


def test_markup_stays_text_everywhere(server):
    markup = "\"><marquee>'</textarea><marquee>"
    properties = {markup: {"type": "string", "description": markup, "enum": [markup, "b"]}}
    tool = {"name": "book", "description": markup, "parameters": {"type": "object", "properties": properties}}
    label = [{"tool": "book", "arguments": {markup: markup}}]
    sample = {"id": markup, "messages": markup, "expect": label, "tags": [markup], "source": markup}
    server.script = lambda seen: [("book", {markup: f"{markup}\ud800"})]
    suite = Suite([tool], [sample], {markup: {"book": f"{markup} too"}}, name=markup)
    bench = Workbench(suite, Model(markup, base_url=server.url))

    def check(*clicks):
        for label in clicks:
            click(bench, label)
            wait()
            assert "went wrong inside" not in text(bench)
            assert "marquee" not in page(bench).tags
            assert "\ud800" not in bench.markup + bench.large  # a kernel could not send it
        assert text(bench).count("<marquee>") > 2

    check("Export")
    check("Wordings")
    click(bench, "Playground")
    fill(bench, "Message", markup)
    check("Send", "Turn into a sample")
    check("Samples", "Edit")
    upload(bench, "log.jsonl", logged(markup * 2, **{markup: markup}))
    assert "marquee" not in page(bench).tags
    check("Add 1", "Coverage", "Review")
    start(bench)
    open_cell(bench, "baseline", f"book.{markup}")
    check("Results")


def test_the_playground_can_be_stopped_and_gives_the_message_back(model, server):
    reached, release = Event(), Event()
    server.script = lambda seen: (reached.set(), release.wait(), "Late")[-1]
    playground = Playground(bookings(), model)
    fill(playground, "Message", "A table on May 1")
    click(playground, "Send")
    reached.wait()
    click(playground, "Stop")
    wait()
    release.set()
    assert "It was stopped" in text(playground) and playground.value == []
    assert field(playground, "Message").value == "A table on May 1"


def test_the_run_tab_sends_strict_schemas_and_keeps_to_a_cost_limit(server):
    server.script = literal_model
    bench = Workbench(bookings(), Model("m", base_url=server.url, price=(2.5, 10)))
    click(bench, "Run")
    fill(bench, "Strict mode", True)
    fill(bench, "Stop at US$", "0.004")
    start(bench)
    assert 0 < len(server.seen) < 20 and all(seen.tools[0]["strict"] for seen in server.seen)
    assert "reached the cost limit" in text(bench)


@pytest.mark.parametrize(("label", "typed"), [("Stop at US$", "$5"), ("Stop at US$", "nan"), ("At most", "2.5")])
def test_no_run_starts_with_a_limit_that_cannot_be_read(server, label, typed):
    bench = Workbench(bookings(), Model("m", base_url=server.url, price=(2.5, 10)))
    click(bench, "Run")
    fill(bench, label, typed)
    start(bench)
    assert "number above 0" in text(bench) and not server.seen and not bench.state.running


def test_a_refused_address_leaves_its_login_in_no_widget(model):
    playground = Playground(bookings(0), model)
    fill(playground, "Address", "me:sk-in-address@nowhere")
    assert "web address" in text(playground) and playground.state.model is model
    assert "sk-" not in repr(playground.get_state(["markup", "large", "refused"]))


def test_choosing_another_model_keeps_the_query_of_the_address(server):
    server.script = literal_model
    bench = Workbench(bookings(1), Model("one", base_url=f"{server.url}?api-version=7"))
    click(bench, "Run")
    fill(bench, "Model", "other")
    start(bench)
    assert [(seen.body["model"], seen.path.partition("?")[2]) for seen in server.seen] == [("other", "api-version=7")]
