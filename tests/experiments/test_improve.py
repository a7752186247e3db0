import pytest
from kit import sample, tool
from server import Raw

from toolkit import Model, ParamlabError, Suite, improve
from toolkit.cli import main


def dates():
    days = {f"the day numbered {n}": f"{2000 + n}-03-04" for n in range(40)}
    return days, Suite(
        [tool(required=["day"], day="string")], [sample(said, {"day": day}) for said, day in days.items()]
    )


def test_improve_states_the_format_and_sees_nothing_held_out(server):
    days, suite = dates()

    def script(seen):
        if seen.tools[0]["name"] == "propose":
            return [("propose", {"descriptions": ["Some day."]})]
        return [("book", {"day": days[seen.said] if "YYYY-MM-DD" in seen.description("day") else seen.said[4:]})]

    server.script = script
    model = Model("m", base_url=server.url)
    found = improve(suite, model, writer=model, budget=200)
    assert found.errors == (20, 0) and "YYYY-MM-DD" in found.diff() and "improved" in found.suite.variants
    assert len(server.seen) <= found.calls <= 200 and "Some day." in repr(server.seen)
    held = {each.id for each in found.run.suite.samples}
    first_held_out = min(n for n, seen in enumerate(server.seen) if seen.said in held)
    tuning, confirming = server.seen[:first_held_out], server.seen[first_held_out:]
    assert len(confirming) == 40 and {seen.said for seen in confirming} == held
    proposals = repr([seen.body for seen in tuning]) + repr([seen.tools for seen in confirming])
    assert not [
        said for said in held if days[said] in proposals or f"{said}\\n" in proposals or f"{said}'" in proposals
    ]


def test_improve_recommends_nothing_that_fails_on_the_held_out_samples(server):
    days, suite = dates()
    tuning = {each.id for each in suite.split()[0].samples}
    server.script = lambda seen: [
        ("book", {"day": days[seen.said] if seen.description("day") and seen.said in tuning else "?"})
    ]
    found = improve(suite, Model("m", base_url=server.url))
    assert (found.edits, found.errors, found.suite) == ({}, (20, 20), suite)
    assert "nothing is recommended" in found.run.conclusion
    with pytest.raises(ParamlabError, match="budget must be at least 70"):
        improve(suite, Model("m", base_url=server.url), budget=50)


def test_improve_draws_no_conclusion_from_a_service_that_fails(server):
    server.script = lambda seen: Raw(400, "Unsupported setting")
    with pytest.raises(ParamlabError, match=r"did not finish.*Unsupported setting"):
        improve(dates()[1], Model("m", base_url=server.url))


def test_improve_says_what_it_would_cost_and_keeps_to_that(server, tmp_path, capsys):
    server.script = lambda seen: [("book", {"day": "?"})]
    dates()[1].save(tmp_path / "suite")
    command = [
        "improve",
        str(tmp_path / "suite"),
        "--model",
        "m",
        "--base-url",
        server.url,
        "--out",
        str(tmp_path / "out"),
    ]
    assert main([*command, "--dry-run"]) == 0
    assert "At most, 180 trials" in capsys.readouterr().out and not server.seen and not (tmp_path / "out").exists()
    assert main(command) == 0 and 50 < len(server.seen) <= 180


def test_improve_drops_a_wording_that_helps_alone_and_harms_beside_the_others(server):
    def script(seen):
        told = [name for name in "abc" if "(YYYY" in seen.description(name)]
        if len(told) == 3:
            return [("book", {})]
        return [("book", {name: "2027-03-04" if name in told else "soon" for name in "abc"})]

    server.script = script
    dated = dict.fromkeys("abc", "2027-03-04")
    suite = Suite([tool(a="string", b="string", c="string")], [sample(f"trip {n}", dated) for n in range(36)])
    found = improve(suite, Model("m", base_url=server.url))
    assert found.errors == (54, 18) and len(found.edits) == 2


def test_a_larger_budget_pays_for_more_rounds(server):
    server.script = lambda seen: [("book", {"day": days[seen.said] if "Must be" in seen.description("day") else "?"})]
    days, suite = dates()
    model = Model("m", base_url=server.url)
    assert [improve(suite, model, budget=budget).errors for budget in (None, 220)] == [(20, 20), (20, 0)]


@pytest.mark.parametrize("answer", ["No.", [("propose", '{"cut')], [("propose", {"descriptions": [1, " "]})]])
def test_a_writer_with_nothing_usable_leaves_the_rules_to_it(server, answer):
    def script(seen):
        if seen.tools[0]["name"] == "propose":
            return answer
        return [("book", {"day": days[seen.said] if "YYYY" in seen.description("day") else "?"})]

    server.script = script
    days, suite = dates()
    model = Model("m", base_url=server.url)
    assert improve(suite, model, writer=model).errors == (20, 0)


def test_a_writer_that_fails_is_not_passed_over(server):
    server.script = lambda seen: Raw(400, "No writing") if seen.tools[0]["name"] == "propose" else [("book", {})]
    model = Model("m", base_url=server.url)
    with pytest.raises(ParamlabError, match=r"did not finish.*No writing"):
        improve(dates()[1], model, writer=model)


def test_it_replaces_no_variant(server, tmp_path):
    days, suite = dates()
    server.script = lambda seen: [("book", {"day": days[seen.said] if "YYYY" in seen.description("day") else "x"})]
    found = improve(suite.with_variant("improved", {"day": "Mine."}), Model("m", base_url=server.url))
    assert found.variant == "improved-2" and found.suite.variants["improved"].written() == {"book.day": "Mine."}
    assert found.save(tmp_path / "out").with_name("improved.yaml").read_text().startswith("improved-2:")
