import json

import pytest
from kit import BOOK, cities, folder, sample, tool

from toolkit import ParamlabError, Sample, Suite


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (sample("b", {"city": "x"}, name="bok"), "Did you mean 'book'"),
        (sample("b", {"cty": "x"}), "Did you mean 'city'"),
        ({"messages": "b", "expected": []}, "Did you mean 'expect'"),
        (sample("b", {"city": "x", "seats": 0}), "less than the minimum"),
        (sample("b", {"city": 12}), "in quotes"),
        (sample("b", {"city": {"$any_of": ["x", 1]}}), "not of type string"),
        (sample("b", {"city": {"$anyof": ["x"]}}), r"Did you mean '\$any_of'"),
        (sample("b", {"city": {"$regex": "("}}), "not a regular expression"),
        (sample("b", {"city": "x", "seats": {"$approx": 2}}), "needs a distance"),
        (sample("b", {}), "required"),
        (sample("a", {"city": "x"}), "duplicate id"),
        ({"messages": "b", "ask": ["town"]}, "unknown path"),
        ({"messages": [{"role": "usr", "content": "x"}]}, "Did you mean 'user'"),
        ({"expect": []}, "needs `messages`"),
    ],
)
def test_a_faulty_label_names_the_file_the_line_and_the_fix(tmp_path, line, message):
    with pytest.raises(ParamlabError, match=rf"samples\.jsonl: line 2: .*{message}"):
        Suite.load(folder(tmp_path, [sample("a", {"city": "x"}), line]))


def test_a_suite_from_python_values():
    suite = Suite([{"name": "ping"}], [Sample(messages="Hi", expect=[{"tool": "ping"}])])
    assert suite.samples[0].written() == {"id": "#1", "messages": "Hi", "expect": [{"tool": "ping", "arguments": {}}]}


def test_a_faulty_variant_names_its_line(tmp_path):
    with pytest.raises(ParamlabError, match=r"variants\.yaml: line 3: unknown path 'book\.cty'"):
        Suite.load(folder(tmp_path, [], variants="v:\n  book.note: x\n  book.cty: y\n"))


def test_a_variant_may_not_forbid_an_expected_value():
    with pytest.raises(ParamlabError, match="forbids a value"):
        cities(1, v={"city": {"enum": ["Oslo"]}})
    assert cities(1, v={"city": {"enum": ["Oslo"], "values": {"Oslo": "City 0"}}}).variants


def logged(city):
    call = {"id": "1", "type": "function", "function": {"name": "book", "arguments": json.dumps({"city": city})}}
    turns = [("system", "Own prompt"), ("user", "A table"), ("assistant", "Where?"), ("user", "Oslo")]
    return {
        "messages": [
            *({"role": role, "content": text} for role, text in turns),
            {"role": "assistant", "tool_calls": [call]},
        ],
        "model": "x",
    }


def test_a_log_gives_proposals_that_count_only_once_accepted(tmp_path):
    suite = Suite.load(folder(tmp_path, [logged("Oslo"), logged(5)], suite="system: Other"))
    assert [each.is_draft for each in suite.samples] == [True] * 3  # the turn that both lines hold comes once
    assert [each["content"] for each in suite.conversation(suite.samples[0])] == [
        "Own prompt",
        "A table",
        "Where?",
        "Oslo",
    ]
    assert [each.expect for each in suite.accept().samples] == [(("book", {"city": "Oslo"}),), (), None]
    with pytest.raises(ParamlabError, match="not of type string"):
        suite.accept(suite.samples[2].id)
    before = (tmp_path / "samples.jsonl").read_bytes()
    suite.accept().save()
    assert (tmp_path / "samples.jsonl.bak").read_bytes() == before


def test_adopting_carries_renames_everywhere_and_keeps_comments(tmp_path):
    variants = "# Ideas\nnew:\n  book: {rename: reserve}\n  book.city: {rename: town}\nother:\n  book.city: Where\n"
    samples = [sample("a", {"city": {"$any_of": ["x"]}}), {"messages": "b", "ask": ["city"]}]
    adopted = Suite.load(folder(tmp_path, samples, variants=variants, suite="presence_only: [city]")).adopt("new")
    assert "town" in adopted.diff() and adopted.unsaved
    assert not adopted.save().unsaved
    suite = Suite.load(tmp_path)
    assert suite.samples[0].expect == (("reserve", {"town": {"$any_of": ["x"]}}),)
    assert (suite.samples[1].ask, suite.presence_only) == (("reserve.town",), {"reserve.town"})
    assert suite.variants["other"].written() == {"reserve.town": "Where"}


def test_a_suite_cannot_choose_an_endpoint_or_read_outside_its_folder(tmp_path):
    (tmp_path / "private.json").write_text("[]")
    for settings, message in (("base_url: x", "unknown setting"), ("search: {documents: ../private.json}", "inside")):
        with pytest.raises(ParamlabError, match=message):
            Suite.load(folder(tmp_path / "s", [], [BOOK], suite=settings))


def test_a_rename_rebuilds_only_the_samples_that_mention_it():
    calls = [{"tool": "go", "arguments": arguments} for arguments in ({"a": "x"}, {"b": "y"})]
    suite = Suite([tool("go", a="string", b="string")], [{"messages": "Go", "expect": [call]} for call in calls])
    renamed, spared = suite.edit({"go.a": {"rename": "c"}}).samples
    assert renamed.expect[0].arguments == {"c": "x"} and spared is suite.samples[1]
