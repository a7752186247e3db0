import json
import sys

import pytest
from kit import ROOT, SHARED, cities, tool
from server import Raw
from writer import faithful

from toolkit import Model, ParamlabError, Suite, draft, run
from toolkit.drafting import Drafter
from toolkit.schema.dialects import read_tools

STAY = tool(
    required=["city", "start_date"],
    city="string",
    start_date={"type": "string", "format": "date"},
    end_date={"type": "string", "format": "date"},
    guests={"type": "integer", "minimum": 1, "maximum": 11},
    room={"enum": ["single", "twin", "sea_view"]},
    extras={"type": "array", "items": {"enum": ["cot", "parking", "breakfast"]}},
)
CANCEL = tool("cancel_booking", ["code"], code="string")


@pytest.fixture
def write(server):
    server.script = faithful
    return lambda suite, **options: draft(suite, Model("m", base_url=server.url), progress=False, **options)


def labels(suite):
    return [call.arguments for each in suite.samples for call in each.proposed or () if call.tool == "book"]


def test_the_labels_cover_the_schema_and_every_kind(write):
    suite = write(Suite([STAY, CANCEL]), count=30)
    found = labels(suite)
    assert len(suite.samples) == 30
    assert {tag for each in suite.samples for tag in each.tags} == {"ask", "no-call", "correction", "near-miss"}
    assert {each.get("room") for each in found} == {None, "single", "twin", "sea_view"}
    assert {None, 1, 11} <= {each.get("guests") for each in found}
    assert {len(each.get("extras", [])) for each in found} == {0, 1, 2}
    assert all(each["start_date"] < each.get("end_date", "9999") for each in found)


def test_gaps_come_first(write):
    given = [{"city": "Oslo", "start_date": "2027-05-01", "room": room} for room in ("single", "twin")]
    suite = Suite([tool(**{key: STAY["parameters"]["properties"][key] for key in given[0]})], [{"messages": str(each), "expect": [{"tool": "book", "arguments": each}]} for each in given])  # fmt: skip
    assert "sea_view" in [each.get("room") for each in labels(write(suite, count=2))]


def test_a_parameters_path_asks_for_drafts_that_give_it(write):
    found = labels(write(Suite([STAY, CANCEL]), count=5, tools=["book.guests"]))
    assert len(found) == 5 and all("guests" in each for each in found)


def test_a_correction_is_labelled_with_its_last_value(write):
    for sample in write(Suite([CANCEL]), count=25).samples:
        if sample.tags == ("correction",):
            code = sample.proposed[0].arguments["code"]
            assert code in sample.last_words and code not in sample.messages[0]["content"]
            return
    pytest.fail("no correction was drafted")


def test_drafts_count_only_once_accepted_and_the_report_says_whose_they_are(write, server, tmp_path):
    write(Suite([STAY]), count=10).save(tmp_path / "s")
    suite = Suite.load(tmp_path / "s")
    assert any(each.ask for each in suite.samples) and not any(each.is_scored for each in suite.samples)
    accepted = suite.accept()
    assert all(each.is_scored for each in accepted.samples)
    server.script = lambda seen: "Where to?"
    result = run(accepted, Model("m", base_url=server.url), progress=False)
    assert "10 of 10 labelled samples are model-written" in result.text()


def test_no_call_is_asked_for_and_no_variant_is_shown(write, server):
    write(Suite([STAY], variants={"v": {"city": "A rival wording."}}), count=10)
    assert not any(seen.tools or "rival wording" in json.dumps(seen.body) for seen in server.seen)


def test_an_answer_is_tried_again_and_never_kept_unfaithful(write, server):
    server.script = lambda seen: (
        faithful(seen) + ("" if "terse" in seen.said or "Values" in seen.said else " by Friday")
    )
    suite = write(Suite([STAY]), count=20)
    assert 0 < len(suite.samples) < 20
    assert not any("Friday" in str(each.messages) for each in suite.samples)


