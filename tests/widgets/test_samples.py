"""Browsing, uploading, reviewing, drafting and coverage."""

import json
from dataclasses import replace
from threading import Event

import pytest
from server import Raw
from widget_kit import TOOL, bookings, button, buttons, click, field, fill, logged, page, send, tab, text, upload, wait
from writer import faithful

from toolkit import Model, Suite
from toolkit.drafting import drafter
from toolkit.widgets import Samples, errands, labels

CASES = "message,tool,day,area\nOn Monday,book,Mon,\nOn the roof,book,Tue,roof\nYes, on Friday,book,Fri,\nThanks,,,\n"
ASKING = {"id": "a", "messages": "A table, please", "ask": "book.day", "proposed": [], "source": "model-written"}


def reviewing(*lines):
    samples = Samples(bookings(0))
    upload(samples, "log.jsonl", "\n".join(lines))
    click(samples, "Add")
    return samples


@pytest.fixture
def writer(server):
    server.script = faithful
    return Model("writer", base_url=server.url)


def test_a_file_that_cannot_be_opened_names_its_row():
    samples = Samples(bookings(0))
    upload(samples, "cases.csv", "message,dya\nHello,1\n")
    assert "cases.csv: row 1" in text(samples) and "No samples yet" in text(samples)


def test_an_upload_shows_what_it_would_add_and_the_good_rows_can_be_taken():
    samples = Samples(bookings(25))
    upload(samples, "cases.csv", CASES)
    for words in ("It would add 2 samples. 2 rows cannot be taken.", "row 3 book.area", "row 4", "in quotes"):
        assert words in text(samples)
    assert len(samples.value.samples) == 25
    add = button(samples, "Add 2")
    send(samples, add)
    send(samples, add)
    assert [each.last_words for each in samples.value.samples[25:]] == ["On Monday", "Thanks"]
    assert "21–27 of 27" in text(samples) and "2 rows could not be taken. Undo" in text(samples)

    upload(samples, "cases.csv", CASES)
    assert "nothing to add. 2 are in the suite already." in text(samples)
    upload(samples, "cases.csv", CASES.replace(",roof", ",terrace"))
    click(samples, "Add 1 sample")
    assert len(samples.value.samples) == 28


def test_an_edit_while_a_file_waits_is_kept_and_changes_what_it_adds():
    samples = Samples(bookings(0))
    upload(samples, "cases.csv", CASES)
    late = button(samples, "Add 2")
    samples.value = samples.value.edit({"book.area": {"enum": ["roof"]}})
    send(samples, late)
    wait()
    click(samples, "Add 3")
    assert len(samples.value.samples) == 3 and not samples.value.problems


def test_a_log_brings_its_tools_and_prompt_to_a_blank_workbench():
    line = json.loads(logged("On Monday", day="Mon")) | {"tools": [{"type": "function", "function": TOOL}]}
    line["messages"].insert(0, {"role": "system", "content": "Be brief."})
    samples = Samples()
    upload(samples, "calls.log", logged("No tools here", day="Mon"))
    assert "There are no tools yet" in text(samples)
    upload(samples, "calls.log", json.dumps(line) + "\n{broken")
    assert "1 line cannot be taken. The log brings 1 tool (book), and its system prompt." in text(samples)
    click(samples, "Add 1")
    click(samples, "AcceptA")
    suite = samples.value
    assert (list(suite.tools_by_name), suite.settings["system"]) == (["book"], "Be brief.")
    assert suite.samples[0].is_scored and not suite.own_system


def test_a_file_arrives_in_parts_and_a_huge_one_is_refused():
    samples = Samples(bookings(0))
    [chooser] = page(samples).uploads
    for key, at, part in [("", 0, b"given up on"), ("", 0, b"message\nHel"), (chooser["data-do"], 11, b"lo")]:
        samples._handle_custom_msg({"key": key, "given": ["a.csv"], "at": at}, [memoryview(part)])
    wait()
    click(samples, "Add 1")
    assert samples.value.samples[0].last_words == "Hello"
    samples._handle_custom_msg({"key": chooser["data-do"], "given": ["b.log"], "at": 10**9}, [memoryview(b"")])
    assert "b.log is over the limit of 500 MB" in text(samples)


