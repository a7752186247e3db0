"""Edits that keep a text's layout. Raise FUZZ_ROUNDS for a long run."""

import json
import os
import re
from copy import deepcopy
from random import Random

import pytest
from dialect_samples import FILES, NAMES, WORDS, random_schema

from toolkit.files import to_yaml
from toolkit.files.disk import diff
from toolkit.files.outline import parse_either
from toolkit.files.rebase import Rearranged, Renamed
from toolkit.files.splice import spliced

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
ODD_YAML = (
    "# kept\n\na: &x\n  - - 1\n    - [b,\n       c, ]  # d\n  -\n  - |\n    e\nf:\n  <<: {g: 1}\n  h: *x\ni:\n- j"
)


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from containers(each)


def change(random, value):
    target = random.choice(list(containers(value)))
    items = list(target.items() if isinstance(target, dict) else enumerate(target))
    fresh = random.choice([random.choice(WORDS), None, 1.5, True, [], {}, [{"a": ["b"]}], {"k": random.choice(WORDS)}])
    at = random.randint(0, len(items))
    match random.randrange(5):
        case 0:
            random.shuffle(items)
        case 1:
            items.insert(at, (random.choice(NAMES + WORDS), fresh))
        case 2:
            del items[at : at + 1]
        case 3:
            items[at : at + 1] = [(key, fresh) for key, _ in items[at : at + 1]]
        case 4:
            items[at : at + 1] = [(random.choice(WORDS), each) for _, each in items[at : at + 1]]
    target.clear()
    if isinstance(target, dict):
        target.update(items)
    else:
        target.extend(each for _, each in items)


def test_splicing_gives_the_value_and_keeps_what_is_outside_the_edit():
    for seed in range(ROUNDS * 3):
        random = Random(seed)
        schema = random_schema(random)
        text = random.choice(
            [
                "// kept\n" + json.dumps(schema, separators=random.choice([None, (",", ":")])),
                "// kept\n"
                + re.sub(
                    r"(?m)$", lambda _, r=random: r.choice(["", " // a, b", " /* ] */"]), json.dumps(schema, indent=2)
                ),
                "# kept\n\n" + re.sub(r"(?m)(?<=string)$", "  # a, - b", to_yaml(schema)),
                "# kept\n\n" + FILES["latitude"].split("---")[1],
                "# kept\n\n" + FILES["plain"],
                ODD_YAML,
            ]
        )
        value = json.loads(json.dumps(parse_either(text)[0]))
        for _ in range(random.randint(1, 3)):
            change(random, value)
        result = spliced(text, deepcopy(value))
        assert json.dumps(parse_either(result)[0] or None) == json.dumps(value or None)
        assert result.startswith(text[:6]), (seed, text, value)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("# about a\na: 1  # one\n# about b\nb: 2\n", {"b": 2, "c": [3]}, "# about b\nb: 2\nc:\n- 3\n"),
        ("# top\n\n# about a\na: 1\n\n# about b\nb: 2\n", {"b": 2}, "# top\n\n# about b\nb: 2\n"),
        ("# top\n\n# about a\na: 1\n# end\n", {}, "# top\n\n# end\n"),
        ("x:\n  # about a\n  a: 1\n  b: 2\n", {"x": {"b": 2, "a": 1}}, "x:\n  b: 2\n  # about a\n  a: 1\n"),
        ("- a: 1\n  b: 2\n", [{"b": 2}], "- b: 2\n"),
        ("# - 0\n- 1\n# - 2\n- 3\n- 4\n", [4], "# - 0\n# - 2\n- 4\n"),
        ("a: 1  # one\n", {"b": 1}, "b: 1\n"),
        ("a: 1  # one\nb: 1  # two\n", {Renamed("b", "a"): 1, Renamed("a", "b"): 1}, "b: 1  # one\na: 1  # two\n"),
        ("- 1  # one\n- 1  # two\n", Rearranged([(1, 3)]), "- 3  # two\n"),
        ("a: 1  # one\nb: 2  # two", {"b": 2, "a": 1}, "b: 2  # two\na: 1  # one"),
        ("a: |\n  old\n\nb:\n", {"a": "x\ny", "b": {"c": 1}}, "a: |-\n  x\n  y\n\nb:\n  c: 1\n"),
        ("# nothing yet", {"a": 1}, "# nothing yet\na: 1\n"),
        ('"a b": 1\n', {"a b": True}, '"a b": true\n'),
        ('{\n\t"a": 1 // one\n}', {"a": 1, "b": {"c": 2}}, '{\n\t"a": 1, // one\n\t"b": {\n\t\t"c": 2\n\t}\n}'),
        (
            "a: &x {k: 1}\nb:\n  <<: *x\n  m: 2\n",
            {"a": {"k": 1}, "b": {"k": 1, "m": 3}},
            "a: &x {k: 1}\nb:\n  <<: *x\n  m: 3\n",
        ),
        ("[ // 0\n  1, // 2\n]", [], "[\n// 0\n// 2\n]"),
        ("[\n// 0\n]", [1], "[\n// 0\n1]"),
        ("[1, 2, 3]", [3, 1], "[3, 1]"),
    ],
)
def test_splicing(text, value, expected):
    assert spliced(text, value) == expected


@pytest.mark.parametrize("old", ["a: >- # Why\n  x\n", "a: # Why\n  b: x\n", "a: &x # Why\n  - x\n", "a: # Why\n  x\n"])
@pytest.mark.parametrize("new", ["y", {}, {"c": "y"}])
def test_a_comment_beside_a_key_outlasts_the_value_below_it(old, new):
    text = spliced(old, {"a": new})
    assert parse_either(text)[0] == {"a": new} and text.count("# Why") == 1


def test_a_long_text_of_repeated_lines_has_the_usual_diff():
    old = "".join(f"key {n}\n" + "}\n" * 500 for n in range(40))
    new = old.replace("key 7\n}\n", "key 7\nnew\n}\n").replace("key 30\n", "key thirty\n")
    changes = ["@@ -3507,4 +3507,5 @@", " }", " key 7", "+new", " }", " }", "@@ -15029,5 +15030,5 @@"]
    assert diff("f", old, new).splitlines()[2:] == [*changes, " }", " }", "-key 30", "+key thirty", " }", " }"]
