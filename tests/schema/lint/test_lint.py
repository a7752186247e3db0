"""Every rule on tools: what draws it, what must not, and that its fix clears it."""

import re
from random import Random

import pytest
from dialect_samples import GEMINI, random_tool
from kit import ROOT

from toolkit import ParamlabError, Tool, Variant
from toolkit.schema.dialects import parse_tools
from toolkit.schema.lint import RULES, TARGETS, fixes, lint_tool, lint_tools
from toolkit.schema.offer import untested_on_ollama

ABOUT = "Reserve a table. Call this when the user wants to eat out. Returns the booking."
CLEAR = "Whatever the guest asked the host for."


def tool(properties=None, name="book_table", about=ABOUT, extra=None, **root):
    properties = properties or {}
    return Tool(
        name, about, {"type": "object", "properties": properties, "required": list(properties)} | root, extra or {}
    )


def one(kind="string", description=CLEAR, name="wish", **keywords):
    """A tool with one required parameter."""
    return tool({name: ({"type": kind} if kind else {}) | {"description": description} | keywords})


def optional(*arguments, **keywords):
    return tool(one(*arguments, **keywords).parameters["properties"], required=[])


def switched(description, name="terrace_side"):
    area = {"type": "string", "description": "Where to sit.", "enum": ["terrace", "hall"]}
    return tool({"area_type": area, name: {"type": "string", "description": description}}, required=["area_type"])


def needed_for(area):
    rule = {"if": {"properties": {"area_type": {"const": area}}}, "then": {"required": ["terrace_side"]}}
    return tool(switched(CLEAR).parameters["properties"], required=["area_type"], **rule)


def nested(levels):
    return {"type": "object", "properties": {"inner": nested(levels - 1)}} if levels else {"type": "string"}


