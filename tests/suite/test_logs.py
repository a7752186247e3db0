"""Labels from logs: none is made up."""

import json

import pytest
from kit import BOOK, folder, tool, write_samples
from sample_files import read_samples

from toolkit import ParamlabError, Suite
from toolkit.suite.formats import FORMATS
from toolkit.suite.logs import exchange, readers
from toolkit.suite.samples_file import SamplesFile

USER = {"role": "user", "content": "Oslo"}
FUNCTION = {"name": "book", "arguments": '{"city": "Oslo"}'}
TOOL_USE = {"type": "tool_use", "id": "t", "name": "book", "input": {"city": "Oslo"}}
TOOL_RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": "Done"}]}


def says(content=None, **rest):
    return {"role": "assistant", "content": content, **rest}


def calls(arguments):
    return says(tool_calls=[{"id": "1", "type": "function", "function": FUNCTION | {"arguments": arguments}}])


def chat(*turns, **rest):
    return {"messages": [USER, *turns], **rest}


def read(*lines, tools=(BOOK,)):
    return read_samples("log.jsonl", Suite(tools).tools, "\n".join(map(json.dumps, lines)).encode())


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (chat(says(tool_calls=[{"type": "custom", "custom": {"name": "book", "input": "x"}}])), "custom tool calls"),
        ({"contents": [{"role": "model", "parts": [{"functionCall": {"name": "book"}}]}]}, "Gemini"),
        (chat(says([{"toolUse": {"name": "book", "input": {}}}])), "Bedrock"),
        (chat(says([{"type": "tool-call", "toolCallId": "1", "toolName": "book"}])), "Vercel"),
        (chat(says([{"type": "server_tool_use", "name": "web_search"}])), "`server_tool_use` block"),
        ({"input": "Oslo", "output": [{"type": "web_search_call"}]}, "`web_search_call` block"),
        (chat(says("Hi"), USER, model="m", output="Booked"), "not a whole message"),
        ({"request": chat(), "response": "data: {}"}, "not a whole message"),
        ({"request": chat(), "response": {"status_code": 401}}, "failed"),
        ({"input": "Oslo", "model": "m", "previous_response_id": "gone"}, "previous_response_id"),
        ({"custom_id": "1", "response": {}}, "needs its request"),
        ({"attributes": {"gen_ai.operation.name": "chat"}}, "CAPTURE_MESSAGE_CONTENT"),
        ({"run_type": "llm", "inputs": {"messages": [7]}}, "unknown shape"),
        (chat(says("Sure", toolInvocations=[{"toolName": "book"}])), "Vercel"),
        ({"conversations": [{"from": "human", "value": "Hi"}], "source": "web"}, "ShareGPT"),
        (chat(says([{"type": "novel", "call": "book"}])), "unknown format .a `novel` block"),
        (chat(says("Sure", actions=[{"do": "book"}])), "unknown format .`actions`"),
        (chat(says("Sure"), tool_calls=[FUNCTION]), "under `tool_calls`"),
        (chat(says("Sure"), {"role": "tool", "content": "Done"}, says("Booked")), "no call before it"),
        (chat(says("Sure"), finish_reason="tool_calls"), "no `tool_calls`"),
        (chat(says("I will"), finish_reason="length"), "cut-off"),
        (chat(says("I will", stop_reason="max_tokens")), "cut-off"),
        (chat(says(f"<tool_call>{json.dumps(FUNCTION)}</tool_call>")), "markup"),
        (chat(says('[book(city="Oslo")]')), "markup"),
        (chat(says("book(Oslo)")), "markup"),
        (chat(says('{"name": "book", "parameters": {"city": "Oslo"}}')), "markup"),
        (chat(says("[ToolUseBlock(id='t', input={}, name='book')]")), "markup"),
        ({"messages": [says("Welcome")]}, "no user's message"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(line, name):
    with pytest.raises(ParamlabError, match=rf"log\.jsonl: line 2: .*{name}"):
        read(chat(says("Hello")), line)


def test_words_and_bookkeeping_are_not_taken_for_calls():
    words = "I can book (for a fee) the table: just name a city."
    reply = says([{"type": "text", "text": words}], function_call=None, annotations=[], reasoning_content="Hm")
    [draft] = read(chat(reply, response_format={"type": "text"}, metadata={"user": 7}, finish_reason="stop"))
    assert (draft.proposed, draft.note) == ((), words)


def test_a_top_level_system_prompt_is_kept():
    drafts = read(chat(says("Hi"), system="Be brief."), chat(says("Hi"), system="Be kind."))
    assert [each.messages for each in drafts] == [
        [{"role": "system", "content": text}, USER] for text in ("Be brief.", "Be kind.")
    ]


@pytest.mark.parametrize("line", [chat(model="m"), chat(says("")), chat(calls('{"city": "Os')), chat(calls("[1]"))])
def test_a_line_with_no_usable_reply_gives_a_draft_with_no_proposal(line):
    [draft] = read(line)
    assert (draft.messages, draft.proposed) == ([USER], None) and draft.note


@pytest.mark.parametrize(
    ("logged", "strict", "label"),
    [
        ({"limit": None, "owner": None}, False, {"limit": None, "owner": None}),
        ({"limit": None, "owner": None}, True, {"limit": None, "owner": None}),
        ({"note": None, "owner": "x"}, False, {"owner": "x"}),
        ({"size": None, "owner": "x"}, False, None),
        ({"size": None, "owner": "x", "rows": [{"n": None}]}, True, {"owner": "x", "rows": [{}]}),
        ({"owner": "x", "filter": {"deleted": None}}, True, {"owner": "x", "filter": {"deleted": None}}),
    ],
)
def test_a_logged_null_keeps_its_meaning(logged, strict, label):
    nullable = {"type": ["string", "null"]}
    rows = {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    limit = {"type": ["integer", "null"], "default": 10}
    book = tool(
        required=["owner"], owner=nullable, note=nullable, limit=limit, size="integer", rows=rows, filter="object"
    )
    line = chat(calls(json.dumps(logged)), tools=[{"type": "function", "function": book | {"strict": strict}}])
    [sample] = Suite([book], read(line, tools=[book])).accept().samples
    assert (sample.expect and sample.expect[0].arguments) == label


def test_the_turns_of_a_conversation_share_a_group_even_across_lines():
    first, more = [says("Where?")], [{"role": "user", "content": "Here"}, says("When?")]
    other = [{"role": "user", "content": "There"}, says("When?")]
    groups = [each.group for each in read(chat(*first), chat(*first, *more), chat(*first, *other))]
    assert len(groups) == 3 and groups.count(groups[0]) == 2
    assert [each.group for each in read(chat(*first, *more, thread_id=7))] == ["7", "7"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_group_is_saved_beside_a_parameter_of_that_name(suffix):
    label = [{"tool": "book", "arguments": {"group": "admins"}}]
    suite = Suite([tool(group="string")], [{"messages": "Hi", "group": "1.10", "expect": label}])
    name = f"samples{suffix}"
    assert SamplesFile(name, write_samples(name, suite.samples, suite.tools), suite.tools).samples == suite.samples


@pytest.mark.parametrize(
    ("name", "text"), [("s.csv", "message,Group\nHi,1.10"), ("s.yaml", "- {messages: Hi, group: 1.10}")]
)
def test_a_typed_group_is_text(name, text):
    assert read_samples(name, Suite([BOOK]).tools, text.encode())[0].group == "1.10"


def test_a_foreign_history_opens_but_is_not_sent(tmp_path):
    line = chat(says([TOOL_USE]), TOOL_RESULT, id="a", expect=[])
    with pytest.raises(ParamlabError, match="line 1: it looks like Anthropic"):
        Suite.load(folder(tmp_path, [line])).check()
    assert not Suite.load(folder(tmp_path, [line | {"skip": True}])).problems


def test_a_saved_no_call_that_may_hide_a_call_is_not_trusted(tmp_path):
    notes = ["", "[book(city=1)]", "Which day?"]
    drafts = [{"messages": "Hi", "source": "log", "proposed": [], "note": note} for note in notes]
    assert [each.expect for each in Suite.load(folder(tmp_path, drafts)).accept().samples] == [None, None, ()]
    with pytest.warns(UserWarning, match="line 1: .* may have been a call"):
        Suite.load(folder(tmp_path, [{"messages": "Hi", "source": "log, accepted", "expect": []}]))


def test_a_row_with_a_reader_is_all_that_a_format_needs(monkeypatch):
    def conversation(record):
        return [
            exchange.exchange({"input": record["asked"]}, calls(record["booked"]) | {"status": record.get("status")})
        ]

    monkeypatch.setitem(readers.READERS, "a diary", readers.Reader(lambda record: "asked" in record, conversation))
    [draft] = read({"asked": "Oslo", "booked": {"city": "Oslo"}})
    assert (draft.messages, draft.proposed) == ([USER], (("book", {"city": "Oslo"}),))
    with pytest.raises(ParamlabError, match="cut-off"):
        read({"asked": "Oslo", "booked": {}, "status": "incomplete"})