def test_drafting_again_gives_other_drafts(write):
    assert len(write(write(Suite([STAY]), count=8), count=8).samples) == 16


@pytest.mark.parametrize("name", sorted(each.name for each in (ROOT / "data").iterdir() if each.is_dir()))
def test_every_example_gets_labels_that_its_schema_allows(write, name):
    before = Suite.load(ROOT / "data" / name)
    after = write(before, count=20).accept().check()
    assert sum(each.is_model_written and each.is_scored for each in after.samples) >= 15


@pytest.mark.skipif(not SHARED.exists(), reason="it needs the real tools")
def test_real_tools_get_labels_that_their_schemas_allow(write):
    suite = write(Suite(read_tools(SHARED / "tools/github-mcp.json").tools), count=100)
    assert len(suite.samples) > 50 and all(each.is_scored for each in suite.accept().samples)


def test_a_tool_that_cannot_be_filled_is_named(paramlab, server):
    server.script = faithful
    Suite([CANCEL, tool("pay", ["card"], card={"type": "string", "pattern": "^x{40}$"})]).save("odd")
    status, printed = paramlab("draft odd --count 4")
    assert status == 0 and "No valid arguments were found for pay" in printed


def test_a_writer_that_refuses_everything_is_quoted(write, server):
    server.script = lambda seen: Raw(400, {"error": {"message": "No such setting."}})
    with pytest.raises(ParamlabError, match="No such setting"):
        write(Suite([STAY]))


def test_the_default_model_gives_way_to_a_stronger_one_and_says_so_first(monkeypatch, tmp_path):
    monkeypatch.setenv("PARAMLAB_MODELS", str(tmp_path))
    drafter = Drafter(cities(), None)
    assert drafter.writer.name.endswith("SmolLM2-1.7B-Instruct") and "3.4 GB" in drafter.caution


def test_the_commands_draft_and_review(paramlab, server, monkeypatch):
    server.script = faithful
    Suite([STAY]).save("new")
    assert paramlab("draft new --count 5 --dry-run")[0] == 0 and not server.seen
    assert "wrote 5 of 5" in paramlab("draft new --count 5")[1]
    assert "paramlab review" in paramlab("improve new")[1]
    assert paramlab("review new")[0] == 2
    answers = iter(["y", "n", "yes", "", "q"])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    assert "Accepted 2 drafts. Still to review: 2." in paramlab("review new")[1]
    assert [(each.is_scored, bool(each.skip)) for each in Suite.load("new").samples[:2]] == [
        (True, False),
        (False, True),
    ]
    assert "Accepted 2 drafts. Still to review: 0." in paramlab("review new --accept-all")[1]


@pytest.mark.parametrize(
    "answer", ['Here: ["Oslo", "Lima", "Par', '[{"city": "Oslo"}, {"value": "Lima"}]', '{"city": ["Oslo", "Lima"]}']
)
def test_values_are_taken_from_a_list_as_a_small_writer_gives_it(write, server, answer):
    server.script = lambda seen: answer if seen.said.endswith("Values:") else faithful(seen)
    assert {each["city"] for each in labels(write(Suite([tool(required=["city"], city="string")]), count=9))} == {
        "Oslo",
        "Lima",
    }


def test_a_value_is_not_withheld_where_another_gives_it_away(write):
    owner, repo = (
        {"type": "string", "examples": list("abcdef")},
        {"type": "string", "examples": [f"{each}/x" for each in "abcdef"]},
    )
    suite = write(Suite([tool(required=["owner", "repo"], owner=owner, repo=repo)]), count=30)
    assert {each.ask for each in suite.samples} == {(), ("book.repo",)}


def test_a_draft_that_was_edited_is_not_written_again(write):
    suite = write(Suite([tool("sign_out")]), count=8)
    edited = suite.with_samples(each.written() | {"messages": f"Edit {n}"} for n, each in enumerate(suite.samples))
    assert len(write(edited, count=30).samples) > len(edited.samples)
