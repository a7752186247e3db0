"""OpenAPI files: operations as tools, and wordings back in the file."""

import asyncio
import json
import os
import re
from random import Random

import pytest
import yaml

from toolkit import Suite
from toolkit.errors import ParamlabError
from toolkit.files import parse_yaml
from toolkit.files.disk import diff
from toolkit.schema.dialects import adopted, convert, parse_tools
from toolkit.schema.validation import faults
from toolkit.schema.variant import Variant
from toolkit.suite.sources import SourceWarning

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "120"))
SHOP = """\
openapi: 3.0.3
info: {title: Shop, version: "1"}
servers:
  - url: https://SECRET.test
paths:
  /orders/{id}:
    parameters:
      - {name: id, in: path, description: The order, schema: {type: string}}
    get:
      operationId: orders/get
      x-token: SECRET
      summary: Get an order  # was SECRET
      servers: [{url: https://SECRET.test}]
      parameters:
        # how many lines
        - $ref: "#/components/parameters/limit"  # usual
        - {name: Authorization, in: header, description: Use SECRET}
        - {name: X-Shop, in: header, description: Use SECRET}
        - {name: api_key, in: query, example: SECRET}
        - {name: page_token, in: query, example: abc, schema: {type: string}}
      responses:
        "200": {description: Ok, content: {application/json: {schema: {$ref: "#/components/schemas/Note"}}}}
    put:
      summary: Short
      description: Replace an order.
      parameters:
        - $ref: "#/components/parameters/limit"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Order"}
      responses: {}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: x-shop}
  parameters:
    limit:
      name: limit
      in: query
      description: Most lines
      schema: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}
  schemas:
    Unused: {type: string}
    Note: {type: object, properties: {text: {type: string, description: Words}}}
    Place: {type: object, description: A place, properties: {city: {type: string}, next: {$ref: "#/components/schemas/Place"}}}
    Order:
      type: object
      required: [id, made]
      properties:
        id: {type: integer, example: 7, xml: {name: n}}
        made: {type: string, readOnly: true}
        size: {type: string, enum: [s, m], nullable: true}
        pin: {type: string, format: password, example: SECRET}
        home:
          $ref: "#/components/schemas/Place"  # where they live
        work: {nullable: true, allOf: [{$ref: "#/components/schemas/Place"}]}
        note: {$ref: "#/components/schemas/Note"}
"""
GET, PUT = "orders_get", "put_orders_id"


def spec(paths, version="3.1.0", **components):
    return json.dumps(
        {"openapi": version, "info": {"title": "t", "version": "1"}, "paths": paths, "components": components}
    )


def post(schema, **rest):
    return {
        "post": {
            "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
            "responses": {},
            **rest,
        }
    }


def ref(name, kind="schemas"):
    return {"$ref": f"#/components/{kind}/{name}"}


def edited(text, edits):
    file = parse_tools(text)
    return adopted(file, Variant.of("v", edits, file.tools))


def wordings(tools):
    return {path: tool.description_at(path) for tool in tools for path in tool.paths}


def changed_lines(old, new):
    return [line for line in diff("", old, new).splitlines()[2:] if line[0] in "+-"]


def test_an_operation_is_a_tool():
    get, put = parse_tools(SHOP).tools
    assert (get.name, get.description, put.name, put.description) == (GET, "Get an order", PUT, "Replace an order.")
    assert get.parameters == {
        "type": "object",
        "properties": {
            "id": {"type": "string", "description": "The order"},
            "limit": {"type": "integer", "exclusiveMinimum": 0, "maximum": 9, "description": "Most lines"},
            "page_token": {"type": "string", "examples": ["abc"]},
        },
        "required": ["id"],
    }
    properties = put.parameters["properties"]
    assert list(properties) == ["id__path", "limit", "id", "size", "pin", "home", "work", "note"]
    assert put.parameters["required"] == ["id__path", "id"]
    assert properties["id"] == {"type": "integer", "examples": [7]}
    assert properties["size"] == {"type": ["string", "null"], "enum": ["s", "m", None]}
    assert properties["work"] == {"anyOf": [{"allOf": [{"$ref": "#/$defs/Place"}]}, {"type": "null"}]}
    assert list(put.parameters["$defs"]) == ["Place", "Note"]
    assert not list(faults(put))