TEXT = {"type": "string", "description": CLEAR}
FIXED, ADVISED = True, False
# The rule, a tool that draws it, and whether it comes with a mechanical fix.
CASES = [
    ("broken-schema", one(enum="a, b"), ADVISED),
    ("broken-schema", one(pattern="("), ADVISED),
    ("broken-schema", one(**{"$ref": "https://example.com/wish.json"}), ADVISED),
    ("root-type", tool(type="array"), ADVISED),
    ("nonstandard-type", one("float"), FIXED),
    ("nonstandard-type", tool(type="dict"), FIXED),
    ("nonstandard-type", one(["str", "null"]), FIXED),
    ("nonstandard-type", one("array", items={"type": "int"}), FIXED),
    ("nonstandard-type", one("money"), ADVISED),
    ("unknown-required", tool({"wish": TEXT}, required=["wihs"]), FIXED),
    ("unknown-required", one("object", properties={"dish": TEXT}, required=["drink"]), FIXED),
    (
        "unknown-required",
        one("array", items={"type": "object", "properties": {"dish": TEXT}, "required": ["x"]}),
        ADVISED,
    ),
    ("impossible-bounds", one("integer", minimum=9, maximum=1), ADVISED),
    ("impossible-bounds", one("number", exclusiveMinimum=1, maximum=1), ADVISED),
    ("impossible-bounds", one("array", items={"type": "string", "minLength": 3, "maxLength": 2}), ADVISED),
    ("bad-count", one(minLength=-2), ADVISED),
    ("bad-count", one("array", items={"type": "string", "maxLength": 2.5}), ADVISED),
    ("impossible-condition", needed_for("roof"), ADVISED),
    ("impossible-condition", needed_for(1), ADVISED),
    ("bad-enum", one(enum=[]), FIXED),
    ("bad-enum", one("integer", enum=["1", "2"]), ADVISED),
    ("bad-enum", one("array", items={"type": "string"}, enum=["a"]), ADVISED),
    ("invalid-default", optional("integer", default="ten"), FIXED),
    ("invalid-default", optional("integer", default=1.5), FIXED),
    ("invalid-default", optional("integer", default=True), FIXED),
    ("invalid-default", optional("integer", default=50, maximum=20), FIXED),
    ("invalid-default", optional(default="roof", enum=["hall"]), FIXED),
    ("invalid-default", optional(default="today", format="date"), FIXED),
    ("array-without-items", one("array"), ADVISED),
    ("missing-type", one(None), ADVISED),
    ("missing-type", one(None, items={"type": "string"}), FIXED),
    ("missing-type", Tool("book_table", ABOUT, {"properties": {"wish": TEXT}}), FIXED),
    ("misspelt-keyword", one(max_length=9), ADVISED),
    ("misspelt-keyword", one("integer", min=1), ADVISED),
    ("misspelt-keyword", Tool("book_table", ABOUT, {"type": "object", "require": []}), ADVISED),
    ("misplaced-keyword", one(maximum=9), ADVISED),
    ("misplaced-keyword", one("array", items={"type": "string"}, maxLength=3), ADVISED),
    ("required-default", one(default="none"), FIXED),
    ("many-required", tool({f"wish_{n}": TEXT for n in range(8)}), ADVISED),
    ("missing-description", tool(about=" "), ADVISED),
    ("missing-description", one(description=""), ADVISED),
    ("vague-description", tool(about="Restaurant helper."), ADVISED),
    ("vague-description", tool(about="This tool books a table."), ADVISED),
    ("vague-description", one(description="The wish value"), ADVISED),
    ("vague-description", one(description="Some input data"), ADVISED),
    ("vague-description", one(description="TODO: write this"), ADVISED),
    ("vague-description", one("integer", "Guests", "party_size"), ADVISED),
    ("vague-name", one(name="data"), ADVISED),
    ("vague-name", one(name="arg_1"), ADVISED),
    ("vague-name", tool(name="do_stuff"), ADVISED),
    ("unstated-format", one(name="visitDate"), FIXED),
    ("unstated-format", one(name="date_from"), FIXED),
    ("unstated-format", one(name="arrival_time"), FIXED),
    ("unstated-format", one(name="created_at"), FIXED),
    ("unstated-format", one(name="email_address"), FIXED),
    ("unstated-format", one(description="The date of the visit.", name="visit"), FIXED),
    ("unstated-format", one("array", name="guest_emails", items={"type": "string"}), FIXED),
    ("when-and-what", tool(about="Reserve a table for a party. Returns the booking."), ADVISED),
    ("when-and-what", tool(about="Reserve a table when the user wants to eat out."), ADVISED),
    ("undescribed-property", one("object", properties={"dish": {"type": "string"}}), ADVISED),
    ("unguided-optional", optional(), ADVISED),
    ("contradicted-bounds", one("integer", "Guests to seat (1-12).", minimum=1, maximum=8), ADVISED),
    ("contradicted-bounds", one("number", "Deposit, at most 1,000.", maximum=500), ADVISED),
    ("contradicted-bounds", one(description="A note of up to 80 characters.", maxLength=50), ADVISED),
    ("contradicted-bounds", one("array", "Dishes, at most 3 items.", items=TEXT, maxItems=5), ADVISED),
    ("contradicted-default", optional("integer", "Guests to seat. Default is 2.", default=4), ADVISED),
    ("contradicted-default", optional("boolean", "Sit outside (default: true).", default=False), ADVISED),
    ("contradicted-default", optional(description="Defaults to 'hall'.", default="terrace"), ADVISED),
    ("contradicted-enum", one(description="One of hall, terrace or roof.", enum=["hall", "terrace"]), ADVISED),
    ("contradicted-format", one(description="Day, as DD/MM/YYYY.", format="date"), FIXED),
    ("contradicted-required", optional(description="What to prepare (required)."), FIXED),
    ("contradicted-required", one(description="Optional. What to prepare."), FIXED),
    ("unenforced-bounds", one("integer", "Guests to seat, between 1 and 12."), FIXED),
    ("unenforced-default", optional("integer", "Guests to seat (default 2)."), FIXED),
    ("unenforced-enum", one(description="Either 'hall' or 'terrace'."), FIXED),
    ("unstated-condition", switched("North or south end."), FIXED),
    ("unenforced-condition", switched("Required when area_type is 'terrace'."), FIXED),
    ("unenforced-condition", switched("Needed for the hall area_type.", "floor"), FIXED),
]
DAY = {"type": "string", "format": "date"}
WHEN_HALL = {"if": {"properties": {"area": {"const": "hall"}}}, "then": {"required": ["wish"]}}
TARGET_CASES = [
    *(
        (target, "root-keyword", tool({"wish": TEXT}, **{keyword: [{"required": ["wish"]}]}), ADVISED)
        for target in ("openai", "azure", "anthropic")
        for keyword in ("anyOf", "oneOf", "allOf")
    ),
    ("anthropic", "parameter-name", one(name="filter[area]"), FIXED),
    ("anthropic", "parameter-name", one(name="w" * 65), FIXED),
    ("gemini", "unsupported-keyword", tool(**{"$schema": "http://json-schema.org/draft-07/schema#"}), ADVISED),
    ("gemini", "unsupported-keyword", one(None, anyOf=[DAY, {"type": "integer", "multipleOf": 5}]), ADVISED),
    ("gemini", "unsupported-keyword", one(["string", "integer"]), ADVISED),
    ("gemini", "nullable-type", one(["string", "null"]), ADVISED),
    *((target, "tool-name", tool(name="book table"), FIXED) for target in TARGETS if target != "ollama"),
    *((target, "tool-name", tool(name="table.book"), FIXED) for target in ("openai", "azure", "anthropic", "bedrock")),
    ("openai", "tool-name", tool(name="b" * 65), FIXED),
    ("mcp", "tool-name", tool(name="b" * 129), FIXED),
    ("gemini", "tool-name", tool(name="1st_table"), FIXED),
    ("gemini", "parameter-name", one(name="party-size"), FIXED),
    ("gemini", "unsupported-keyword", one(const="hall"), ADVISED),
    ("gemini", "unsupported-keyword", one("array", items={"type": "number", "exclusiveMinimum": 0}), ADVISED),
    ("azure", "description-length", tool(about=ABOUT * 20), ADVISED),
    *(
        (target, *case)
        for target in ("openai", "azure")
        for case in [
            ("not-strict", tool({"wish": TEXT}, extra={"strict": True}), FIXED),
            (
                "not-strict",
                tool({"wish": TEXT}, extra={"strict": True}, additionalProperties=False, required=[]),
                ADVISED,
            ),
            ("not-strict", tool(extra={"strict": True}, additionalProperties=False, allOf=[{}]), ADVISED),
            *(
                ("not-strict", tool({"wish": refused}, extra={"strict": True}, additionalProperties=False), ADVISED)
                for refused in (
                    {"type": "array", "items": DAY, "contains": DAY},
                    {"type": "array", "items": [DAY]},
                    {"anyOf": [DAY, {"type": "string", "contentEncoding": "base64"}]},
                )
            ),
            ("missing-items", one("array"), ADVISED),
            ("missing-items", one("array", prefixItems=[DAY]), ADVISED),
            ("missing-items", one(None, anyOf=[DAY, {"type": "array", "items": {"type": "array"}}]), ADVISED),
            ("strict-limits", one(enum=[str(n) for n in range(1001)]), ADVISED),
            ("strict-limits", tool({"outer": nested(10)}), ADVISED),
            ("strict-mode", one(format="uri"), ADVISED),
        ]
    ),
    ("ollama", "dropped-keyword", one(pattern="^[A-Z]+$"), FIXED),
    ("ollama", "dropped-keyword", one("array", items=DAY, maxItems=3), FIXED),
    ("ollama", "dropped-keyword", tool({"area": TEXT, "wish": TEXT}, required=[], allOf=[WHEN_HALL]), FIXED),
    ("ollama", "dropped-keyword", one(None, allOf=[DAY]), ADVISED),
    ("ollama", "dropped-keyword", one(const="hall"), FIXED),
    ("ollama", "dropped-keyword", one(None, anyOf=[TEXT, {"type": "integer", "multipleOf": 5}]), ADVISED),
    ("ollama", "dropped-keyword", one(None, anyOf=[{"type": "integer", "multipleOf": 5}, {"type": "null"}]), FIXED),
    ("ollama", "dropped-keyword", tool({"area": TEXT, "wish": TEXT}, required=[], **WHEN_HALL), FIXED),
    ("ollama", "dropped-keyword", one(None, oneOf=[DAY, {"type": "integer"}]), ADVISED),
    ("ollama", "dropped-keyword", tool(anyOf=[{"properties": {"day": DAY}}, {"properties": {"wish": TEXT}}]), ADVISED),
    ("ollama", "dropped-keyword", optional("integer", minimum=2, maximum=12, default=4), FIXED),
    ("ollama", "dropped-keyword", tool({"wish": {"$ref": "#/$defs/W"}}, **{"$defs": {"W": TEXT}}), ADVISED),
]
# Each is one step from a case above, and draws nothing at all.
QUIET = [
    (None, tool(about="Look up the free tables. Use this before booking.")),
    (None, tool(about="在用户想要外出就餐时预订餐桌。 when returns")),
    (None, one("integer", "The party size.", "party_size")),
    (None, one("array", name="items", items={"type": "string"})),
    (None, one(name="visit_date", format="date")),
    (None, one(description="Day of the visit, such as 2027-03-04.", name="date")),
    (None, one("integer", "Minutes that the meal takes.", "dining_time")),
    (None, one(name="last_update")),
    (None, one(description="Date range to cover, in words.", name="period")),
    (None, one("integer", "Guests to seat (1–12).", minimum=1, maximum=12)),
    (None, one("integer", "Wait in milliseconds, up to 30 seconds.", maximum=30000)),
    (None, one("array", "Star ratings to accept (1-5).", items={"type": "integer"}, maxItems=3)),
    (None, one(description="Either a guest's name or their phone number.")),
    (None, one(description="One of Hall (indoors) or Terrace.", enum=["hall", "terrace"])),
    (None, one(description="Optional extras that the guest chose.")),
    (None, one(nullable=True, deprecated=False, title="Wish", **{"x-maximum": 3})),
    (None, optional(description="Where to sit. Defaults to the nearest table.", default="any")),
    (None, optional("number", "Tip to add (default: 2).", default=2.0)),
    (None, optional(["string", "null"], default=None)),
    (None, optional(default="2027-03-04", format="date")),
    (None, optional(description="Cursor of the next page.")),
    (None, tool({"wish": TEXT}, "update_booking", required=[])),
    (None, switched("Only when sitting outside: north or south.")),
    ("mcp", tool(name="table.book")),
    ("gemini", tool(name="table.book:v2")),
    ("openai", tool(about=ABOUT * 20)),
    ("openai", tool({"wish": TEXT}, extra={"strict": True}, additionalProperties=False)),
    ("anthropic", one(name="party.size-2")),
    ("anthropic", one(None, anyOf=[DAY, {"type": "array"}])),
    ("gemini", one("array", items=DAY, minItems=1, nullable=True)),
    ("ollama", one("integer", minimum=1)),
    ("ollama", one("array", items=DAY)),
    ("ollama", one("array", items={"type": "object", "properties": {"day": TEXT | DAY}, "required": ["day"]})),
    ("ollama", tool({"wish": TEXT | {"type": "array", "items": {"$ref": "#/$defs/D"}}}, **{"$defs": {"D": DAY}})),
    ("ollama", one(description="Day of the visit, as YYYY-MM-DD.", format="date")),
    ("ollama", optional("integer", "Guests to seat (2-12). Default is 4.", minimum=2, maximum=12, default=4)),
]


