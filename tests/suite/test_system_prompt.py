"""`(system)` in a variant."""

from dataclasses import replace

import pytest
from kit import BOOK, cities, folder, gold, reply, sample, scored

from toolkit import ParamlabError, Run, Suite, lint

PROMPT = "Copy the city exactly."
OWN = [{"role": "system", "content": "It is Monday."}, {"role": "user", "content": "Oslo"}]


def system_of(seen):
    return tuple(each["content"] for each in seen.body["messages"] if each["role"] == "system")


@pytest.fixture
def suite(paramlab, server):
    server.script = lambda seen: gold(seen) if PROMPT in system_of(seen) else [("book", {"city": "Rome"})]
    return cities(24, v={"(system)": PROMPT}).with_settings(system="Be brief.")


def test_it_is_run_stored_recommended_and_adopted(paramlab, server, suite, tmp_path):
    suite.with_variant("bare", {"(system)": ""}).save("p")
    status, printed = paramlab("run p --out o")
    assert status == 0 and "Ship v." in printed and PROMPT in printed
    assert set(map(system_of, server.seen)) == {("Be brief.",), (PROMPT,), ()}
    stored = Run.load("o")
    assert stored.decision.edits == {"(system)": PROMPT}
    assert ("(system)", "Be brief.", PROMPT, "") in stored.report.headline().wordings
    assert "side effect" not in "".join(stored.compare().note)

    assert paramlab("adopt p v --yes")[0] == 0
    assert Suite.load("p").settings == {"system": PROMPT}
    assert "need 0 new calls" in paramlab("run p --dry-run")[1]
    assert Suite.load("p").adopt("bare").settings == {}


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_redaction_hides_it(paramlab, suite, tmp_path, command):
    suite.save("p")
    status, printed = paramlab(f"{command} p --out o --redact")
    shared = printed + "".join(file.read_text() for file in (tmp_path / "o").iterdir())
    assert status == 0 and "(system)" in shared and "exactly" not in shared and "brief" not in shared


def test_a_sweep_tells_it_from_the_other_wordings(paramlab, suite, tmp_path):
    suite.with_variant("v", {"(system)": PROMPT, "city": "Town."}).with_variant("w", {"(system)": "Be brief."}).save(
        "p"
    )
    assert paramlab("sweep p --out o")[0] == 0
    result = Run.load("o")
    assert result.winners() == {"(system)": PROMPT}
    assert result.record.design.wordings["(system)"] == ["baseline", "v"]


def test_a_sample_keeps_its_own_and_the_run_says_so(paramlab, server, suite):
    suite.add_samples([sample("Oslo", {"city": "Oslo"}, messages=OWN)]).save("p")
    printed = paramlab("run p")[1]
    assert [system_of(seen) for seen in server.seen if seen.said == "Oslo"] == [("It is Monday.",)]
    assert printed.count("The (system) of v reaches only 24 of 25 samples") == 2


def test_one_that_reaches_no_labelled_sample_is_refused(paramlab, server, suite):
    suite.with_samples([sample("Oslo", {"city": "Oslo"}, messages=OWN), {"messages": "A draft"}]).save("p")
    status, printed = paramlab("run p")
    assert status == 2 and "its (system) would not be tested" in printed and not server.seen
    assert paramlab("run p --variant baseline")[0] == 0


def test_ollama_does_not_drop_it():
    suite = cities(v={"(system)": PROMPT, "city": {"minLength": 1}}, w={"(system)": "", "city": {"minLength": 1}})
    result = scored(suite, lambda *_: reply({"city": "Rome"})._replace(server="ollama"))
    assert [arm.variant for arm in result.analysis.untested] == ["w"]
    assert [each.message[:11] for each in lint(suite, "ollama") if each.rule == "dropped-variant"] == ["Variant 'w'"]


def test_it_outlasts_renames_and_new_tools(tmp_path):
    text = "v:\n  (system): Be kind.  # why\n  city: Town.\n"
    suite = Suite.load(folder(tmp_path / "s", [], variants=text)).edit({"city": {"rename": "town"}})
    suite.with_tools([replace(suite.tools[0], description="New.")]).save()
    assert (tmp_path / "s/variants.yaml").read_text() == text.replace("city", "town")


def test_variants_that_differ_only_in_it_are_not_one():
    assert cities(v={"(system)": "A"}).free_name("new", {"(system)": "B"}) == "new"


@pytest.mark.parametrize(
    ("edits", "message"),
    [({"(system)": None}, "in quotes"), ({"(system)": {"rename": "x"}}, "in quotes"), ({"system": "A"}, r"\(system\)")],
)
def test_a_slip_gets_a_message(edits, message):
    with pytest.raises(ParamlabError, match=message):
        Suite([BOOK], variants={"v": edits})