def test_names_are_valid_and_distinct():
    ids = ["a", "a", "a_2", "read_item__id__get", "x" * 99, "x" * 98, "查询"]
    tools = parse_tools(spec({f"/{n}": {"get": {"operationId": name}} for n, name in enumerate(ids)})).tools
    assert [tool.name for tool in tools] == ["a", "a_3", "a_2", "read_item", "x" * 56, "x" * 56 + "_2", "get_6"]


def test_a_body_with_no_properties_is_one_parameter():
    [tool] = parse_tools(spec({"/a": post({"type": "array"}, parameters=[{"name": "body", "in": "query"}])})).tools
    assert tool.parameters == {
        "type": "object",
        "properties": {"body__query": {}, "body": {"type": "array"}},
        "required": ["body"],
    }


def test_a_body_takes_the_properties_of_its_subtypes():
    pet = {
        "properties": {"kind": {}},
        "required": ["kind"],
        "discriminator": {"propertyName": "kind", "mapping": {"c": "Cat", "d": "Dog"}},
    }
    cat, dog = (
        {"allOf": [ref("Pet"), {"properties": {"says": {"const": says}}, "required": ["says"]}]}
        for says in ("mew", "woof")
    )
    [tool] = parse_tools(spec({"/a": post(ref("Pet"))}, schemas={"Pet": pet, "Cat": cat, "Dog": dog})).tools
    assert tool.parameters["properties"] == {"kind": {}, "says": {"anyOf": [{"const": "mew"}, {"const": "woof"}]}}
    assert tool.parameters["required"] == ["kind"]