def drawn(rule, tools, target=None):
    return [finding for finding in lint_tools(tools, target) if finding.rule == rule]


@pytest.mark.parametrize(("target", "rule", "faulty", "is_fixed"), [*((None, *case) for case in CASES), *TARGET_CASES])
def test_a_fault_is_found_and_its_fix_clears_it(target, rule, faulty, is_fixed):
    [finding] = drawn(rule, [faulty], target)
    assert finding.path in faulty.paths
    assert bool(finding.fix) == is_fixed
    if target:
        assert not drawn(rule, [faulty])
    if is_fixed:
        after = lint_tools(Variant.of("fixed", fixes([finding]), [faulty]).apply([faulty]), target)
        before = {each.rule for each in lint_tools([faulty], target)}
        assert {each.rule for each in after if each.severity != "info"} <= before
        assert rule not in {each.rule for each in after}


@pytest.mark.parametrize(("target", "sound"), QUIET)
def test_a_sound_tool_draws_nothing(target, sound):
    assert lint_tool(sound, target) == []


def test_every_rule_has_a_case_and_a_row_in_the_docs():
    assert {case[0] for case in CASES} == {*RULES, "broken-schema"}
    assert {case[:2] for case in TARGET_CASES} == {(target, rule) for target in TARGETS for rule in TARGETS[target]}
    rows = re.findall(r"^\| `([\w-]+)` \| (\w+) \|", (ROOT / "docs/lint.md").read_text(), re.M)
    assert {(name, rule[0]) for rules in (RULES, *TARGETS.values()) for name, rule in rules.items()} <= set(rows)


