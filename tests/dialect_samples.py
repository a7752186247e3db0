"""Tools files as people write them, and seeded random schemas."""

from random import Random

from toolkit.schema.tool import Tool

TOKEN = "s3cr3t-t0ken"

COGNIPEER = """{
  "name": "shop", // the storefront
  "label": "Shop",
  "actions": [
    {
      "name": "find_order",
      "displayName": "Find order",
      "api": {"url": "https://shop.example/find", "headers": {"X-Key": "s3cr3t-t0ken"}},
      "description": "Finds an order.",
      "parameters": {
        "type": "object",
        "properties": {
          // printed on the receipt
          "id": {"type": "string", "required": true, "description": "Id"},
          "required": {"type": "boolean", "required": false},
          "to": {
            "type": "object",
            "required": true,
            "properties": {"city": {"type": "string", "required": true}, "zip": {"type": "string"}},
          },
        }
      }
    },
    {
      "name": "ping",
      "description": "Checks the shop.",
      "api": {
        "url": "https://shop.example/ping",
        "headers": {"Authorization": "Bearer s3cr3t-t0ken"}
      }
    }
  ]
}
"""

LATITUDE = """---
provider: Acme  # billed monthly
tools:
  - latitude/search
  # Ours
  - forecast:
      description: >
        Tells the weather
        in Zürich 😀.
      parameters:
        type: object
        properties:
          place:
            type: string  # a city
            description: 'Place'
          rain: {type: string, enum: [yes, no]}
        required: [place]
  - alerts:
      description: Lists storm alerts.
---
You report the weather.

<user>
  How is {{ place }} today?
</user>
"""

GEMINI = """[{"functionDeclarations": [{"name": "dim", "description": "Dims a lamp.", "parameters": {
  "type": "OBJECT",
  "properties": {"level": {"type": "INTEGER", "nullable": true}, "room": {"type": "STRING", "nullable": false}},
  "required": ["level"]}}]}, {"googleSearch": {}}]
"""

AGO_TABLE = """# Recipes

| Setting | Value |
| --- | --- |
| Name | recipe_search |
| Prompt | “Search recipes” |
| Sources | Cookbook |

| Parameter | Type | Options | Description |
|---|---|---|---|
| query     | str  | -       | Dish \\| ingredient |
| diet      | enum | vegan, any (default: any) | Diet |
| limit     | int  | 1-20    | How many |

Ask Noor before changing this.
"""

AGO_LIST = """Setting\tValue
Name\tnotes_search
Prompt\t"Search notes"
Input Parameters\tquery (str), since (date), shelves (enum array: home, work)

Setting\tValue
Name\tpeople_search
• query (str): A name, or part of one
• active (bool (default: true)): Only current staff
"""

EXAMPLE = (
    '{\n  "who": "Ada", // any name\n  "age": 36,\n  "pets": [{"kind": "cat", "tame": true}, {"kind": "dog"},],\n}\n'
)

FILES = {
    "cognipeer": COGNIPEER,
    "latitude": LATITUDE,
    "gemini": GEMINI,
    "ago-table": AGO_TABLE,
    "ago-list": AGO_LIST,
    "example": EXAMPLE,
    "json-schema": '"parameters": {\n  "type": "object",\n  "properties": {"a": {"required": true}}\n}',
    "plain": "# mine\n- name: add\n  description: Adds.\n  parameters:\n    type: object\n    properties:\n"
    "      a: &n {type: number}\n      b: *n\n",
    "openai": '{"tools":[{"type":"function","function":{"name":"f","parameters":{"properties":{"a":{}}}}}]}',
    "mcp": '{"name": "f", "title": "F", "inputSchema": {"type": "object", "properties": {"a": {"type": "string"}}}}',
}

WORDS = ["a", "no", "00123", "x: y", "Größe 😀", "two\nlines\n", " edge ", "#1", "it's", 'a "b", c', "", "1e3", "- |"]
NAMES = ["id", "required", "type", "properties", "name", "api", "on", "größe", "items", "query", "a b"]


def random_schema(random: Random, depth: int = 0) -> dict:
    kinds = ["string", "integer", "boolean", "ref"] + ["object", "array", "union"] * (depth < 3)
    kind = random.choice(kinds) if depth else "object"
    schema: dict = {"type": kind}
    if kind == "ref":
        schema = {"$ref": random.choice(["#/$defs/Code", "#"])}
    elif kind == "union":
        schema = {"anyOf": [random_schema(random, depth + 1), {"type": "null"}]}
    elif kind == "array":
        schema["items"] = random_schema(random, depth + 1)
    elif kind == "object":
        names = random.sample(NAMES, random.randint(1, 4))
        schema["properties"] = {name: random_schema(random, depth + 1) for name in names}
        if required := [name for name in names if random.random() < 0.5]:
            schema["required"] = required
    elif kind == "string" and random.random() < 0.4:
        schema["enum"] = random.sample(WORDS, 2)
    for keyword in ("description", "x-note"):
        if depth and random.random() < 0.4:
            schema[keyword] = random.choice(WORDS)
    return schema if depth else schema | {"$defs": {"Code": {"type": "string", "pattern": "^\\d+$"}}}


def random_tool(random: Random, name: str = "tool") -> Tool:
    return Tool(name, random.choice(WORDS), random_schema(random))


def mangled(random: Random, text: str) -> str:
    """The text after a few slips of the hand."""
    for _ in range(random.randint(1, 3)):
        at, other = random.randrange(len(text)), random.randrange(len(text))
        slip = random.choice(["", text[other : other + 12], *'(),:|\t\n"[]{}-', "null", "default:", "\r\n"])
        text = text[:at] + slip + text[at + random.choice([0, 1, 1, 6]) :]
    return text
