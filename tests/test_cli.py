import json
import shutil

import pytest
from kit import ROOT, folder, gold
from server import Raw

from toolkit import Model, Run, Suite, run
from toolkit.models.hosted import HostedBackend


def test_run_prints_the_table_and_writes_the_files(paramlab, tmp_path):
    status, printed = paramlab("run s --out o")
    assert status == 0 and printed.startswith("Ship v.")
    columns = {
        "trials": "model,variant,sample,repeat,outcome,",
        "scores": "model,variant,sample,repeat,parameter,outcome,expected,actual,",
        "accuracy": "model,variant,parameter,n,accuracy,low,high,when_given,invented_rate,when_called,",
        "comparison": "model,variant,parameter,delta,low,high,fixed,broken,p,verdict,",
    }
    assert all((tmp_path / f"o/{name}.csv").read_text().startswith(start) for name, start in columns.items())
    shutil.rmtree("s")
    status, again = paramlab("report o/run.json --out again")
    assert status == 0 and printed.startswith(again.replace("again/report", "o/report"))


def test_a_dry_run_sends_nothing(paramlab, server):
    assert (
        "48 new calls" in paramlab("run s --dry-run")[1] and "about $0.0" in paramlab("run s --dry-run --price 1,5")[1]
    )
    assert "Too few samples" in paramlab("run s --dry-run --limit 3")[1]
    assert not server.seen


def test_several_models_and_settings(paramlab, server):
    assert paramlab("run s --model a --model b --limit 2 --strict --set temperature=0.5")[0] == 0
    assert {(seen.body["model"], seen.body["temperature"], seen.tools[0]["strict"]) for seen in server.seen} == {
        ("a", 0.5, True),
        ("b", 0.5, True),
    }
    result = Run.load("out")
    assert list(result.accuracy().columns) == [("a", "baseline"), ("a", "v"), ("b", "baseline"), ("b", "v")]
    assert set(result.compare(by="model").model) == {"b"}


def test_gates(paramlab, server):
    assert paramlab("run s --fail-under 0.9")[0] == 1
    assert paramlab("run s --fail-under 0.9 --variant v --out old")[0] == 0
    assert paramlab("run s --against old/run.json")[0] == 0
    server.script = lambda seen: "No."
    assert paramlab("run s --against old/run.json --no-cache")[0] == 1
    server.script = lambda seen: Raw(500) if seen.said == "City 1" else gold(seen)
    assert paramlab("run s --fail-under 0.1 --no-cache")[0] == 3


def test_skipped_samples_are_counted_in_view(paramlab, tmp_path, server):
    folder(tmp_path / "t", [{"messages": "a", "expect": []}, {"messages": "b", "expect": [], "skip": "flaky"}])
    assert "1 of 2 samples are marked skip" in paramlab("run t")[1] and len(server.seen) == 1


def test_sweep_improve_and_adopt(paramlab, tmp_path):
    assert "luck: v's book.city" in paramlab("sweep s")[1]
    assert "changed" in (tmp_path / "out/comparison.csv").read_text() and (tmp_path / "out/swept.yaml").exists()
    assert "from 12 to 0" in paramlab("improve s --out better")[1]
    assert len(Run.load("better").suite.samples) == 12
    assert "Nothing was written" in paramlab("adopt s v")[1] and "v" in Suite.load("s").variants
    assert "exactly as said" in paramlab("adopt s v --yes")[1] and "exactly" in (tmp_path / "s/tools.json").read_text()


def test_adopt_into_writes_only_on_a_yes_and_only_over_what_it_showed(paramlab, tmp_path, monkeypatch):
    first = (tmp_path / "s/tools.json").read_text()
    (file := tmp_path / "mine.json").write_text(first)

    def answer_late(_):
        file.write_text(first + "// Theirs")
        return "y"

    def give_no_answer(_):
        raise EOFError

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    for answer, said in ((answer_late, "changed on disk"), (give_no_answer, "Nothing was written")):
        monkeypatch.setattr("builtins.input", answer)
        assert said in paramlab("adopt s v --into mine.json")[1] and file.read_text() == first + "// Theirs"
    paramlab("adopt s v --into mine.json --yes")
    assert "exactly as said" in file.read_text() and file.read_text().endswith("// Theirs")


def test_adopting_into_a_tools_file_names_the_prompt_that_it_has_no_place_for(paramlab, tmp_path):
    Suite.load("s").with_variant("brief", {"(system)": "Be brief.", "city": "A city."}).save()
    (tmp_path / "mine.json").write_text((tmp_path / "s" / "tools.json").read_text())
    assert "Not kept: (system)" in paramlab("adopt s brief --into mine.json")[1]


def test_lint_and_convert(paramlab, tmp_path):
    (tmp_path / "bad.json").write_text(
        '[{"name": "a", "parameters": {"type": "object", "required": ["x"], "properties": {}}}]'
    )
    status, printed = paramlab("lint bad.json --format json")
    assert status == 1 and set(json.loads(printed)[0]) == {"rule", "severity", "path", "message"}
    assert json.loads(paramlab("convert s/tools.json --to openai")[1])[0]["function"]["name"] == "book"


@pytest.mark.parametrize("start", ["", "--example flights", "--example webhook", "--from s/tools.json"])
def test_new(paramlab, tmp_path, start):
    assert paramlab(f"new mine {start}")[0] == 0
    assert Suite.load("mine").check().tools and (tmp_path / "mine/start.ipynb").exists()
    assert paramlab(f"new mine {start}")[0] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run nowhere", "no such folder"),
        ("run s --variant w", "unknown variant"),
        ("run s --tag x", "unknown tag"),
        ("run s --base-url localhost:1", "web address"),
        ("run s --api-key-env NOT_SET", "NOT_SET is not set"),
        ("run s --set name=x", "--set does not take `name`"),
        ("run s --set timeout=5", "--set does not take `timeout`"),
        ("run s --set base_url=x", "--set does not take `base_url`"),
        ("run s --out s/tools.json", "Not a directory"),
        ("run s --against missing.json", "No such file"),
        ("convert s/tools.json --to opnai", "openai"),
        ("new n --example flight", "Did you mean 'flights'"),
    ],
)
def test_bad_input_is_one_message_before_any_call(paramlab, server, line, message):
    status, printed = paramlab(line)
    assert (status, printed.count("\n"), server.seen) == (2, 1, []) and message in printed


def test_format_1_still_opens(tmp_path, monkeypatch):
    """These files stand for what users have stored. Never write them again."""
    stored = ROOT / "tests/stored/1"
    (tmp_path / "cache").mkdir()
    shutil.copy(stored / "responses.sqlite", tmp_path / "cache")
    monkeypatch.setattr(HostedBackend, "answer", lambda *_: pytest.fail("the cache has every reply"))
    for result in (
        Run.load(stored / "run.json"),
        run(Suite.load(stored / "suite"), Model("m", base_url="http://127.0.0.1:8123/v1")),
    ):
        assert list(result.trials().outcome) == [
            "wrong_arguments",
            "correct",
            "unlabelled",
            "correct",
            "correct",
            "unlabelled",
        ]
