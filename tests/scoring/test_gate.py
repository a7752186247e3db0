"""A gate passes only on what it compared."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from kit import BOOK, cities, reply, right, sample, scored, tool, wrong
from server import Raw

from toolkit import Model, ParamlabError, Run, Suite
from toolkit.scoring.gate import Gate


def test_an_older_run_is_paired_by_conversation_not_position():
    samples = [{**sample(f"City {n}", {"city": f"City {n}"}), "id": ""} for n in range(20)]
    older = scored(Suite([BOOK], samples), lambda _, each: reply({"city": each.last_words}))
    newer = scored(Suite([BOOK], Random(0).sample(samples, 15)), lambda *_: reply({"city": "?"}))
    cell = newer.compare(older).set_index("parameter").loc["book.city"]
    assert (cell.n, cell.verdict, cell.before, cell.after, len(cell.broke)) == (15, "worse", 1, 0, 15)
    with pytest.raises(ParamlabError, match="only 15 of 20"):
        older.failures(against=newer)


@pytest.mark.parametrize(
    "renames", [{"city": "town"}, {"book": "reserve"}, {"city": "town", "book": "reserve", "note": "remark"}]
)
def test_a_gate_sees_through_a_rename(old, paramlab, server, renames):
    Suite.load("g").edit({path: {"rename": name} for path, name in renames.items()}).save()
    assert paramlab("run g --against old")[0] == 0
    server.script = wrong
    status, printed = paramlab("run g --against old --no-cache")
    row = f"{renames.get('book', 'book')}.{renames.get('city', 'city')}"
    assert status == 1 and f"{row} (100% to 0%)" in printed.partition("(right tool)")[0]
    assert f"{row} 100% 0% 24 worse <0.001 City 0, City 1" in " ".join(printed.split())


def test_pairing_survives_respelled_values_earlier_calls_and_a_new_system_prompt():
    def samples(system):
        call = {"id": "c", "type": "function", "function": {"name": "book", "arguments": '{"size": "S"}'}}
        history = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "ok"}]
        return [
            {**sample(str(n), {"size": "SM"[n % 2]}), "id": "", "messages": [{"role": "system", "content": system}, *history, {"role": "user", "content": str(n)}]}
            for n in range(10)
        ]  # fmt: skip

    tools = [tool(size={"enum": ["S", "M"]})]
    new = Suite(tools, samples("Be brief.")).edit({"size": {"rename": "fit", "values": {"small": "S", "medium": "M"}}})
    older = scored(Suite(tools, samples("Hello.")), lambda _, each: reply(each.expect[0].arguments))
    cell = scored(new, lambda *_: reply({})).compare(older).set_index("parameter").loc["book.fit"]
    assert (cell.n, cell.verdict) == (10, "worse")


def test_a_corrected_label_is_not_paired():
    suite = cities(10)
    older = scored(suite, lambda _, each: reply({"city": each.id}))
    changed = [sample("City 0", {"city": "Rome"}), sample("City 1"), sample("City 2", {"city": "City 2", "seats": 3})]
    newer = scored(suite.with_samples([*changed, *suite.samples[3:]]), lambda _, each: reply({"city": each.id}))
    assert list(Gate(newer.analysis, older.analysis).paired.values()) == [7]


def test_a_gate_that_could_not_fail_or_compared_too_little_is_bad_input(old, paramlab, server):
    server.script = lambda seen: right(seen) if seen.said == "City 1" else Raw(400, "No.")
    assert paramlab("run g --no-cache --out broken")[0] == 3
    server.script = lambda seen: "No."
    assert paramlab("run g --no-cache --out zero")[0] == 0
    for flags, cause in [
        ("--against broken", "23 got no reply in the older run"),
        ("--against zero", "could not have failed"),
        ("--against old --limit 5", "could not have failed"),
    ]:
        status, printed = paramlab(f"run g --no-cache {flags}")
        assert status == 2 and cause in printed and cause in Path("out/summary.md").read_text()
    assert paramlab("run g --model a --model b --out two")[0] == 0
    assert "nothing was compared on c" in paramlab("run g --model a --model c --against two")[1]


def test_the_test_is_one_sided():
    older = scored(cities(30), lambda _, each: reply({"city": each.id}))
    newer = scored(cities(30), lambda _, each: reply({"city": "?" if each.id.endswith(("0", "1", "2")) else each.id}))
    assert newer.compare(older).p.min() == pytest.approx(3 * 0.5**9 / 0.8)


def test_the_older_run_is_never_overwritten(old, paramlab, server):
    before, server.script = Path("old/run.json").read_bytes(), wrong
    assert [paramlab("run g --no-cache --against old/run.json --out old")[0] for _ in "12"] == [1, 1]
    Run.load("old/new").save("old", against="old")
    assert Path("old/run.json").read_bytes() == before


def test_an_older_run_saved_from_python_is_not_overwritten_either(tmp_path):
    older, newer = (scored(cities(10), lambda *_, city=city: reply({"city": city})) for city in "ab")
    before = older.save(tmp_path).with_name("run.json").read_bytes()
    assert newer.save(tmp_path, against=older).parent.name == "new" and (tmp_path / "run.json").read_bytes() == before


def test_a_closed_pipe_leaves_a_failed_gate_failed(old, server):
    server.script = wrong
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-uc", "import sys, toolkit.cli; sys.exit(toolkit.cli.main())", "run", "g", "--no-cache"]
    assert subprocess.run([*command, "--against", "old"], stdout=writer, stderr=writer).returncode == 1
    os.close(writer)


def test_a_gate_against_the_former_local_model_says_that_the_model_changed(tmp_path):
    result = scored(cities(10), lambda _, each: reply({"city": each.id}))
    result.save(tmp_path)
    text = (tmp_path / "run.json").read_text()
    (tmp_path / "new.json").write_text(text.replace('"m"', f'"{Model("local").name}"'))
    stored = text.replace('"m"', '"local"').replace('"format": 2', '"format": 1')
    (tmp_path / "run.json").write_text(stored.replace('"cached": null, "tuned_on": 0', '"remarks": []'))
    shown = Run.load(tmp_path / "new.json").text(tmp_path)
    assert "older run is of local:HuggingFaceTB/SmolLM2-1.7B-Instruct, and this one of local:ibm-granite/" in shown


def test_a_gate_names_the_rows_that_it_cannot_guard():
    few = [sample(f"Drop {n}", {"code": "x"}, name="cancel") for n in range(3)]
    suite = cities(20).with_tools([BOOK, tool("cancel", code="string")]).add_samples(few)
    result = scored(suite, lambda _, each: reply(*each.expect))
    assert "and would pass, in cancel.code." in result.text(result)


def test_a_sweep_is_no_side_of_a_gate(paramlab):
    paramlab("sweep s --out swept")
    paramlab("run s --out ran")
    for line in ("report swept --against ran", "report ran --against swept"):
        status, printed = paramlab(line)
        assert status == 2 and "a sweep mixes its wordings" in printed


def test_a_variant_that_is_named_must_be_judged(old, paramlab):
    Suite.load("g").with_variant("new", {"city": "A city."}).save()
    assert paramlab("run g --against old")[0] == paramlab("run g --against old --variant new --fail-under 0.9")[0] == 0
    assert paramlab("run g --against old --variant new")[0] == 2


def with_lookup(samples=None, **settings):
    return Suite([BOOK, tool("find")], samples or cities(12).samples, **{"results": {"find": 1}} | settings)


@pytest.mark.parametrize(
    ("new", "is_said"),
    [
        (with_lookup(system="Be brief."), False),
        (with_lookup(results={"find": 2}), True),
        (with_lookup([each.written() | {"offer": ["book"]} for each in cities(12).samples]), True),
    ],
)
def test_a_change_beside_a_wording_puts_every_row_in_doubt(new, is_said):
    def answered(suite):
        return scored(suite, lambda _, each: reply({"city": each.id}))

    older, newer = answered(with_lookup()), answered(new.edit({"note": "A note."}))
    assert all("book.city" in aim for *_, aim in Gate(newer.analysis, older.analysis)._contrasts)
    assert ("`results` changed for 12" in newer.text(older)) == is_said
    assert "`results` changed" not in answered(with_lookup().edit({"find": {"rename": "seek"}})).text(older)