@pytest.mark.parametrize(
    ("name", "about", "rules"),
    [
        ("book_table", "Cancel it, if asked. Returns nothing.", ["duplicate-tool"]),
        ("reserve", ABOUT, ["similar-tools"]),
        ("get_seats", ABOUT.replace("Reserve a table", "Reserves the tables quickly"), ["similar-tools"]),
        ("book_room", ABOUT.replace("table", "room"), []),
    ],
)
def test_tools_that_cannot_be_told_apart(name, about, rules):
    assert [finding.rule for finding in lint_tools([tool(), tool(name=name, about=about)])] == rules


def test_fixes_join_into_one_variant_and_the_gravest_come_first():
    tools = [one("float", "Tip to add (1-20).", default=5)]
    findings = lint_tools(tools)
    assert [finding.severity for finding in findings] == ["error", "warning", "info"]
    assert fixes(findings) == {"book_table.wish": {"type": "number", "required": False, "minimum": 1, "maximum": 20}}
    assert lint_tools(Variant.of("fixed", fixes(findings), tools).apply(tools)) == []


def test_an_unknown_target_is_refused():
    with pytest.raises(ParamlabError, match="Did you mean 'openai'"):
        lint_tools([tool()], "open-ai")


@pytest.mark.parametrize(
    ("edit", "is_untested"),
    [
        ({"pattern": "^a"}, True),
        ({"format": "date", "maxLength": 10, "default": "2027-03-04"}, True),
        ({"minLength": None}, True),
        ({"const": "ab", "title": "Wish", "examples": ["ab"]}, True),
        ({"minLength": 2}, False),  # no change at all
        ({"format": "date", "description": "A day."}, False),
        ({"enum": ["ab"]}, False),
        ({"required": False}, False),
        ({"rename": "pattern"}, False),
    ],
)
def test_untested_on_ollama(edit, is_untested):
    tools = [one(minLength=2)]
    assert untested_on_ollama(tools, Variant.of("v", {"wish": edit}, tools)) == is_untested