def test_no_secret_is_in_a_tool_or_a_diff():
    for text in (SHOP, json.dumps(parse_yaml(SHOP)), json.dumps(parse_yaml(SHOP), indent=1) + "\n// SECRET"):
        file = parse_tools(text)
        assert "SECRET" not in convert(file.tools, "mcp")[0] + file.shown()
        assert "Most lines" in file.shown()
    assert parse_tools(SHOP).shown().count("\n") == SHOP.count("\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('swagger: "2.0"\npaths: {}', "Swagger 2"),
        (spec({}, "4.0.0"), "only 3.0 and 3.1"),
        (spec({})[:-1], "not valid JSON"),
        (spec({}), "no operations"),
        (spec({"/a": post({"$ref": "http://127.0.0.1:1/pet.json?SECRET"})}), r"paths./a.post.*another file"),
        (spec({"/a": post(ref("Gone"))}), "schemas/Gone, which the file does not have"),
        (
            spec({"/a": {"get": {"parameters": [ref("p", "parameters")]}}}, parameters={"p": ref("p", "parameters")}),
            "circle",
        ),
        (spec({"/a": {"get": {"parameters": [{"name": "a"}]}}}), "needs a `name` and an `in`"),
        (spec({"/a": {"get": {"parameters": {"a": 1}}}}), "must be a list"),
        (spec({"/a": []}), "paths./a: expected an object"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(text, message):
    with pytest.raises(ParamlabError, match=message) as caught:
        parse_tools(text)
    assert "SECRET" not in str(caught.value)


def test_any_damage_is_read_or_refused():
    def places(value):
        for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            yield value, key
            yield from places(value[key])

    for seed in range(ROUNDS * 3):
        random, value = Random(seed), parse_yaml(SHOP)
        holder, key = random.choice(list(places(value)))
        holder[key] = random.choice(
            [None, True, 3, "x", [], [None], {}, ref("Order"), {"$ref": "#/info/title"}, {"$ref": 1}]
        )
        try:
            file = parse_tools(json.dumps(value))
            adopted(
                file, Variant.of("v", dict.fromkeys(random.sample(list(wordings(file.tools)), 1), "New"), file.tools)
            )[0].shown()
        except ParamlabError as error:
            assert str(error), seed


def test_a_shared_parameter_gets_its_own_copy():
    new, losses = edited(SHOP, {f"{GET}.limit": "At most nine", f"{PUT}.id__path": "Its number", GET: "Fetch it."})
    assert not losses
    assert wordings(new.tools) == wordings(parse_tools(SHOP).tools) | {
        f"{GET}.limit": "At most nine",
        f"{PUT}.id__path": "Its number",
        GET: "Fetch it.",
    }
    assert [line for line in changed_lines(SHOP, new.text) if line[0] == "-"] == [
        '-        - $ref: "#/components/parameters/limit"  # usual'
    ]
    assert "# usual" in new.text


def test_a_wording_for_all_who_share_it_is_one_change():
    new, losses = edited(SHOP, {"*.limit": "At most nine"})
    assert (changed_lines(SHOP, new.text), losses) == (
        ["-      description: Most lines", "+      description: At most nine"],
        [],
    )


def test_a_description_beside_a_reference_counts_in_that_version():
    for version, home in (("3.0.3", {"allOf": [ref("Place")]}), ("3.1.0", ref("Place"))):
        new, losses = edited(SHOP.replace("3.0.3", version), {"home": "Where to"})
        assert parse_yaml(new.text)["components"]["schemas"]["Order"]["properties"]["home"] == home | {
            "description": "Where to"
        }
        assert not losses and "# where they live" in new.text


@pytest.mark.parametrize(
    ("edits", "loss"),
    [
        (
            {"home.city": "Town"},
            rf"shared with {PUT}.work.city.* edit components.schemas.Place.properties.city by hand",
        ),
        ({"note.text": "Say it"}, f"shared with {GET}"),  # in its response
        ({"size": {"enum": ["s"]}}, "size: only descriptions .* `enum`"),
        ({"size": {"rename": "fit"}}, "only descriptions"),
        ({GET: {"rename": "fetch"}}, "fetch: only descriptions"),
        ({GET: ""}, "summary"),
    ],
)
def test_what_is_not_placed_is_listed(edits, loss):
    new, losses = edited(SHOP, edits)
    assert new.text == SHOP
    assert re.search(loss, " ".join(losses))


def test_only_the_aliases_of_a_changed_anchor_are_written_out():
    text = """\
openapi: 3.1.0
paths:
  /a:
    get:
      parameters:
        - &q {name: q, in: query, description: Old}
        - &r {name: r, in: query}
  /b: {get: {parameters: [*q, *r]}}
  /c:
    get:
      parameters:
        - <<: *q
          required: true
"""
    for path in ("get_a.q", "get_b.q", "get_c.q"):
        new, losses = edited(text, {path: "New"})
        assert wordings(new.tools) == wordings(parse_tools(text).tools) | {path: "New"}
        assert "*r" in new.text and not losses


def random_spec(random):
    """With sharing of every kind. A value that is used twice becomes an alias in YAML."""
    made = []

    def described(fields):
        return fields | ({"description": f"Old {random.randrange(99)}"} if random.random() < 0.5 else {})

    def fields(depth):
        return described(
            {"type": "object", "properties": {name: schema(depth + 1) for name in random.sample("abcd", 2)}}
        )

    def schema(depth=0):
        named = ref(random.choice("XYZ"))
        kinds = [
            lambda: described({"type": "string"}),
            lambda: described({"type": "integer", "nullable": True}),
            lambda: random.choice(made or [{}]),
            lambda: named,
            lambda: described({"allOf": [named], "nullable": True}),
            lambda: described({"type": "array", "items": schema(depth + 1)}),
            lambda: fields(depth),
            lambda: described({"oneOf": [fields(depth + 1), fields(depth + 1)]}),
            lambda: {"allOf": [named, fields(depth + 1)]},
        ]
        made.append(random.choice(kinds[: 3 if depth > 1 else None])())
        return made[-1]

    def parameter(name):
        return described({"name": name, "in": "query", "schema": schema(1)})

    def parameters():
        return [
            random.choice([ref(name, "parameters"), parameter(name)])
            for name in random.sample("apq", random.randrange(3))
        ]

    def body():
        return described({"content": {"application/json": {"schema": schema()}}})

    def operation():
        return described(
            {"parameters": parameters(), "requestBody": random.choice([body(), ref("B", "requestBodies")])}
        )

    return {
        "openapi": random.choice(["3.0.3", "3.1.0"]),
        "paths": {
            f"/{n}": {"parameters": parameters()} | {m: operation() for m in ["put", "post"][: random.randint(1, 2)]}
            for n in range(2)
        },
        "components": {
            "schemas": {name: fields(random.randrange(2)) for name in "XYZ"},
            "parameters": {name: parameter(name) for name in "apq"},
            "requestBodies": {"B": body()},
        },
    }


def test_read_back_a_file_has_the_adopted_wordings_and_no_other_change():
    placed = refused = 0
    for seed in range(ROUNDS):
        random = Random(seed)
        value = random_spec(random)
        text = random.choice(
            [
                json.dumps(value, indent=4),
                "# kept\n" + yaml.dump(value, sort_keys=False, default_flow_style=random.choice([None, False])),
            ]
        )
        old = parse_tools(text.replace("\n", random.choice(["\n", "\r\n"])))
        before = wordings(old.tools)
        near = [path for path in before if path.count(".") < 3]
        edits = {
            path: random.choice(["New", 'a: "b" # c', "Two\nlines é"])
            for path in random.sample(near, min(3, len(near)))
        }
        variant = Variant.of("v", edits, old.tools)
        wanted = wordings(variant.apply(old.tools)) | edits
        new, losses = adopted(old, variant)
        after = wordings(new.tools)
        assert list(after) == list(before), seed
        assert all(after[path] in (before[path], wanted.get(path, before[path])) for path in after), seed
        assert losses or all(after[path] == wording for path, wording in edits.items()), seed
        assert all("shared with" in loss or "no schema here" in loss for loss in losses), seed
        for was, now in zip(old.tools, new.tools, strict=True):
            if not edits.keys() & was.paths.keys():
                assert repr(now.written()) == repr(was.written()), seed
            assert now.parameters.get("required") == was.parameters.get("required"), seed
        assert text.startswith("# kept") == new.text.startswith("# kept")
        done = sum(after[path] == wording for path, wording in edits.items())
        placed, refused = placed + done, refused + len(edits) - done
    assert placed > refused > 0


def test_fastmcp_lists_the_adopted_wordings(monkeypatch):
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
    fastmcp, httpx = pytest.importorskip("fastmcp"), pytest.importorskip("httpx2")
    parameters = [ref("p", "parameters"), {"name": "q", "in": "query", "description": "Old", "schema": ref("S")}]
    paths = {
        f"/{name}": post({"properties": {"x": ref("S")}}, operationId=name, parameters=parameters) for name in "ab"
    }
    shared = {"name": "p", "in": "query", "description": "Old", "schema": {"type": "string", "description": "Old"}}
    for version in ("3.0.3", "3.1.0"):
        text = spec(paths, version, parameters={"p": shared}, schemas={"S": {"type": "string", "description": "Old"}})
        new, losses = edited(text, dict.fromkeys(["a", "a.p", "a.q", "a.x"], "New"))
        server = fastmcp.FastMCP.from_openapi(
            json.loads(new.text), client=httpx.AsyncClient(base_url="http://127.0.0.1")
        )
        a, b = (
            [tool.description, *(each["description"] for each in tool.parameters["properties"].values())]
            for tool in asyncio.run(server.list_tools())
        )
        assert (a, b, losses) == (["New"] * 4, ["Executes POST /b", "Old", "Old", "Old"], [])


def test_a_suite_keeps_its_tools_in_an_openapi_file(tmp_path):
    (tmp_path / "tools.yaml").write_text(SHOP)
    (tmp_path / "samples.jsonl").write_text("")
    suite = Suite.load(tmp_path, check=False).edit({"size": "The fit", "home": "Where to"})
    assert "+        size: {type: string, description: The fit," in suite.diff()
    assert "SECRET" not in suite.diff()
    suite.save()
    assert wordings(Suite.load(tmp_path, check=False).tools).items() <= wordings(suite.tools).items()
    with pytest.raises(ParamlabError, match="only descriptions"):
        suite.edit({"size": {"maxLength": 1}}).save()


def test_some_operations_can_be_chosen(tmp_path):
    file = tmp_path / "api.json"
    file.write_text(spec({f"/{n}": {"get": {}} for n in range(130)}))
    with pytest.warns(SourceWarning, match="130 tools"):
        Suite.from_source(file)
    assert list(Suite.from_source(f"{file}:get_12?, get_3").tools_by_name) == [
        "get_3",
        *(f"get_12{n}" for n in range(10)),
    ]
    with pytest.raises(ParamlabError, match="Did you mean 'get_3'"):
        Suite.from_source(f"{file}:get3")
