"""`"*.name"` in a variant."""

import pytest
from kit import folder, sample, tool

from toolkit import ParamlabError, Run, Suite

TOOLS = [tool(name, repo="string", mode="string") for name in "abc"] + [tool("d", path="string")]


def suite_of(edits):
    return Suite(TOOLS, variants={"v": edits})


def described(suite):
    return {path: words for path, words in suite.adopt("v").wordings.items() if "." in path and words}


@pytest.mark.parametrize("order", [1, -1])
def test_a_full_path_wins_wherever_it_stands(order):
    edits = dict([("*.repo", "All."), ("b.repo", "Own."), ("c.repo", {})][::order])
    assert described(suite_of(edits)) == {"a.repo": "All.", "b.repo": "Own."}


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"*.rpo": {"type": "string"}}, r"no tool has the parameter 'rpo'. Did you mean '\*.repo'"),
        ({"*.repo": {"needed_when": {"path": "x"}}}, "a.repo: unknown sibling"),
    ],
)
def test_a_slip_gets_a_message(edits, message):
    with pytest.raises(ParamlabError, match=message):
        suite_of(edits)


@pytest.mark.parametrize(
    ("edits", "written"),
    [
        ({"a": {"rename": "z"}}, {"*.repo": "All."}),
        ({"*.repo": {"rename": "dir"}}, {"*.dir": "All."}),
        ({"a.repo": {"rename": "dir"}}, {"*.repo": "All.", "a.dir": "All."}),
        ({"*.repo": {"rename": "path"}}, {"*.path": "All.", "d.path": {}}),
        ({"d.path": {"rename": "repo"}}, {"*.repo": "All.", "d.repo": {}}),
        ({"*.repo": {"remove": True}}, {}),
    ],
)
def test_a_rename_never_changes_what_it_edits(edits, written):
    assert suite_of({"*.repo": "All."}).edit(edits).variants["v"].written() == written


def test_a_condition_follows_a_sibling_that_one_tool_renames():
    suite = suite_of({"*.repo": {"needed_when": {"mode": "x"}}}).edit({"c.mode": {"rename": "how"}})
    assert [edit["needed_when"] for edit in suite.variants["v"].edits.values()] == [{"mode": "x"}] * 2 + [{"how": "x"}]


def test_it_reaches_new_tools_and_parameters():
    suite = suite_of({"*.repo": "All."})
    assert "e.repo" in suite.with_tools([*TOOLS, tool("e", repo="string")]).variants["v"].edits
    assert "d.repo" in suite.edit({"d.repo": {"type": "string"}}).variants["v"].edits


def test_a_new_tool_that_it_does_not_suit_is_a_fault():
    suite = suite_of({"*.repo": {"needed_when": {"mode": "x"}}}).with_tools([*TOOLS, tool("e", repo="string")])
    assert "e.repo: unknown sibling 'mode'" in suite.faults[0]


def test_it_is_saved_as_it_was_written(tmp_path):
    text = 'v:\n  # why\n  "*.repo": All.  # and how\n  b.repo: Own.\n'
    suite = Suite.load(folder(tmp_path / "s", [], TOOLS, variants=text))
    suite.edit({"*.repo": {"rename": "dir"}}).save()
    assert (tmp_path / "s/variants.yaml").read_text() == text.replace("repo", "dir")


def test_leaving_out_its_quotes_gets_advice(tmp_path):
    with pytest.raises(ParamlabError, match=r"line 2: .* in quotes"):
        Suite.load(folder(tmp_path / "s", [], TOOLS, variants="v:\n  *.repo: All.\n"))


def test_it_is_run_swept_and_adopted(paramlab, server, tmp_path):
    samples = [sample(f"{name} {n}", {"repo": "/r"}, name=name) for name in "ab" for n in range(12)]
    Suite(TOOLS[:2], samples, {"v": {"*.repo": "Absolute."}}).save("p")
    server.script = lambda seen: [
        (seen.said[0], {"repo": "/r" if seen.description("repo", "ab".index(seen.said[0])) else "r"})
    ]
    assert paramlab("run p --out o")[0] == paramlab("sweep p --out swept")[0] == 0
    assert Run.load("o").decision.edits == {"*.repo": "Absolute."}
    assert [each.path for _, own in Run.load("o").report.wordings() for each in own] == ["a.repo and b.repo"]
    assert Run.load("swept").winners() == {"a.repo": "Absolute.", "b.repo": "Absolute."}
    assert paramlab("adopt p v --into p/tools.json --yes")[0] == 0
    assert (tmp_path / "p/tools.json").read_text().count("Absolute.") == 2