def test_prose_is_offered_as_presence_only():
    label = [{"tool": "book", "arguments": {"day": "any day on which it does not rain"}}]
    samples = Samples(Suite([TOOL], [{"messages": "Hello", "expect": label}]))
    click(samples, "Coverage")
    assert "looks like prose" in text(samples) and "inside, terrace" in text(samples)
    click(samples, "Score only presence")
    assert samples.value.presence_only == {"book.day"}


def test_a_sample_that_is_left_out_covers_nothing():
    samples = Samples(bookings(1))
    late = button(samples, "Leave out")
    send(samples, late)
    send(samples, late)
    assert "Put back" in buttons(samples) and "Skip" not in text(samples)
    tab(samples, "Coverage")
    assert "book.day none" in text(samples)


def test_a_new_search_starts_at_its_first_page():
    samples = Samples(bookings(30))
    click(samples, "Next")
    assert "11–20 of 30" in text(samples)
    fill(samples, "Search", "may 1")
    assert "1–10 of 11" in text(samples)
    fill(samples, "Show", "Drafts")
    assert "No sample matches" in text(samples)


@pytest.mark.parametrize("words", ["zürich", "which day", "easter"])
def test_search_reads_earlier_turns_and_proposals(words):
    turns = zip(["user", "assistant", "user"], ["In Zürich", "Which day?", "Sunday"], strict=True)
    messages = [{"role": role, "content": content} for role, content in turns]
    draft = {"messages": messages, "proposed": [{"tool": "book", "arguments": {"day": "Easter"}}]}
    samples = Samples(bookings(3).add_samples([draft]))
    fill(samples, "Search", words)
    assert "Sunday" in text(samples) and "May" not in text(samples)


def test_a_saved_sample_is_brought_into_view():
    samples = Samples(bookings(25))
    fill(samples, "Search", "may 1")
    click(samples, "+ Sample")
    fill(samples, "What the user says", "On Monday")
    click(samples, "Save sample", day="Mon")
    assert "21–26 of 26" in text(samples) and "On Monday" in text(samples) and "is in the suite" in text(samples)
    assert samples.markup.count(samples.aim["selector"].lstrip(".")) == 1


def test_slow_checks_leave_the_click_and_are_not_repeated(monkeypatch):
    suite = bookings(30)
    samples = Samples(suite.with_samples([replace(suite.samples[0], ask=("book.nothing",)), *suite.samples[1:]]))
    checked, check = [], labels.fault_of
    monkeypatch.setattr(labels, "fault_of", lambda key, sample: checked.append(sample.id) or check(key, sample))
    monkeypatch.setattr(errands, "PATIENCE", -1)
    with samples.state.lock:
        fill(samples, "Show", "Faulty labels")
        assert "Looking…" in text(samples)
    wait()
    assert "May 1 " in text(samples) and "May 2" not in text(samples)
    click(samples, "Delete")
    assert "No sample matches" in text(samples) and checked.count("s30") == 1


def test_the_review_queue_puts_invalid_calls_first():
    samples = reviewing(logged("First", day="1"), logged("Second", day="2"), logged("Roof", day="3", area="roof"))
    assert "Roof" in text(samples) and "breaks the schema" in text(samples)
    click(samples, "Correct")
    click(samples, "Save sample", area="terrace")
    click(samples, "See later")
    assert "Second" in text(samples)
    accept = button(samples, "AcceptA")
    for _ in range(2):  # a key that bounces accepts no draft unseen
        send(samples, accept)
    labels = [(each.is_draft, each.source) for each in samples.value.samples]
    assert labels == [(True, "log"), (False, "log, accepted"), (False, "log, corrected")]
    assert "Accepted “Second”. Undo" in text(samples)
    click(samples, "Undo")
    assert "user Second" in text(samples)


