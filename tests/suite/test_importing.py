"""What a file adds to a suite. The logs are real SDKs' own: see logs/record.py."""

import json
from pathlib import Path
from random import Random

import pytest
from kit import BOOK, tool, write_samples

from toolkit import ParamlabError, Suite
from toolkit.cli import main
from toolkit.suite.formats import FORMATS
from toolkit.suite.importing import imported

LOGS = Path(__file__).parent / "logs"
IN_PART = ("record.py", "batch-openai-in.jsonl", "batch-openai-out.jsonl", "langfuse-responses.jsonl")
WHOLE = sorted(each.name for each in LOGS.glob("*.*") if each.name not in IN_PART)
PROPOSED = [(("book", {"city": "Oslo"}),), (), (("book", {"city": "Rome"}),), ()]
SUITE = Suite([BOOK, tool("cancel", city="string")])


def in_turn(samples):
    return sorted(samples, key=lambda each: len(each.messages))


def lines(name):
    return (LOGS / name).read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize("name", WHOLE)
def test_every_log_gives_each_turn_once(name):
    found = imported(SUITE, name, data := (LOGS / name).read_bytes())
    drafts = in_turn(found.samples)
    assert (found.unread, [each.proposed for each in drafts]) == ([], PROPOSED)
    assert len({each.group for each in drafts}) == 1 and all(each.is_draft for each in drafts)
    said = ["Be brief.", "A table in Oslo", "", "Done", "Booked.", "And one in Rome", "", "Done"]
    assert [each.get("content", "") for each in drafts[-1].messages] == said
    assert imported(SUITE.add_samples(drafts).accept(), name, data)[:3] == ([], 4, [])
    if name.endswith(".jsonl"):
        shuffled = Random(1).sample(lines(name) * 2, 2 * len(lines(name)))
        assert in_turn(imported(SUITE, name, b"".join(shuffled)).samples) == drafts


@pytest.mark.parametrize("name", ["pairs.jsonl", "responses.jsonl", "anthropic-pairs.jsonl", "otlp.json"])
def test_a_log_makes_a_suite_with_no_key_in_it(name, tmp_path):
    assert main(["new", str(tmp_path / "s"), "--from", str(LOGS / name)]) == 0
    suite = Suite.load(tmp_path / "s")
    assert (list(suite.tools_by_name), suite.settings["system"]) == (["book", "cancel"], "Be brief.")
    assert len(suite.add_samples(LOGS / name).samples) == 4 and not suite.own_system
    assert not any("sk-not" in each.read_text() for each in (tmp_path / "s").iterdir())


def test_the_command_pairs_a_batch_and_says_what_it_did(tmp_path, capsys):
    SUITE.with_tools([*SUITE.tools, tool("other")]).save(tmp_path / "s")
    (bad := tmp_path / "bad.jsonl").write_text("{oops")
    for _ in range(2):
        assert main(["add", str(tmp_path / "s"), *map(str, LOGS.glob("batch-openai-*")), str(bad)]) == 0
    out, err = capsys.readouterr()
    assert "Added 4 samples" in out and "already had 4" in out and "bad.jsonl: line 1: not valid JSON" in err
    samples = in_turn(Suite.load(tmp_path / "s").samples)
    assert [(each.proposed, each.offer) for each in samples] == [(each, ("book", "cancel")) for each in PROPOSED]


def test_bad_lines_are_named_and_a_cut_off_reply_is_no_label_where_it_is_repeated(tmp_path):
    pairs = lines("pairs.jsonl")
    pairs[1] = pairs[1].replace(b'"stop"', b'"length"')
    (path := tmp_path / "log.jsonl").write_bytes(b"".join([*pairs, b'{"a": "\xff"}\n', b"[7]\n", pairs[0][:50]]))
    with pytest.warns(UserWarning, match="(?s)4 lines.*line 2: .*cut-off.*line 5: .*UTF-8.*line 6.*line 7") as warned:
        assert [each.proposed for each in SUITE.add_samples(path).samples] == [PROPOSED[0], *PROPOSED[2:]]
    assert len(warned) == 1
    SUITE.save(tmp_path / "s")
    path.replace(tmp_path / "s/samples.jsonl")
    with pytest.raises(ParamlabError, match="line 2"):
        Suite.load(tmp_path / "s")


