"""Entering and correcting a sample."""

import pytest
from widget_kit import bookings, button, click, fields, fill, logged, send, text, upload

from toolkit import Suite
from toolkit.widgets import Samples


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
    click(samples, "Save sample")
    assert samples.value.samples[0].expect[0].arguments == {"day": "Two\nlines", "guests": 4}


def test_choosing_another_tool_drops_the_arguments_of_the_first():
    suite = bookings(1)
    samples = Samples(suite.with_tools([*suite.tools, {"name": "hang_up", "parameters": {"type": "object"}}]))
    click(samples, "Edit")
    click(samples, "Save sample", Tool="hang_up")
    assert samples.value.samples[0].expect == (("hang_up", {}),)