def test_a_rejected_draft_stays_out_even_if_its_log_comes_again():
    samples = reviewing(line := logged("First", day="1"))
    click(samples, "Reject")
    assert "Nothing to review" in text(samples) and samples.value.samples[0].skip == "rejected in review"
    upload(samples, "log.jsonl", line)
    assert "1 is in the suite already" in text(samples)


def test_a_proposed_question_is_shown_and_accepted_as_one():
    samples = Samples(Suite([TOOL], [ASKING]))
    tab(samples, "Review")
    assert "Ask for book.day" in text(samples) and "model-written" in text(samples) and "No call" not in text(samples)
    click(samples, "AcceptA")
    [sample] = samples.value.samples
    assert (sample.is_scored, sample.ask, sample.expect, sample.is_model_written) == (True, ("book.day",), None, True)


def test_the_empty_list_offers_drafting_which_ends_in_review(writer):
    samples = Samples(bookings(0), writer)
    click(samples, "Have a model draft some")
    click(samples, "Write drafts", **{"How many": "many"})
    assert "not a whole number" in text(samples)
    click(samples, "Write drafts", **{"How many": "5"})
    wait()
    assert "writer wrote 5 of 5 drafts" in text(samples) and "5 drafts left" in text(samples)


def test_a_gap_in_coverage_is_drafted_for(writer):
    samples = Samples(bookings(3), writer)
    tab(samples, "Coverage")
    send(samples, next(each for each in page(samples).buttons if "book.area" in each["data-do"]))
    assert field(samples, "For").value == "book.area"
    click(samples, "Write drafts", **{"How many": "2"})
    wait()
    assert {each.proposed[0].arguments["area"] for each in samples.value.samples[3:]} == {"inside", "terrace"}


def test_drafts_follow_a_rename_made_meanwhile(writer, server):
    release = Event()
    server.script = lambda seen: release.wait(30) and faithful(seen)
    samples = Samples(bookings(0).edit({"day": {"rename": "when"}}), writer)
    tab(samples, "Draft")
    click(samples, "Write drafts", **{"How many": "6"})
    samples.value = samples.value.edit({"when": {"rename": "date"}}).edit({"book": {"rename": "reserve"}})
    release.set()
    wait()
    calls = [call for each in samples.value.samples for call in each.proposed]
    assert calls and all(call.tool == "reserve" and "date" in call.arguments for call in calls)
    samples.value.with_samples(each.accepted() for each in samples.value.samples).check()


def test_drafting_keeps_edits_made_meanwhile_and_can_be_stopped(writer, server):
    reached, release = Event(), Event()

    def slow(seen):
        if seen.said.endswith("Message:"):
            reached.set()
            release.wait()
        return faithful(seen)

    server.script = slow
    samples = Samples(bookings(2), writer)
    tab(samples, "Draft")
    click(samples, "Write drafts", **{"How many": "200"})
    assert reached.wait(30)
    click(samples, "Stop")
    tab(samples, "Browse")
    click(samples, "Delete")
    release.set()
    wait()
    assert samples.value.samples[0].id == "s2" and 1 < len(samples.value.samples) < 200
    assert "It was stopped" in text(samples) and "+ Sample" in buttons(samples)


def test_a_writer_that_fails_says_why(writer, server):
    server.script = lambda seen: Raw(400, {"error": {"message": "No such model"}})
    samples = Samples(bookings(0), writer)
    tab(samples, "Draft")
    click(samples, "Write drafts")
    wait()
    assert "No such model" in text(samples) and "Write draftsEnter" in buttons(samples) and not samples.state.past


def test_a_download_is_told_of_before_it_starts():
    samples = Samples(bookings(0), "local")
    tab(samples, "Draft")
    assert drafter.writer_for(Model("local"))[1] in text(samples) and "too small" in text(samples)
