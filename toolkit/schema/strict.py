"""OpenAI's strict form of a schema, and what it cannot say."""

from dataclasses import replace

from toolkit.files import Json, copied, to_json
from toolkit.schema.conditions import in_words, rules
from toolkit.schema.keywords import declared, extended, listed, merged, parts, subschemas, types
from toolkit.schema.tool import Tool

STRICT_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
NOT_STRICT = ("allOf", "not", "if", "then", "else", "dependentRequired", "dependentSchemas")
_UNVERIFIED = ("uniqueItems", "patternProperties")


def spell_out_conditions(root: Json) -> None:
    """Add each condition to its parameter's description, in place, for a target that has no `if`/`then`."""
    for schema in list(subschemas(root)):
        for part in parts(root, schema, lambda *_: None):
            for condition, names in rules(part):
                for raw in (declared(schema).get(name) for name in names):
                    if isinstance(raw, dict) and in_words(condition) not in str(raw.get("description")):
                        _say(raw, in_words(condition))


def _say(schema: Json, sentence: str) -> None:
    schema["description"] = extended(str(schema.get("description") or ""), sentence)


def to_strict(tool: Tool) -> tuple[Tool, list[str]]:
    """The tool in strict form, and a sentence for each thing lost."""
    draft = replace(tool, parameters=copied(tool.parameters))
    root, losses = draft.parameters, []
    paths = {id(part): path for path, parameter in draft.paths.items() for part in parts(root, parameter.raw)}
    spell_out_conditions(root)
    for schema in subschemas(root):  # each is changed before the walk goes on into it
        losses += [f"{paths.get(id(schema), tool.name)}: strict mode {loss}" for loss in _tighten(root, schema)]
    return replace(tool, parameters=root), losses


def _tighten(root: Json, schema: Json) -> list[str]:
    losses = []
    if "allOf" in schema or (schema is root and "$ref" in schema):
        _flatten(root, schema)
    if "oneOf" in schema:
        schema["anyOf"] = schema.pop("oneOf")
        losses.append("sends `oneOf` as `anyOf`.")
    if (default := schema.pop("default", None)) is not None:
        _say(schema, f"Defaults to {to_json(default)}.")
        losses.append("moves `default` into the description.")
    if schema.get("format", "date") not in STRICT_FORMATS:
        losses.append(f"drops `format: {schema.pop('format')}`.")
    if dropped := [keyword for keyword in (*NOT_STRICT, *_UNVERIFIED) if schema.pop(keyword, None) is not None]:
        losses.append(f"drops {', '.join(f'`{keyword}`' for keyword in dropped)}.")
    if "$ref" in schema and len(schema) > 1:  # a strict `$ref` must stand alone
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    if schema is root or "properties" in schema or "object" in types(schema):
        free_form = schema is not root and "properties" not in schema
        if schema.get("additionalProperties", free_form):
            losses.append("allows no properties but those listed.")
        required = listed(schema, "required")
        properties = {name: raw if name in required else _nullable(raw) for name, raw in declared(schema).items()}
        schema.setdefault("type", "object")
        schema.update(properties=properties, required=list(properties), additionalProperties=False)
    return losses


def _flatten(root: Json, schema: Json) -> None:
    schemas = [schema, *(copied(part) for part in list(parts(root, schema))[1:])]
    flat = merged(schemas)
    if any("properties" in part for part in schemas):
        flat["properties"] = {name: raw for part in schemas for name, raw in declared(part).items()}
        flat["required"] = [name for part in schemas for name in listed(part, "required")]
    schema.clear()
    schema.update(flat)


def _nullable(raw: Json | bool) -> Json | bool:
    if not isinstance(raw, dict):
        return raw
    if "type" in raw and "const" not in raw:
        names = listed(raw, "type") or [raw["type"]]
        raw["type"] = names if "null" in names else [*names, "null"]
        if "enum" in raw and None not in raw["enum"]:
            raw["enum"].append(None)
        return raw
    if {"type": "null"} in listed(raw, "anyOf"):
        return raw
    about: Json = {keyword: raw.pop(keyword) for keyword in ("description", "default") if keyword in raw}
    return {**about, "anyOf": [raw, {"type": "null"}]}
