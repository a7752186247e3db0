"""Editing a conversation as turns, in the sample form and the Playground."""

from copy import deepcopy

import pytest
from widget_kit import TOOL, click, field, fields, fill, page, send, text, wait

from toolkit import Model, Suite
from toolkit.messages import calls_of
from toolkit.widgets import Playground, Samples

FIND = {"name": "find_guest", "parameters": {"type": "object", "properties": {"name": {"type": "string"}}}}
SUITE = Suite([TOOL, FIND]).with_settings(results={"find_guest": {"id": "g_7"}})
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
USER = "What the user says"


def called(name, arguments):
    return {"id": name, "type": "function", "function": {"name": "find_guest", "arguments": arguments}}


ODD = [
    {"role": "developer", "content": "Be brief.\r\n"},
    {"role": "user", "name": "ada", "content": [{"type": "text", "text": "A"}, PICTURE, {"type": "text", "text": "B"}]},
    {"role": "assistant", "content": None, "tool_calls": [called("a", "{bad"), called("b", {}), called("c", "")]},
    {"role": "tool", "tool_call_id": "b", "content": [PICTURE]},
    {"role": "tool", "tool_call_id": "a", "name": "find_guest", "content": ""},
    {"role": "tool", "tool_call_id": "unknown", "content": "stray"},
    {"role": "assistant", "content": None, "refusal": "No."},
    {"role": "assistant", "content": "", "tool_calls": []},
    {"role": "user", "content": "Please"},
]


def editing(messages):
    samples = Samples(SUITE.with_samples([{"messages": deepcopy(messages), "expect": []}]))
    click(samples, "Edit")
    return samples


def saved(samples):
    click(samples, "Save sample")
    assert "Save sample" not in text(samples)
    return samples.value.samples[0].messages


def press(widget, label, place):
    send(widget, [each for each in page(widget).buttons if each["text"] == label][place])


def test_a_new_sample_has_several_turns():
    samples = Samples(SUITE)
    click(samples, "+ Sample")
    click(samples, "+ Call and result", **{USER: "A table for Ada"})
    fill(samples, "Tool called", "find_guest")
    click(samples, "+ Assistant turn", Arguments='{"name": "Ada",')
    fields(samples, "What the assistant says")[1].value = "Which day?"
    click(samples, "Save sample", day="May 1")
    assert "the arguments of find_guest" in text(samples)
    click(samples, "Save sample", Arguments='{"name": "Ada",}')
    assert "End with a user's turn" in text(samples)
    for _ in range(2):  # one is left blank
        click(samples, "+ User turn")
    fields(samples, USER)[1].value = "May 1"
    click(samples, "+ System prompt")
    fill(samples, "System prompt", "Be brief.")
    assert saved(samples) == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "A table for Ada"},
        {"role": "assistant", "content": "", "tool_calls": [called("call_1", '{"name": "Ada"}')]},
        {"role": "tool", "tool_call_id": "call_1", "content": '{"id": "g_7"}'},
        {"role": "assistant", "content": "Which day?"},
        {"role": "user", "content": "May 1"},
    ]


def test_only_what_is_edited_changes():
    assert saved(editing(ODD)) == ODD
    samples, wanted = editing(ODD), deepcopy(ODD)
    assert "image_url, kept as it is" in text(samples)
    fields(samples, USER)[0].value = wanted[1]["content"][0]["text"] = "Look"
    fields(samples, "Result")[0].value = wanted[4]["content"] = "Nobody"
    assert saved(samples) == wanted
    assert samples.state.past[-1].samples[0].messages == ODD


def test_a_call_goes_with_its_result_and_can_be_put_back():
    samples = editing(ODD)
    press(samples, "Remove turn", 2)
    assert "Removed the assistant turn" in text(samples)
    click(samples, "Put back")
    press(samples, "Remove call", 1)
    messages = saved(samples)
    assert [call["id"] for call in messages[2]["tool_calls"]] == ["a", "c"] and messages[3:] == ODD[4:]


def test_a_long_conversation_opens_at_its_end():
    said = [{"role": "user", "content": str(number)} for number in range(45)]
    samples = editing(said)
    assert [each.value for each in fields(samples, USER)] == [str(number) for number in range(25, 45)]
    click(samples, "25 earlier turns")
    press(samples, "Move up", 0)
    assert fields(samples, USER)[0].value == "5"
    assert saved(samples) == [*said[:4], said[5], said[4], *said[6:]]


def chatting(server, *replies, suite=SUITE):
    answers = iter(replies)
    server.script = lambda seen: next(answers)
    playground = Playground(suite, Model("scripted", base_url=server.url))
    ask(playground, "Send", Message="A table for Ada")
    return playground


def ask(playground, label, **typed):
    click(playground, label, **typed)
    wait()


def test_the_playground_shows_each_result_and_sends_it_as_edited(server):
    playground = chatting(server, [("find_guest", {"name": "Ada"}), ("book", {"day": "?"})], [("book", {"day": "1"})])
    assert [each.value for each in fields(playground, "Result")] == ['{"id": "g_7"}', '{"ok": true}']
    assert "From the suite's results" in text(playground) and "A stand-in" in text(playground)
    fields(playground, "Result")[1].value = "No such day"
    ask(playground, "Let the model go on")
    sent = server.seen[1].body["messages"]
    assert [each["content"] for each in sent[2:]] == ['{"id": "g_7"}', "No such day"]
    assert len({each["tool_call_id"] for each in playground.value if each["role"] == "tool"}) == 3
    click(playground, "Turn into a sample")
    click(playground, "Save sample")
    [sample] = playground.suite.samples
    assert (sample.messages, sample.expect) == (sent, (("book", {"day": "1"}),))
    assert sample.source == "playground, from scripted"


@pytest.mark.parametrize("reply", ["", [("book", '{"day": ')], '<tool_call>{"name": "book"}'])
def test_a_malformed_reply_is_no_label_and_is_not_sent_on(server, reply):
    playground = chatting(server, reply, "Which day?")
    assert "Malformed" in text(playground)
    click(playground, "Turn into a sample")
    assert field(playground, "The model should").value == "call"
    click(playground, "Cancel")
    ask(playground, "Send", Message="Hello?")
    assert [each["role"] for each in server.seen[1].body["messages"]] == ["user", "user"]
    ask(playground, "Let the model go on")
    assert "Malformed" not in text(playground) and "Write a message first" in text(playground)


def test_a_chat_is_kept_in_the_baselines_names(server):
    suite = SUITE.with_variant("short", {"find_guest.name": {"rename": "who"}})
    playground = chatting(server, "Who?", [("find_guest", {"who": "Ada"}), ("dance", {})], "Done", suite=suite)
    ask(playground, "Send", Under="short", Message="Ada")
    assert calls_of(playground.value[3]) == [("find_guest", '{"name": "Ada"}'), ("dance", "{}")]
    ask(playground, "Send")
    assert calls_of(server.seen[2].body["messages"][3])[0].arguments == '{"who": "Ada"}'


def test_a_chat_can_be_assigned_cleared_and_brought_back():
    playground = Playground(SUITE)
    playground.value = ODD
    assert field(playground, "A result with no call").value == "stray"
    click(playground, "New chat")
    assert playground.value == []
    click(playground, "Back to the last chat")
    assert playground.value == ODD
