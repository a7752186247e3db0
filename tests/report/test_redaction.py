"""What must not reach --out or the terminal."""

import json
from pathlib import Path

import pytest
from kit import BOOK, cities, folder, reply, sample, scored, tool
from server import Raw

from toolkit import ParamlabError, Run, Suite, improve, run
from toolkit.models.exchange import Reply


def everything(place):
    return "".join(path.read_text() for path in Path(place).iterdir())


def secret_days(server):
    def script(seen):
        is_told = "YYYY" in seen.description("day")
        return [("book", {"day": f"{seen.said[-4:]}-03-04" if is_told else seen.said})]

    server.script = script
    samples = [sample(f"private {7000 + n}", {"day": f"{7000 + n}-03-04"}) for n in range(24)]
    Suite([tool(day="string")], samples).save("days")


def test_no_description_carries_a_samples_value_into_redacted_files(paramlab, server):
    secret_days(server)
    found = improve(Suite.load("days"))
    assert "private" in found.diff()
    adopted = found.suite.adopt("improved").with_variant("other", {"day": "A day."})
    results = [found, found.run.rescored(found.suite), run(found.suite), run(found.suite, limit=1), run(adopted)]
    for number, result in enumerate(results):
        result.save(f"shared{number}", redact=True)
        assert "private" not in everything(f"shared{number}") and "-03-04" not in everything(f"shared{number}")


def test_improve_under_redact_keeps_its_variant_with_the_samples(paramlab, server):
    secret_days(server)
    status, printed = paramlab("improve days --redact")
    assert status == 0 and "days/improved.yaml" in printed and "private" not in printed + everything("out")
    assert "private" in Path("days/improved.yaml").read_text() and Suite.load("days")


def test_under_redact_the_terminal_quotes_no_sample(paramlab, server, tmp_path):
    secret_days(server)
    assert paramlab("run days --out old")[0] == 0
    folder(tmp_path / "faulty", [sample("a", {"city": "x", "seats": "private"})])
    for status in (400, 403):
        server.script = lambda seen, status=status: Raw(status, {"error": {"message": f"Refused: {seen.said}"}})
        for line in ("run days", "improve days", "run faulty"):
            assert "private" in paramlab(f"{line} --no-cache")[1]
            assert "private" not in paramlab(f"{line} --no-cache --redact --out shared")[1]
    server.script = lambda seen: "No."
    printed = paramlab("run days --no-cache --redact --against old --out shared")[1]
    assert "#1, #2" in printed and "private" not in printed + everything("shared")


def test_redact_shows_no_tag_no_id_and_no_key_of_a_samples_own(paramlab, server):
    book = tool(city="string")
    book["parameters"]["additionalProperties"] = True
    Suite([book], [sample("private", {"city": "a", "private": "b"}, tags=["private"])]).save("open")
    server.script = lambda seen: [("book", {"city": "b", "private": "a"})]
    paramlab("run open")
    Path("cut.json").write_text(Path("out/run.json").read_text().replace('"id": "private"', '"id": "other"'))
    for line in ("run open", "run open --tag x", "report cut.json", "run open --against cut.json"):
        assert "private" not in paramlab(f"{line} --redact --out shared")[1] + everything("shared")


@pytest.mark.parametrize(
    "faulty",
    [
        {"messages": [{"role": "assistant", "content": [{"type": "private"}]}], "expect": []},
        {"messages": [{"role": "assistant", "content": "Hello.", "private_calls": [1]}], "expect": []},
        {"messages": "Hello.", "expect": [{"tool": "private", "arguments": {}}]},
    ],
)
def test_under_redact_a_faulty_sample_shows_only_its_place(paramlab, tmp_path, faulty):
    folder(tmp_path / "faulty", [faulty])
    assert "private" in paramlab("run faulty")[1]
    for command in ("run", "improve"):
        status, printed = paramlab(f"{command} faulty --redact")
        assert status == 2 and "samples.jsonl: line 1" in printed and "private" not in printed


def test_a_folder_that_redact_refuses_costs_no_call(paramlab, server):
    paramlab("run s")
    server.seen.clear()
    assert [paramlab(f"{command} s --no-cache --redact")[0] for command in ("run", "improve")] == [2, 2]
    assert not server.seen


def test_redact_removes_nothing_from_the_suites_folder(paramlab, server):
    paramlab("improve s --redact")
    server.script = lambda seen: "No."
    assert "improved.yaml" not in paramlab("improve s --redact --no-cache")[1] and Path("s/improved.yaml").exists()


def test_a_credential_among_the_settings_is_sent_and_never_shown(paramlab, server):
    server.script = lambda seen: Raw(400, f"Bad {seen.body}") if seen.said == "City 1" else "No."
    printed = paramlab('run s --set access_token=hunter2 --set extra={"clientSecret":"hunter3"} --set max_tokens=77')[1]
    assert server.seen[0].body["access_token"] == "hunter2" and "hunter" not in printed + everything("out")
    assert Run.load("out").record.models[0]["settings"]["max_tokens"] == 77


def test_redaction_leaves_no_conversation_or_value(tmp_path):
    samples = [sample(f"secret {n}", {"city": f"secret{n}"}, tags=["secret"]) for n in range(9)]
    answers = [reply({"city": "secret", "secret": 1}), Reply("secret"), Reply(error="secret"), reply(("secret", {}))]
    suite = Suite([BOOK, tool("other")], samples, {"v": {"city": {"examples": ["secret"]}}}, system="secret")
    result = scored(suite, lambda _, each: answers[max(0, int(each.id[-1]) - 5)])
    result.save(tmp_path / "out", redact=True)
    assert {path.name: "secret" in path.read_text() for path in (tmp_path / "out").iterdir()} == dict.fromkeys(
        ["report.html", "summary.md", "trials.csv", "scores.csv", "accuracy.csv", "comparison.csv"], False
    )
    result.save(tmp_path / "whole")
    with pytest.raises(ParamlabError, match="another folder"):
        result.save(tmp_path / "whole", redact=True)


TRIGGER = {
    "url": "https://me:s3cret@shop.test/?city={{properties.city}}&access_token=s3cret",
    "headers": {"X-Shop": "s3cret", "X-City": "s3cret{{properties.city}}"},
    "body": {"apiKey": "s3cret", "author": "Ada", "token": "{{properties.city}}", "log": ["Bearer s3cret"]},
}


@pytest.mark.parametrize("trigger", [TRIGGER, {"book": TRIGGER}, json.dumps(TRIGGER)])
def test_a_triggers_secrets_reach_no_file_or_table(trigger, tmp_path):
    suite = cities(1).with_settings(trigger=trigger)
    result = scored(suite, lambda *_: reply({"city": "Rome"}))
    stored = Run.load(result.save(tmp_path / "out").parent)
    [payload] = result.previews().payload
    assert "s3cret" not in everything(tmp_path / "out") + repr(payload)
    assert payload["body"] == {"apiKey": "[hidden]", "author": "Ada", "token": "Rome", "log": ["Bearer [hidden]"]}
    assert list(stored.previews().payload) == [payload] and stored.suite.fingerprint == suite.fingerprint
    assert result.suite.settings["trigger"] == trigger
