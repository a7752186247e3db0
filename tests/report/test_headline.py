"""Every view opens with the same decision."""

import re
from html import unescape
from pathlib import Path

import pytest
from browsers import browser  # noqa: F401
from kit import BOOK, cities, reply, sample, scored

from toolkit import Model, Suite, sweep
from toolkit.experiments.run import carry_out
from toolkit.report import html
from toolkit.report.contents import Report
from toolkit.runs.plan import Plan
from toolkit.runs.runner import Runner


def right_when(suite, is_right):
    def answer(variant, each):
        return reply({"city": each.id if is_right(variant, int(each.id[5:])) else "Oslo"})

    return scored(suite, answer)


@pytest.fixture
def won():
    samples = [
        sample(f"City {n}", {"city": f"City {n}"}, source="model-written" if n < 12 else "log") for n in range(60)
    ]
    suite = Suite([BOOK], samples, {"v": {"city": "Just a town."}}).adopt("v")
    suite = suite.with_variant("v", {"city": "Just a town, as said."}).with_variant("bad", {"city": "x"})
    return right_when(suite, lambda variant, n: {"baseline": n >= 10, "v": True, "bad": n >= 22}[variant])


def words(markup):
    return unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", markup))


def test_each_view_has_the_whole_answer_before_the_table(won):
    views = won.text(), won.markdown().replace("**", ""), words(won._repr_html_()), words(html.page(won.report))
    for view in views:
        for part in (
            "Ship v.",
            "on m with 60 samples, 12 of them marked model-written",
            "book.city: 83% to 100% right (10 fixed, 0 broken)",
            "bad is worse on the whole call (83% to 63%) and book.city (83% to 63%)",
            "Old: Just a town.",
            "New: Just a town, as said.",
            "(a model-written sample)",
            "The user said: City 0",
            'The baseline gave: city = "Oslo"',
            'v gave: city = "City 0"',
        ):
            assert part in view.partition("(right tool)")[0]


def test_the_example_is_from_no_hidden_sample_and_redaction_quotes_nothing(won):
    assert "City 9" in html.decision(won.report, {f"City {n}" for n in range(9)})
    assert "City" not in html.decision(won.report, {f"City {n}" for n in range(10)})
    redacted = html.decision(Report(won.analysis, redact=True))
    assert "83% to 100%" in redacted and not re.search("City|Oslo|town", redacted + won.conclusion)


def test_a_dip_under_the_winner_is_named():
    def answer(variant, each):
        extra = {"note": "x"} if variant == "v" and each.id == "City 1" else {}
        return reply({"city": each.id if variant == "v" else "?", **extra})

    assert "perhaps by luck: book.note (100% to 95%)" in scored(cities(20, v={"city": "x"}), answer).conclusion


def test_without_a_winner_it_shows_what_goes_wrong_or_what_leads():
    kept = right_when(cities(20), lambda _, n: n != 3).text()
    assert "book.city: 95% right" in kept and 'Expected: city = "City 3"' in kept
    leading = right_when(cities(20, v={"city": "New."}), lambda variant, n: variant == "v" and n < 4).text()
    assert leading.startswith("Get about") and "that leads" in leading and "One that" not in leading


def test_a_gate_shows_what_changed_and_what_broke():
    older = right_when(cities(20, v={"city": "Careful."}).adopt("v"), lambda *_: True)
    shown = right_when(cities(20), lambda _, n: n < 5).text(older)
    assert "Old: Careful." in shown and 'The older run gave: book({"city": "City 5"})' in shown


def test_the_summary_says_whether_a_gate_on_a_share_failed(paramlab):
    assert paramlab("run s --fail-under 0.8")[0] == 1
    assert "The gate fails. Under its 80%: the whole call (0.0%" in Path("out/summary.md").read_text()
    assert "No figure of v is under the gate's 80%" in paramlab("run s --fail-under 0.8 --variant v")[1]


def test_a_stop_is_not_an_error_and_decides_nothing(server):
    runner = Runner()
    server.script = lambda seen: runner.stop() or [("book", {"city": "?"})]
    result = carry_out(Plan(cities(200, v={"city": "x"}), Model("m", base_url=server.url)), runner)
    for shown in (result.text(), result.text(redact=True), *result.failures()):
        assert "still to do" in shown and "in error" not in shown
    assert result.conclusion.startswith("Keep the baseline until the run is finished.")
    assert not result.usage().errors.any()


def test_a_sweep_explains_its_mixes_lists_their_misses_and_takes_no_variants_name(server, tmp_path):
    server.script = lambda seen: [("book", {"city": seen.said if seen.description("city") == "good" else "?"})]
    result = sweep(cities(24, swept={"city": "poor"}, v={"city": "good", "note": "x"}), Model("m", base_url=server.url))
    page = result.save(tmp_path).read_text()
    [pooled] = [n for n, cell in enumerate(result.report.cells) if cell.parameter == "(whole call)"]
    assert f'data-in="{pooled}"' in page and len(result.misses("(whole call)", "(all mixes)"))
    assert all("(all mixes): all the sweep's calls" in view for view in (result.text(), words(page)))
    assert "\nswept-2:" in (tmp_path / "swept.yaml").read_text()


def test_text_cannot_pass_for_markdown_or_for_a_line_of_the_terminal():
    name, wording = "> 1. v", "[a](www.x.test)\nShip nothing.\n# @b"
    result = right_when(cities(12, **{name: {"city": wording}}), lambda variant, _: variant == name)
    assert "\nShip nothing" not in result.text()
    assert not re.search(r"(?m)^(- \*\*)?>|\[a\]|www\.|@b|^# ", result.markdown())


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_phone_has_the_answer_on_its_first_screen(won, browser, tmp_path, scheme):  # noqa: F811
    page = browser.new_page(viewport={"width": 390, "height": 750}, color_scheme=scheme)
    page.goto(won.save(tmp_path).as_uri())
    boxes = [page.locator(f".decision {part}").bounding_box() for part in (".wording", ".example")]
    assert all(box["y"] + box["height"] < 750 and box["width"] > 300 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    tint = page.locator("td[data-cell]:has-text('63% ▼')").first.evaluate(
        "cell => getComputedStyle(cell).backgroundColor"
    )
    red, green, _ = map(float, re.findall(r"[\d.]+", tint))
    assert red > green
