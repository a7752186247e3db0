"""Entering and correcting a sample."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from widget_kit import TOOL, bookings, button, click, field, fields, fill, logged, page, send, text, upload

from toolkit import Model, Suite, run
from toolkit.suite import Sample
from toolkit.widgets import Samples
from toolkit.widgets.label_form import LabelForm
from toolkit.widgets.labels import with_models_answer


def test_a_sample_is_entered_through_the_schema():
    samples = Samples(bookings(0))
    click(samples, "+ Sample")
    typed = {"What the user says": "Four of us on May 1", "day": "2027-05-01", "guests": "4", "Tags": "a, b"}
    click(samples, "Save sample", **typed, area="roof")
    assert "'roof' is not one of" in text(samples) and not samples.value.samples
    click(samples, "Save sample", area='{"$any": true}')
    [sample] = samples.value.samples
    assert sample.expect[0].arguments == {"day": "2027-05-01", "guests": 4, "area": {"$any": True}}
    assert (sample.tags, sample.source) == (("a", "b"), "typed in the Workbench")
    click(samples, "Edit")
    fill(samples, "The model should", "ask")
    click(samples, "Save sample", day=True)
    assert (samples.value.samples[0].ask, samples.value.samples[0].expect) == (("book.day",), None)
    click(samples, "Delete")
    assert not samples.value.samples


def test_a_list_of_objects_gets_a_row_for_each():
    line = {"type": "object", "properties": {"sku": {"type": "string"}, "count": {"type": "integer"}}}
    schema = {"type": "object", "properties": {"items": {"type": "array", "items": line}}}
    samples = Samples(Suite([{"name": "order", "parameters": schema}]))
    click(samples, "+ Sample")
    fill(samples, "What the user says", "Two of 007, and a pen")
    click(samples, "+ More items", **{"items[1].sku": "007", "items[1].count": "2"})
    click(samples, "Save sample", **{"items[2].sku": "pen"})
    assert samples.value.samples[0].expect[0].arguments == {"items": [{"sku": "007", "count": 2}, {"sku": "pen"}]}


@pytest.mark.parametrize("example", ["crm", "flights", "knowledge-base", "orders", "weather", "webhook"])
def test_saving_an_untouched_sample_changes_nothing(example, request):
    suite = Suite.load(request.config.rootpath / "data" / example)
    samples = Samples(suite)
    for sample in suite.samples:
        fill(samples, "Search", f"{sample.id} {sample.last_words}")
        click(samples, "Edit")
        click(samples, "Save sample")
        assert "Save sample" not in text(samples)
    assert len(samples.state.past) == len(suite.samples)
    assert samples.value.samples == suite.samples


def test_what_was_typed_outlives_a_change_of_shape():
    samples = Samples(bookings(0))
    click(samples, "+ Sample")
    fill(samples, "What the user says", "Two tables")
    for day, then in {"1": "+ Another call", "2": "+ Another call", "3": "Remove"}.items():
        fields(samples, "day")[-1].value = day
        click(samples, then)
    click(samples, "Put back book")
    assert [each.value for each in fields(samples, "day")] == ["2", "3", "1"]
    send(samples, [each for each in page(samples).buttons if each["text"] == "Remove"][-1])
    fill(samples, "The model should", "none")
    fill(samples, "The model should", "call")
    save = button(samples, "Save sample")
    for _ in range(2):  # a double click
        send(samples, save)
    [sample] = samples.value.samples
    assert [call.arguments for call in sample.expect] == [{"day": "2"}, {"day": "3"}]


def test_correcting_a_proposal_retypes_text_and_drops_unknown_arguments():
    samples = Samples(bookings(0))
    upload(samples, "log.jsonl", logged("Four of us", day="Two\nlines", guests="4", smoking=True))
    click(samples, "Add 1")
    click(samples, "Correct")
    click(samples, "Save with this label")
    assert samples.value.samples[0].expect[0].arguments == {"day": "Two\nlines", "guests": 4}


def test_choosing_another_tool_drops_the_arguments_of_the_first():
    suite = bookings(1)
    samples = Samples(suite.with_tools([*suite.tools, {"name": "hang_up", "parameters": {"type": "object"}}]))
    click(samples, "Edit")
    click(samples, "Save sample", Tool="hang_up")
    assert samples.value.samples[0].expect == (("hang_up", {}),)


HANG_UP = {"name": "hang_up", "parameters": {"type": "object", "properties": {"why": {"type": "string"}}}}
MAY = [{"tool": "book", "arguments": {"day": "May 1"}}]


def editing(**sample):
    samples = Samples(Suite([TOOL, HANG_UP], [{"id": "one", "messages": "A table", **sample}]))
    click(samples, "Edit")
    return samples


def saved(samples, **typed):
    click(samples, "Save sample", **typed)
    assert "Save sample" not in text(samples)
    [sample] = samples.value.samples
    return sample


@pytest.mark.parametrize(
    "draft",
    [
        {},
        {"proposed": MAY, "source": "log"},
        {"proposed": [], "source": "log", "note": "Hello."},
        {"proposed": [], "ask": ["book.day"], "source": "model-written"},
    ],
)
def test_a_tag_leaves_a_draft_a_draft(draft):
    samples = editing(**draft)
    [before] = samples.value.samples
    after = saved(samples, Tags="later")
    assert after.is_draft and after == replace(before, tags=("later",))


@pytest.mark.parametrize(
    ("draft", "typed", "source"),
    [
        ({"proposed": MAY}, {}, "model-written, accepted"),
        ({"proposed": [], "ask": ["day"]}, {}, "model-written, accepted"),
        ({"proposed": [], "ask": ["day"]}, {"guests": True}, "model-written, typed in the Workbench"),
        ({"proposed": MAY}, {"The model should": "none"}, "model-written, typed in the Workbench"),
    ],
)
def test_a_labelled_draft_is_still_model_written(draft, typed, source):
    samples = editing(**draft, source="model-written")
    click(samples, "Save sample" if typed else "Save with this label", **typed)
    [sample] = samples.value.samples
    assert sample.is_scored and (sample.source, sample.proposed) == (source, None)


def test_a_click_that_leaves_an_edited_field_still_saves_the_label():
    samples = editing(proposed=MAY)
    click(samples, "Save with this label", guests="3")
    assert samples.value.samples[0].expect == (("book", {"day": "May 1", "guests": 3}),)


def test_a_runs_proposal_keeps_a_sample_model_written(server):
    server.script = lambda seen: [("book", {"day": "May 2"})]
    drafts = [{"messages": "A table", "source": "model-written"}, {"messages": "On May 1", "expect": MAY}]
    samples = Samples(run(Suite([TOOL], drafts), Model("m", base_url=server.url)))
    click(samples, "Review")
    click(samples, "Accept")
    assert samples.value.samples[0].source == "model-written, model m, accepted"


def test_accepting_a_models_answer_keeps_a_sample_model_written(server):
    server.script = lambda seen: [("book", {"day": "May 2"})]
    suite = Suite([TOOL], [{"messages": "A table", "expect": MAY, "source": "model-written, accepted"}])
    graded = run(suite, Model("m", base_url=server.url)).analysis.graded[0]
    [sample] = with_models_answer(suite, SimpleNamespace(graded=graded, score=None)).samples
    assert sample.source == "model-written, model m, accepted"


def test_an_edit_keeps_every_tools_ask():
    sample = saved(editing(ask=["day", "hang_up.why"], source="mine", tags=["a, b"]), **{"What the user says": "Hi"})
    assert (sample.ask, sample.source, sample.tags) == (("day", "hang_up.why"), "mine", ("a, b",))
    samples = editing(ask=["day", "hang_up.why"])
    assert field(samples, "hang_up.why").value
    assert saved(samples, guests=True).ask == ("book.day", "hang_up.why", "book.guests")


def test_a_value_keeps_its_line_breaks():
    samples = editing(expect=[{"tool": "book", "arguments": {"day": "  one\ntwo\n"}}])
    assert field(samples, "day").attributes["tag"] == "textarea"
    assert saved(samples, day="  one\nthree\n").expect[0].arguments == {"day": "  one\nthree\n"}


def test_switching_the_tool_and_back_keeps_the_values():
    samples = editing(expect=MAY)
    fill(samples, "guests", "3")
    fill(samples, "Tool", "hang_up")
    assert saved(samples, Tool="book").expect == (("book", {"day": "May 1", "guests": 3}),)


@pytest.mark.parametrize("arguments", [{"why": "x", "extra": [1]}, {"$any_of": [{"why": "x"}, {"why": "y"}]}])
def test_an_edit_keeps_arguments_that_have_no_field(arguments):
    tool = HANG_UP | {"parameters": HANG_UP["parameters"] | {"additionalProperties": True}}
    samples = Samples(Suite([tool], [{"messages": "Bye", "expect": [{"tool": "hang_up", "arguments": arguments}]}]))
    click(samples, "Edit")
    assert saved(samples, Tags="a").expect[0].arguments == arguments


def test_a_samples_own_tools_and_results_are_edited():
    samples = editing(expect=MAY, results={"book": "7"})
    fill(samples, "Give a lookup a result", "hang_up")
    click(samples, "Save sample", **{"Result of hang_up": '{"done": tru'})
    assert "the result of hang_up" in text(samples)
    click(samples, "Save sample", **{"Result of hang_up": "Done", "Tools sent": "hang_up"})
    assert "which its `offer` leaves out" in text(samples)
    sample = saved(samples, **{"Tools sent": "hang_up, book"})
    assert (sample.offer, sample.results) == (("hang_up", "book"), {"book": "7", "hang_up": "Done"})


def test_the_owner_learns_which_sample_was_saved():
    told, owner = [], Samples(bookings(2)).page
    form = LabelForm(owner, on_saved=told.append)
    for sample in (owner.state.suite.samples[0], Sample(messages=[{"role": "user", "content": "Hi"}], proposed=())):
        form.begin(sample, "typed")
        form._save()
    assert told == ["s1", "#3"]
