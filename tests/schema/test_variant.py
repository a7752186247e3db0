from itertools import product
from typing import Annotated, Literal

import pytest
from kit import tool
from pydantic import BaseModel, Field
from schema_samples import FILTER, ORDER, Order, edited, takes

from toolkit import ParamlabError, Tool
from toolkit.schema.tool import needed_when
from toolkit.schema.validation import Validator


def test_an_edit_to_a_shared_definition_touches_one_path():
    after = edited(ORDER, {"shipping.city": {"description": "Town", "rename": "town"}})
    assert [(leaf.name, leaf.description) for leaf in after.root.leaves[:3]] == [
        ("city", ""),
        ("town", "Town"),
        ("city", ""),
    ]
    assert after.paths["shop.order.shipping.town"].required
    assert ORDER.parameters == Order.model_json_schema()


def test_a_keyword_is_replaced_where_it_stands():
    validator = Validator(edited(ORDER, {"speed": {"enum": ["express"]}}))
    speed = validator.tool.paths["shop.order.speed"]
    assert [bool(validator.violations(value, speed)) for value in ("express", None, "slow")] == [False, False, True]


def test_names_can_swap_and_order_is_kept():
    after = edited(FILTER, {"since": {"rename": "until", "description": "First"}, "until": {"rename": "since"}})
    assert [(leaf.name, leaf.description) for leaf in after.root.leaves] == [
        ("by", ""),
        ("until", "First"),
        ("since", ""),
    ]


def test_a_condition_is_declared_in_one_step_and_follows_renames():
    after = edited(
        FILTER, {"since": {"needed_when": {"by": "date"}}, "by": {"rename": "kind", "values": {"day": "date"}}}
    )
    assert after.parameters["then"] == {"required": ["since"]}
    assert needed_when(after, after.paths["find.since"]) == [{"kind": ["day"]}]
    assert [bool(Validator(after).violations(call)) for call in ({"kind": "day"}, {"kind": "tag"}, {})] == [
        True,
        False,
        False,
    ]
    assert "if" not in edited(after, {"kind": {"remove": True}}).parameters


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"sinse": {"type": "string"}}, "Did you mean 'since'"),
        ({"since": {"descripton": "x"}}, "Did you mean 'description'"),
        ({"since": {"rename": "until"}}, "same name"),
        ({"since": 5}, "in quotes"),
        ({"by": {"values": {"date": "day"}}}, "baseline does not allow"),
        ({"since": "a", "find.since": "b"}, "twice"),
        ({"since": {"needed_when": {"bye": "date"}}}, "Did you mean 'by'"),
    ],
)
def test_a_faulty_edit_is_named(edits, message):
    with pytest.raises(ParamlabError, match=message):
        edited(FILTER, edits)


def test_a_reference_stays_until_an_edit_parts_the_two():
    base = Tool(**tool("t", start="string", end={"$ref": "#/properties/start"}, note="string"))
    assert edited(base, {"note": "Why"}).parameters == tool("t", start="string", end={"$ref": "#/properties/start"}, note={"type": "string", "description": "Why"})["parameters"]  # fmt: skip
    swapped = edited(base, {"start": {"rename": "end", "type": "integer"}, "end": {"rename": "start"}})
    assert takes(swapped, {"end": 1, "start": "a"}) and not takes(swapped, {"start": 1})
    assert "$defs" not in edited(base, {"start": "First", "end": {"remove": True}}).parameters


class Cat(BaseModel):
    kind: Literal["cat"]
    colour: Literal["black"]
    name: str


class WhiteCat(Cat):
    colour: Literal["white"]


class Dog(BaseModel):
    kind: Literal["dog"]
    name: str


Pet = Annotated[Annotated[Cat | WhiteCat, Field(discriminator="colour")] | Dog, Field(discriminator="kind")]


class Pets(BaseModel):
    first: Pet
    second: Pet


def test_edits_reach_every_branch_and_the_discriminator_follows():
    base = Tool("t", "", Pets.model_json_schema())
    edits = {"first.kind": {"rename": "species", "enum": ["cat", "hound"], "values": {"hound": "dog"}}, "first.name": {"required": False}}  # fmt: skip
    after = edited(base, edits)
    union, dog = after.parameters["properties"]["first"], {"kind": "dog", "name": "Rex"}
    assert union["discriminator"] == {"propertyName": "species", "mapping": {"cat": union["oneOf"][0], "hound": union["oneOf"][1]["$ref"]}}  # fmt: skip
    assert list(union["oneOf"][0]["discriminator"]["mapping"].values()) == [each["$ref"] for each in union["oneOf"][0]["oneOf"]]  # fmt: skip
    assert after.parameters["properties"]["second"] == base.parameters["properties"]["second"]
    firsts = [{"species": "hound"}, {"species": "cat", "colour": "white"}, {"species": "dog"}, dog]
    assert [takes(after, {"first": first, "second": dog}) for first in firsts] == [True, True, False, False]
    assert takes(edited(base, {"first.kind": {"remove": True}}), {"first": {"colour": "black", "name": "Tom"}, "second": dog})  # fmt: skip


def test_only_the_branch_that_changes_is_copied():
    base = Tool("t", "", Pets.model_json_schema())
    assert set(edited(base, {"first.colour": "Fur"}).parameters["$defs"]) == {"Cat", "WhiteCat", "Dog", "Cat2", "WhiteCat2"}  # fmt: skip


RECURSIVE = Tool(**tool("t", title="string", below={"$ref": "#"}, again={"$ref": "#/properties/title"}))


@pytest.mark.parametrize("base", [ORDER, RECURSIVE, Tool("t", "", Pets.model_json_schema())])
def test_renaming_something_to_its_own_name_changes_nothing(base):
    for path, parameter in base.paths.items():
        same = {"rename": parameter.name}
        assert repr(edited(base, {path: same})) == repr(base)
        assert repr(edited(base, {path: same | {"description": "New"}})) == repr(edited(base, {path: "New"}))


WHENS = {"x": {"a": 1}, "y": {"b": 1}, "z": {"a": [1, 2], "b": 2}}  # two can hold at once
PLAIN = Tool(**tool(**dict.fromkeys("abxyz", "integer")))
CONDITIONS = {name: {"needed_when": when} for name, when in WHENS.items()}
RULES = [
    {key: edited(PLAIN, {name: edit}).parameters[key] for key in ("if", "then")} for name, edit in CONDITIONS.items()
]
STORED = Tool("book", "Book", PLAIN.parameters | {"allOf": RULES})


@pytest.mark.parametrize(("base", "names"), [(PLAIN, "xyz"), (STORED, "y")])
def test_several_conditions_mean_the_same_with_no_all_of_at_the_root(base, names):
    after = edited(base, {name: CONDITIONS[name] for name in names})
    assert not after.parameters.keys() & {"allOf", "anyOf", "oneOf"}
    ours, theirs = Validator(after), Validator(STORED)
    for values in product([None, 1, 2], repeat=5):
        call = {name: value for name, value in zip("abxyz", values, strict=True) if value}
        assert bool(ours.violations(call)) == bool(theirs.violations(call))
    renamed = edited(after, {"a": {"rename": "c", "values": {"7": 1}}})
    assert needed_when(renamed, renamed.paths["book.z"]) == [{"c": ["7", 2], "b": [2]}]
    assert edited(after, {name: {"needed_when": None} for name in WHENS}).parameters == PLAIN.parameters
    without = edited(after, {"b": {"remove": True}})
    assert [needed_when(without, without.paths[f"book.{name}"]) for name in WHENS] == [[{"a": [1]}], [], []]
