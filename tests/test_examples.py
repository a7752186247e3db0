"""The example suites in data/."""

from functools import cache
from pathlib import Path

import pytest
from kit import needs_promptl

from toolkit import Model, Suite, lint, preview_call, run
from toolkit.suite.matchers import example

DATA = Path(__file__).parents[1] / "data"
NAMES = sorted(path.name for path in DATA.iterdir() if path.is_dir())
DIALECTS = {"orders": "cognipeer", "webhook": "example", "crm": "mcp", "weather": "latitude", "knowledge-base": "ago"}


@cache
def load(name):
    return Suite.load(DATA / name)


def gold_run(suite, server, change=lambda arguments: arguments):
    """A run in which the model makes each sample's expected calls, after `change`."""
    by_words = {said(suite.conversation(sample)): sample for sample in suite.samples}

    def script(seen):
        calls = by_words[said(seen.body["messages"])].expect or ()
        return [(call.tool, change(example(call.arguments))) for call in calls] or "Could you tell me more?"

    server.script = script
    return run(suite, Model("gold", base_url=server.url), progress=False)


def said(messages):
    return tuple(message["content"] for message in messages if message["role"] == "user")


@pytest.mark.parametrize("name", NAMES)
def test_a_suite_is_labelled_listed_and_lints_without_error(name):
    suite = load(name)
    assert len(suite.samples) >= 24
    assert {(sample.source, sample.is_draft) for sample in suite.samples} == {("model-written, model-labelled", False)}
    assert f"| `{name}` |" in (DATA / "README.md").read_text()
    assert [finding for finding in lint(suite) if finding.severity == "error"] == []


@pytest.mark.parametrize(("name", "dialect"), DIALECTS.items())
def test_each_platform_has_a_suite_in_its_own_format(name, dialect):
    assert (load(name).folder.tools_file.dialect, len(load(name).variants)) == (dialect, 1)


@needs_promptl
@pytest.mark.parametrize("name", NAMES)
def test_gold_replies_score_full_marks(name, server):
    suite = load(name)
    result = gold_run(suite, server)
    assert list(result.trials().outcome) == ["correct"] * len(suite.samples) * (1 + len(suite.variants))
    assert set(result.figures().accuracy) == {1.0}


def test_the_careful_crm_draws_no_finding():
    crm = load("crm")
    assert len(crm.tools) == 8
    assert lint(crm.adopt("careful").tools) == []


def test_the_orders_api_block_goes_nowhere(server, tmp_path):
    gold_run(load("orders"), server).save(tmp_path / "out")
    texts = [repr(server.seen), *(path.read_text() for path in (tmp_path / "out").iterdir())]
    assert "not-a-real-token" in (DATA / "orders/tools.json").read_text()
    assert not [text for text in texts if "not-a-real-token" in text or "shop.example.com" in text]


def test_a_call_that_skips_a_conditional_parameter_breaks_the_schema():
    validator = load("orders").answer_key.validator("list_orders")
    assert [each.keyword for each in validator.violations({"filterType": "date", "status": "shipped"})] == ["required"]
    assert validator.violations({"filterType": "status", "status": "shipped"}) == []


def test_a_run_previews_each_payload(server):
    previews = gold_run(load("webhook"), server).previews().set_index(["variant", "sample"])
    assert len(previews) == 2 * 21
    assert previews.payload["described", "two-regions"] == {
        "title": "SEV1: search",
        "priority": 1,
        "regions": ["eu", "us"],
        "reply_to": "etl@example.com",
        "raised_by": {"team": "data", "email": "etl@example.com"},
    }


def test_a_run_previews_each_search_and_every_label_finds_something(server):
    result = gold_run(load("knowledge-base"), server)
    searches = result.previews().set_index(["variant", "sample"]).search["baseline"]
    assert [each["document_id"] for each in searches["api-since"]["results"]] == ["api-retries"]
    assert all(search["results"] for search in searches)
    assert result.retrieval()[["variant", "n", "same_documents"]].values.tolist() == [
        ["baseline", 22, 1.0],
        ["sparing", 22, 1.0],
    ]


def test_retrieval_counts_only_the_mistakes_that_change_the_documents(server):
    # Without `since`, its four samples find older articles too. A different limit that cuts nothing changes nothing.
    def careless(arguments):
        limit = {"max_results": 4} if "tag" in arguments else {}
        return {name: value for name, value in arguments.items() if name != "since"} | limit

    result = gold_run(load("knowledge-base"), server, careless)
    assert result.accuracy().baseline["(whole call)"] == pytest.approx(19 / 25)
    assert list(result.retrieval().same_documents) == pytest.approx([18 / 22] * 2)


def test_the_calls_in_the_docs():
    call = {"query": "sync", "platform": "android", "since": "2027-01-01"}
    found = preview_call(load("knowledge-base"), "search_help", call)["search"]["results"]
    assert [each["document_id"] for each in found] == ["sync-android"]