@pytest.mark.parametrize(
    ("base", "edit", "is_untested"),
    [
        (one("array", items={"type": "string"}), {"wish": {"items": DAY}}, False),
        (one("array", items={"properties": {"day": TEXT}}), {"wish[].day": {"format": "date"}}, False),
        (one("object", properties={"day": TEXT}), {"wish.day": {"format": "date"}}, True),
        (one(None, anyOf=[{"properties": {"day": TEXT}}, {"type": "null"}]), {"wish.day": {"format": "date"}}, True),
        (one(None, anyOf=[{"properties": {"day": TEXT}}, {"type": "null"}]), {"wish.day": "A day."}, False),
        (one(None, oneOf=[{"properties": {"day": TEXT}}, {"type": "null"}]), {"wish.day": "A day."}, True),
        (tool(anyOf=[{"properties": {"day": DAY}}, {"properties": {"wish": TEXT}}]), {"day": "A day."}, True),
        (switched(CLEAR), {"terrace_side": {"needed_when": {"area_type": "terrace"}}}, True),
        (one(), {"book_table": "Books."}, False),
    ],
)
def test_what_ollama_drops_depends_on_where_it_stands(base, edit, is_untested):
    assert untested_on_ollama([base], Variant.of("v", edit, [base])) == is_untested


def test_geminis_own_nullable_is_no_list_of_types():
    file = parse_tools(GEMINI)
    assert drawn("nullable-type", file.tools, "gemini")
    assert "nullable-type" not in {finding.rule for finding in lint_tools(file.tools, "gemini", file)}


@pytest.mark.parametrize("target", TARGETS)
def test_the_fixes_of_random_recursive_schemas_leave_them_sound(target):
    random = Random(target)
    for tools in ([random_tool(random)] for _ in range(40)):
        fixed = Variant.of("fixed", fixes(lint_tools(tools, target)), tools).apply(tools)
        assert [finding for finding in lint_tools(fixed, target) if finding.severity == "error"] == []
