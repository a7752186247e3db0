"""A result recommends one thing."""

from dataclasses import replace

import pytest
from kit import BOOK, cities, reply, sample, scored, tool
from server import Raw

from toolkit import Model, Run, Suite, improve, run, sweep
from toolkit.models.exchange import Reply


def city(each, is_right):
    return reply({"city": each.id if is_right else "?"})


def test_every_view_opens_with_the_decision_and_its_wording(tmp_path):
    result = scored(
        cities(12, v={"city": "As said."}, w={"city": "x"}), lambda variant, each: city(each, variant == "v")
    )
    assert (result.decision.action, result.decision.edits) == ("ship", {"book.city": "As said."})
    page = result.save(tmp_path).read_text().partition("</h1>")[2]
    for view in (result.text(), result.markdown().removeprefix("## "), page.partition('toc-ignore">')[2]):
        assert view.startswith("Ship v.") and view.index("As said.") < view.index("(right tool)")


@pytest.mark.parametrize(
    ("fixed", "action", "opening"), [(0, "keep", "Keep the baseline."), (4, "collect", "Get about ")]
)
def test_without_a_verdict(fixed, action, opening):
    result = scored(
        cities(20, v={"city": "x"}), lambda variant, each: city(each, variant == "v" and int(each.id[5:]) < fixed)
    )
    assert result.decision.action == action and result.conclusion.startswith(opening)
    assert (20 < result.decision.more_samples < 60) == bool(fixed)


def test_a_variant_that_causes_errors_is_not_recommended():
    def answer(variant, each):
        return Reply(error="too long") if variant == "v" and each.id.endswith("7") else city(each, variant == "v")

    result = scored(cities(30, v={"city": "x"}), answer)
    assert "better" in set(result.compare().verdict) and result.decision.action == "keep"
    assert "3 of its requests ended in error" in result.conclusion


def test_improve_recommends_nothing_that_overflows_the_context(server):
    suite = Suite([tool(day="string")], [sample(f"day {n}", {"day": "2027-03-04"}) for n in range(60)])
    long = {each.id for each in suite.split()[1].samples[:10]}

    def script(seen):
        if seen.description("day") and seen.said in long:
            return Raw(400, {"error": {"message": "maximum context length"}})
        return [("book", {"day": "2027-03-04" if seen.description("day") else "soon"})]

    server.script = script
    found = improve(suite, Model("m", base_url=server.url))
    assert not found.edits and "10 of its requests" in found.run.conclusion


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("experiment", [run, sweep])
def test_harm_on_any_model_rules_a_wording_out(server, experiment, order):
    def script(seen):
        is_right = {"a": ("risky", "safe"), "b": ("", "safe")}[seen.body["model"]]
        is_hard = seen.description("city") == "safe" and seen.body["model"] == "a" and seen.said.endswith("1")
        return [("book", {"city": seen.said if seen.description("city") in is_right and not is_hard else "?"})]

    server.script = script
    suite = cities(24, risky={"city": "risky"}, safe={"city": "safe"})
    result = experiment(suite, [Model(name, base_url=server.url) for name in order])
    assert result.decision.edits == {"book.city": "safe"} and "worse on" in result.conclusion


def test_no_worse_verdict_is_left_out_of_the_headline():
    variants = {f"v{n}": {"city": str(n)} for n in range(7)}

    def answer(variant, each):
        is_right = variant != "v6" and (variant != "baseline" or each.id.endswith(("0", "2", "4", "6", "8")))
        return city(each, is_right)

    conclusion = scored(cities(40, **variants), answer).conclusion
    assert "v6 is worse on the whole call (50% to 0%) and book.city" in conclusion


def test_a_parameter_that_nothing_gives_a_value_is_untested(tmp_path):
    def answer(variant, each):
        return reply({"city": each.id, **({"note": "x"} if variant == "baseline" else {})})

    result = scored(cities(12, v={"note": "x"}), answer)
    table = result.accuracy()
    assert table.loc["book.seats"].isna().all() and list(table.loc["book.note"]) == [0, 1]
    assert "untested" in next(line for line in result.text().splitlines() if line.startswith("book.seats"))
    assert "<small>untested" in result.save(tmp_path).read_text()
    assert not result.failures(under=1, variants=["v"])


def test_a_held_out_run_in_format_1_draws_its_conclusion_anew(tmp_path):
    result = scored(cities(12, improved={"city": "x"}), lambda variant, each: reply({"city": each.id, "note": None}))
    Run(replace(result.record, started="2026-12-01T00:00:00+00:00")).save(tmp_path)
    remarks = '"remarks": ["Adopt the variant improved.", "The wordings were tuned on 14 other samples."]'
    text = (tmp_path / "run.json").read_text().replace('"format": 2', '"format": 1')
    (tmp_path / "run.json").write_text(text.replace('"cached": null, "tuned_on": 0', remarks))
    shown = Run.load(tmp_path).text()
    assert shown.startswith("Keep the baseline.") and "tuned on 14" in shown


def test_a_variant_that_fell_since_the_older_run_is_not_recommended():
    suite = cities(40, v={"city": "x"})
    older = scored(suite, lambda variant, each: city(each, variant == "v"))
    newer = scored(suite, lambda variant, each: city(each, variant == "v" and each.id < "City 3"))
    assert newer.text().startswith("Ship v.") and newer.text(older).startswith("Keep the baseline.")
    assert "v is worse than in the older run on the whole call (100% to 57%)" in newer.text(older)


def test_a_parameter_that_fails_a_call_by_its_absence_is_not_untested():
    result = scored(cities(8), lambda _, each: reply({"city": each.id, "seats": None}), strict=True)
    assert result.accuracy().baseline["book.note"] == 0 and "book.note is 0.0%" in result.failures(under=0.5)[1]


def test_a_tool_whose_samples_are_all_skipped_is_named_as_untested():
    suite = cities(8).with_tools([BOOK, tool("cancel")]).add_samples([sample("No", {}, name="cancel", skip=True)])
    assert "calls for them: cancel." in scored(suite, lambda _, each: city(each, True)).text()


def test_a_baseline_that_fell_since_the_older_run_is_not_recommended():
    older, newer = (scored(cities(20), lambda _, each, ok=ok: city(each, ok)) for ok in (True, False))
    assert newer.text(older).startswith("Do not ship the baseline as it is.")
