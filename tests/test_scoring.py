import json
from random import Random

import pytest
from kit import BOOK, SHARED, outcomes, reply, sample, scored, tool

from toolkit import Model, Suite, run
from toolkit.models.exchange import Reply

ADDRESS = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "land": {"type": "string", "default": "NO"}},
    "required": ["city"],
}
ITEM = {"type": "object", "properties": {"sku": {"type": "string"}, "count": {"type": "integer", "default": 1}}}
SHOP = tool(
    text="string",
    size={"enum": ["S", "M"]},
    code={"type": "string", "pattern": "^[A-Za-z]+$"},
    at={"type": "string", "format": "date-time"},
    count="integer",
    price={"type": "number", "multipleOf": 0.01},
    flag="boolean",
    seats={"type": "integer", "default": 2},
    maybe={"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}], "default": None},
    clear={"type": ["string", "null"]},
    tags={"type": "array", "items": {"type": "string"}},
    free="object",
    to={"$ref": "#/$defs/Address"},
    items={"type": "array", "items": ITEM},
)
SHOP["parameters"]["$defs"] = {"Address": ADDRESS}
OUT = object()
A, B = {"sku": "a"}, {"sku": "b", "count": 2}


def graded(expected, answer, tools=(SHOP,), variant="baseline", variants=None, **settings):
    suite = Suite(tools, [expected], variants, **settings)
    return next(
        each.grade for each in scored(suite, lambda *_: answer).analysis.graded if each.trial.variant == variant
    )


@pytest.mark.parametrize(
    ("path", "expected", "actual", "outcome"),
    [
        ("text", "Café  Straße", " cafe\u0301 STRASSE", "correct"),
        ("text", "1.5", "15", "wrong_value"),
        ("text", "a", "", "wrong_value"),
        ("text", OUT, "", "invented"),
        ("text", {"$exact": "Oslo"}, "oslo", "wrong_value"),
        ("text", {"$contains": "late"}, "A LATE train", "correct"),
        ("text", {"$regex": "a.c"}, "abcd", "wrong_value"),
        ("text", {"$any": True}, 5, "invalid"),
        ("text", {"$any": True}, None, "missing"),
        ("text", {"$optional": "a"}, "b", "wrong_value"),
        ("text", {"$any_of": ["a", {"$optional": "b"}]}, OUT, "correct"),
        ("size", "S", "s", "invalid"),
        ("code", "abc", "ABC", "wrong_value"),
        ("at", "2027-03-04T00:30:00Z", "2027-03-03T19:30:00.000-05:00", "correct"),
        ("at", "2027-03-04T00:30:00Z", "2027-03-04T00:30:00", "invalid"),
        ("count", 1, True, "invalid"),
        ("count", 0, OUT, "missing"),
        ("count", 2**70, 2**70 + 1, "wrong_value"),
        ("price", 19.99, 19.99, "correct"),
        ("price", {"$approx": 0.3, "$within": 0.1}, 0.4, "correct"),
        ("flag", False, 0, "invalid"),
        ("flag", OUT, False, "invented"),
        ("seats", OUT, 2.0, "correct"),
        ("seats", OUT, 3, "invented"),
        ("seats", 4, OUT, "missing"),
        ("seats", {"$any_of": [2, 3]}, None, "correct"),
        ("seats", {"$optional": 3}, 2, "correct"),
        ("maybe", "2027-03-04", "4 March", "invalid"),
        ("maybe", None, OUT, "correct"),
        ("clear", None, None, "correct"),
        ("clear", None, OUT, "missing"),
        ("tags", ["a", "b"], ["A", "b"], "correct"),
        ("tags", ["a"], "a", "invalid"),
        ("tags", {"$unordered": ["a", "a", "b"]}, ["a", "b", "b"], "wrong_value"),
        ("tags", {"$unordered": [{"$regex": "."}, "a"]}, ["a", "b"], "correct"),
        ("free", {"a": 1}, {"a": True}, "wrong_value"),
        ("free", {"a": {"$any_of": [1, 2]}}, {"a": 2}, "correct"),
        ("to.city", {"city": "Oslo"}, "Oslo", "invalid"),
        ("to.city", {"city": "Oslo"}, OUT, "missing"),
        ("to.city", OUT, "Oslo", "invented"),
        ("to.city", {"$optional": {"city": "Oslo"}}, OUT, "correct"),
        ("to.land", OUT, OUT, "correct"),
        ("to.land", {"city": "Oslo"}, {"city": "Oslo", "land": "NO"}, "correct"),
        ("to.land", OUT, {"city": "Oslo", "land": "NO"}, "invented"),
        ("items[].sku", [A, B], [B, A], "wrong_value"),
        ("items[].sku", {"$unordered": [A, B]}, [B, A], "correct"),
        ("items[].sku", [A, B], [A], "wrong_value"),
        ("items[].sku", [A], [A, A], "wrong_value"),
        ("items[].sku", [A], ["a"], "invalid"),
        ("items[].sku", [A], OUT, "missing"),
        ("items[].count", [A, B], [{"sku": "x", "count": 1}, B], "correct"),
    ],
)
def test_a_parameter(path, expected, actual, outcome):
    name = path.replace("[]", "").split(".")[0]
    wanted, given = ({} if value is OUT else {name: value} for value in (expected, actual))
    grade = graded(sample("x", wanted), reply(given))
    assert outcomes(grade)[f"book.{path}"] == [outcome]
    assert outcome == "correct" or grade.outcome == "wrong_arguments"


@pytest.mark.parametrize(
    "answer",
    [
        Reply(),
        Reply(" \n"),
        Reply("Hello", fault="cut off"),
        Reply('<tool_call>{"name": "book"'),
        Reply('```json\n{"name": "book", "arguments": {}}\n```'),
        reply("[1]"),
        reply('{"count": NaN}'),
        reply('{"count": 1e999}'),
        reply("[" * 5000),
        reply(""),
    ],
)
def test_a_malformed_reply_never_counts_as_abstaining(answer):
    assert graded(sample("x"), answer).outcome == "malformed"


def test_an_extra_call_fails_the_trial_but_the_best_one_is_scored():
    grade = graded(sample("x", {"text": "a"}), reply({"text": "b"}, {"text": "a"}))
    assert (grade.outcome, outcomes(grade)["book.text"]) == ("wrong_calls", ["correct"])


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (Reply("Which?"), "correct"),
        (reply({"city": "Oslo"}), "invented"),
        (reply({}), "missing"),
        (Reply(), "not_called"),
    ],
)
def test_an_ask_sample_feeds_only_held_back(answer, outcome):
    result = scored(Suite([BOOK], [{"messages": "x", "ask": ["city"]}]), lambda *_: answer)
    assert list(result.scores().outcome) == [outcome]
    assert list(result.accuracy().index) == ["(right tool)", "(whole call)", "(held back)"]