def test_a_call_in_a_parent_and_a_child_is_one_draft():
    child = json.loads(lines("langsmith-openai.jsonl")[1])
    parent = child | {"inputs": {"messages": child["inputs"]["messages"][1:]}, "child_runs": [child]}
    [draft] = imported(SUITE, "runs.json", json.dumps(parent, indent=2).encode()).samples
    assert draft.messages[0]["content"] == "Be brief."


def test_a_table_gives_its_good_rows(tmp_path):
    text = "id,message,tool,city\na,Oslo,book,Oslo\nb,Yes, Rome,book,\nc,Yes, Rome,book,Rome\nd,Hi,bok,\na,Hello,,\n"
    found = imported(SUITE, "s.csv", text.encode())
    assert [each.id for each in found.samples] == ["a", "a.2"]
    assert [(each.place, "comma" in each.cause) for each in found.unread] == [
        ("row 3", True),
        ("row 4", True),
        ("row 5", False),
    ]
    (path := tmp_path / "s.csv").write_text(text)
    with pytest.raises(ParamlabError, match="row 3"):
        SUITE.add_samples(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_keeps_a_proposed_ask_and_is_added_once(suffix):
    asking = {"messages": "A table", "ask": ["book.city"], "proposed": [], "source": "model-written"}
    refused = {"messages": "Oslo", "expect": [{"tool": "book", "arguments": {"town": "Oslo"}}]}
    samples = Suite(SUITE.tools, [asking, refused], check=False).samples
    found = imported(SUITE, f"s{suffix}", data := write_samples(f"s{suffix}", samples, SUITE.tools))
    suite = SUITE.add_samples(found.samples)
    assert suite.samples == samples[:1] and suite.samples[0].is_draft and "town" in found.unread[0].cause
    assert imported(suite, f"s{suffix}", data)[:2] == ([], 1)


def test_spans_are_found_among_a_consoles_other_lines():
    found = imported(SUITE, "out.log", b"Starting\n" + (LOGS / "spans.log").read_bytes() + b"Done\n")
    assert (len(found.samples), len(found.unread)) == (4, 2)


def logged_call(arguments):
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": arguments}}
    messages = [{"role": "user", "content": arguments}, {"role": "assistant", "tool_calls": [call]}]
    return json.dumps({"messages": messages})


@pytest.mark.parametrize(
    "odd", ['{"vars": {"city": "Rome"}, "skip": true}', logged_call('{"city": 1e999}'), '[{"lc": 1, "kwargs": 5}]']
)
def test_one_odd_line_keeps_no_other_out(odd, tmp_path):
    SUITE.save(tmp_path / "s")
    (file := tmp_path / "more.jsonl").write_text("\n".join([logged_call('{"city": "Oslo"}'), odd]))
    assert main(["add", str(tmp_path / "s"), str(file)]) == 0
    assert Suite.load(tmp_path / "s").samples[0].proposed == PROPOSED[0]


def test_a_label_that_was_given_to_a_logged_turn_elsewhere_is_not_passed_over():
    ours = SUITE.add_samples(imported(SUITE, "log.jsonl", logged_call('{"city": "Oslo"}').encode()).samples)
    theirs = json.dumps(ours.accept().samples[0].written() | {"expect": []}).encode()
    assert [each.expect for each in imported(ours, "theirs.jsonl", theirs).samples] == [()]
    assert "with another label" in imported(ours.accept(), "theirs.jsonl", theirs).unread[0].cause


def test_accepting_all_gives_no_label_to_a_rejected_draft():
    [draft] = imported(SUITE, "log.jsonl", logged_call('{"city": "Oslo"}').encode()).samples
    assert SUITE.add_samples([draft.rejected()]).accept().samples[0].is_draft


@pytest.mark.parametrize(
    ("settings", "state"),
    [({"tool_choice": "none"}, {}), ({"tool_choice": {"type": "none"}}, {}), ({}, {"done": False})],
)
def test_words_that_could_not_have_been_a_call_propose_nothing(settings, state):
    request = {"messages": [{"role": "user", "content": "A table in Oslo"}], "tools": [BOOK]} | settings
    record = {"request": request, "response": {"message": {"role": "assistant", "content": "Sure"}} | state}
    found = imported(SUITE, "log.jsonl", json.dumps(record).encode())
    assert [each.proposed for each in found.samples] == ([] if found.unread else [None])