def test_drafts_and_errors_stay_out_of_accuracy():
    suite = Suite(
        [BOOK],
        [
            sample("a", {"city": "a"}),
            sample("b", {"city": "b"}),
            {"id": "c", "messages": "c"},
            {"id": "d", "messages": "d"},
        ],
    )
    answers = {"a": reply({"city": "a"}), "b": Reply(error="504"), "c": reply({}), "d": Reply()}
    result = scored(suite, lambda _, each: answers[each.id])
    assert list(result.trials().outcome) == ["correct", "error", "unlabelled", "malformed"]
    assert set(result.figures().n) == set(result.figures().accuracy) == {1}
    assert result.usage().valid_rate[0] == pytest.approx(1 / 3)


def test_a_variant_is_measured_by_the_baseline_and_reported_under_its_names():
    edits = {
        "size": {"rename": "fit", "enum": ["small", "medium"], "values": {"small": "S", "medium": "M"}},
        "count": {"type": ["integer", "string"]},
        "why": {"type": "string"},
    }
    answer = reply({"fit": "small", "count": "2", "why": "x", "size": "S"})
    grade = graded(sample("x", {"size": "S", "count": 2}), answer, variant="v", variants={"v": edits})
    found = outcomes(grade)
    assert (found["book.size"], found["book.count"], found["book.why"]) == (
        ["correct", "invented"],
        ["invalid"],
        ["not_scored"],
    )
    assert grade.valid


def test_presence_only_prose():
    for given, outcome in (({"text": "other words"}, "correct"), ({}, "missing")):
        assert outcomes(graded(sample("x", {"text": "a"}), reply(given), presence_only=["text"]))["book.text"] == [
            outcome
        ]


def test_the_figures_beside_accuracy():
    suite = Suite([BOOK], [sample(str(n), {"city": "x", **({"seats": 4} if n < 2 else {})}) for n in range(6)])
    answers = [
        reply({"city": "x", "seats": 4}),
        Reply("No."),
        reply({"city": "x", "seats": 3}),
        *[reply({"city": "x"})] * 3,
    ]
    row = (
        scored(suite, lambda _, each: answers[int(each.id)], repeats=3)
        .figures()
        .set_index("parameter")
        .loc["book.seats"]
    )
    assert [row.n, row.accuracy, row.when_given, row.invented_rate, row.when_called] == pytest.approx(
        [6, 4 / 6, 0.5, 0.25, 0.8]
    )


def random_call(random):
    options = {
        "text": ["a", "B c"], "size": ["S", "M"], "count": [0, 7], "flag": [True, False], "seats": [2, 3],
        "tags": [[], ["a", "b"]], "to": [{"city": "x"}, {"city": "y", "land": "SE"}], "items": [[], [A], [A, B]],
    }  # fmt: skip
    return {name: random.choice(values) for name, values in options.items() if random.random() < 0.5}


@pytest.mark.parametrize("seed", range(5))
def test_gold_is_perfect_and_no_order_matters(seed):
    random = Random(seed)
    samples = [sample(str(n), *(random_call(random) for _ in range(random.randint(1, 3)))) for n in range(30)]
    perfect = scored(Suite([SHOP], samples), lambda _, each: reply(*(call.arguments for call in reversed(each.expect))))
    assert set(perfect.accuracy().baseline) == {1}

    made = {each["id"]: [random_call(random) for _ in range(random.randint(1, 3))] for each in samples}
    shuffled = [each | {"expect": each["expect"][::-1]} for each in random.sample(samples, len(samples))]
    one = scored(Suite([SHOP], samples), lambda _, each: reply(*made[each.id]))
    other = scored(Suite([SHOP], shuffled), lambda _, each: reply(*made[each.id][::-1]))
    assert one.figures().round(9).equals(other.figures().round(9))


@pytest.mark.skipif(not SHARED.exists(), reason="the shared cases are not here")
def test_the_shared_cases():
    data = json.loads((SHARED / "cases/scoring.json").read_text())
    for case in data["cases"]:
        calls = [(call["tool"], call["arguments"]) for call in case["reply"].get("calls", [])]
        label = {key: case[key] for key in ("expect", "ask") if key in case}
        grade = graded({"messages": "x", **label}, reply(*calls, text=case["reply"].get("text", "")), data["tools"])
        found = {path: sorted(outcomes(grade)[path]) for path in case["scores"]}
        assert (grade.outcome, found) == (case["trial"], case["scores"]), case["name"]


def test_validity_follows_each_variants_own_rules_even_for_a_parameter_named_description(server):
    server.script = lambda seen: [("book", {"description": "long text"})]
    variants = {"worded": {"description": "Say more."}, "short": {"description": {"maxLength": 4}}}
    suite = Suite([tool(description="string")], [sample("Hi", {"description": "tiny"})], variants)
    usage = run(suite, Model("m", base_url=server.url)).usage()
    assert dict(zip(usage.variant, usage.valid_rate, strict=True)) == {"baseline": 1, "worded": 1, "short": 0}
