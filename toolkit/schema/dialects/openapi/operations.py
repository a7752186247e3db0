"""Each operation as the tool that a bridge would make of it, and where each of its wordings stands in the file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from toolkit.errors import ParamlabError
from toolkit.files import Json, copied, to_json
from toolkit.schema.dialects.spelling import from_openapi
from toolkit.schema.keywords import HOLD_A_LIST, HOLD_BY_NAME, HOLD_ONE, declared, merged, parts, required_by, union
from toolkit.schema.tool import Tool
from toolkit.schema.validation import KEYWORDS
from toolkit.words import unused

Address = tuple[str | int, ...]  # the keys that lead to a value in the file

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
MAX_NAME = 56  # it leaves room for a number within providers' 64

_ANNOTATIONS = ("title", "description", "default", "examples", "deprecated")
_KEPT = {*KEYWORDS, *_ANNOTATIONS, "nullable", "example", "discriminator"} - {"definitions", "readOnly", "writeOnly"}
_KEY = r"api.?key|(?:access|auth|api|bearer|private).?token|(?:client|api).?secret|authorization"
_SECRET = rf"{_KEY}|refresh.?token|secret(?:.?key)?|passw(?:or)?d"
_SECRET_NAME = re.compile(rf"(?:{_SECRET}|^token)$", re.IGNORECASE)
_SECRET_VALUE = re.compile(rf'(?:{_SECRET}|"token)":|bearer ', re.IGNORECASE)
_LOGIN = rf"{_SECRET}|auth(?!or)|token|session|signature|jwt|csrf|cookie|(?<!idempotency).key$"
_SET_BY_CLIENT = {  # by location, the names of the parameters that no model is asked for
    "header": rf"{_LOGIN}|^accept$|^content-type$",
    "cookie": rf"{_LOGIN}|sess|sid$",
    "query": rf"^(?:{_KEY})$",
}


class Origin(NamedTuple):
    """Where a schema of a tool gets its description."""

    described_at: tuple[Address, ...]  # a parameter may have it twice: on itself and on its schema
    entry: Address | None = None  # where an operation or a path lists this parameter or body


class Operation(NamedTuple):
    tool: Tool
    address: Address
    entries: list[Address]  # of its parameters, which may be its path's


def pointer(address: Address) -> str:
    return ".".join(map(str, address))


class Api:
    """The operations of a parsed file, by the names of their tools."""

    def __init__(self, spec: Json) -> None:
        self.spec = spec
        self.is_3_0 = str(spec["openapi"]).startswith("3.0")
        self.read: set[Address] = set()  # the objects that tools are read from
        self._origins: dict[int, tuple[Json, Origin]] = {}  # it keeps each schema alive, so that no id comes twice
        self._names: dict[Address, str] = {}  # under `$defs`
        self._definitions: Json = {}
        self._needs: dict[str, list[str]] = {}  # the definitions that each refers to
        self._waiting: list[Address] = []
        schemes = self._object(("components", "securitySchemes")).values()
        self._keys = {_identity(scheme) for scheme in schemes if isinstance(scheme, dict)}
        found = list(self._found())
        names = _distinct([self._name(*each) for each in found])
        self.operations = {name: self._operation(name, *each) for name, each in zip(names, found, strict=True)}

    def origin(self, schema: Json) -> Origin | None:
        """None for a schema that was made in reading."""
        return self._origins.get(id(schema), (None, None))[1]

    def at(self, address: Address) -> Any:
        value: Any = self.spec
        for key in address:
            value = value.get(key) if isinstance(value, dict) else value[key] if isinstance(key, int) else None
        return value

    def located(self, reference: Any) -> Address | None:
        """What a `$ref` names in this file."""
        if not isinstance(reference, str) or not reference.startswith("#/"):
            return None
        address: Address = ()
        value: Any = self.spec
        for step in unquote(reference).split("/")[1:]:
            try:
                key = int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")
                address, value = (*address, key), value[key]
            except (LookupError, TypeError, ValueError):
                return None
        return address

    def followed(self, address: Address) -> list[Address]:
        """An object, and each that its `$ref` leads to in turn."""
        chain = [address]
        while "$ref" in self._object(chain[-1]):
            chain.append(self._target(self.at(chain[-1])["$ref"], chain[-1]))
            if chain[-1] in chain[:-1]:
                raise ParamlabError(f"{pointer(address)}: its `$ref`s go round in a circle.")
        return chain

    def _target(self, reference: Any, address: Address) -> Address:
        if target := self.located(reference):
            return target
        if str(reference).startswith("#"):
            raise ParamlabError(f"{pointer(address)}: its `$ref` is to {reference}, which the file does not have.")
        raise ParamlabError(  # an address may hold a token, so it is not repeated
            f"{pointer(address)}: its `$ref` is to another file, and none is ever fetched. "
            "Make one file of them first, as `npx @redocly/cli bundle FILE` does."
        )

    def _object(self, address: Address) -> Json:
        if not isinstance(value := self.at(address), dict | None):
            raise ParamlabError(f"{pointer(address)}: expected an object.")
        return value or {}

    def _found(self) -> Iterator[tuple[str, Address]]:
        for path in self._object(("paths",)):
            if not path.startswith("x-"):
                for item in self.followed(("paths", path)):
                    yield from ((path, (*item, key)) for key in self._object(item) if key in METHODS)

    def _name(self, path: str, address: Address) -> str:
        given = str(self._object(address).get("operationId") or "").split("__")[0]  # FastAPI adds the path after it
        return (_slug(given) or _slug(f"{address[-1]} {path}"))[:MAX_NAME]

    def _operation(self, name: str, path: str, address: Address) -> Operation:
        self.read.add(address)
        needs: list[str] = []
        body = self._body((*address, "requestBody"), needs)
        entries = dict(self._entries([*self.followed(("paths", path)), address]))
        uses = Counter([*(given for given, _ in entries), *declared(body)])
        properties, required = {}, []
        for (given, location), entry in entries.items():
            key = given if uses[given] == 1 else unused(f"{given}__{location}", uses, "_")
            properties[key] = self._argument(entry, needs, given)
            if location == "path" or self.at(self.followed(entry)[-1]).get("required") is True:
                required.append(key)
        schema: Json = {"type": "object"} | body | {"properties": properties | declared(body)}
        if required := required + schema.pop("required", []):
            schema["required"] = required
        if needs:
            schema["$defs"] = self._needed(needs)
        fields = self._object(address)
        description = (
            fields.get("description") or fields.get("summary") or f"Executes {str(address[-1]).upper()} {path}"
        )
        return Operation(Tool(name, str(description), schema), address, list(entries.values()))

    def _entries(self, holders: list[Address]) -> Iterator[tuple[tuple[str, str], Address]]:
        """The parameters that a model fills, by name and location. An operation's own come last, and so win."""
        for holder in holders:
            if not isinstance(entries := self._object(holder).get("parameters") or [], list):
                raise ParamlabError(f"{pointer(holder)}: its `parameters` must be a list.")
            for entry in [(*holder, "parameters", index) for index in range(len(entries))]:
                fields = self._object(self.followed(entry)[-1])
                if not all(isinstance(fields.get(key), str) and fields[key] for key in ("name", "in")):
                    raise ParamlabError(f"{pointer(entry)}: a parameter needs a `name` and an `in`, as text.")
                pattern = _SET_BY_CLIENT.get(fields["in"])
                is_clients = pattern is not None and re.search(pattern, fields["name"], re.IGNORECASE)
                if not is_clients and _identity(fields) not in self._keys:
                    yield (fields["name"], fields["in"]), entry

    def _schema_of(self, holder: Address) -> Address:
        """Of a parameter or a body. Where that comes in several media types, JSON is taken."""
        kinds = sorted(self._object((*holder, "content")), key=lambda kind: "json" not in kind)
        return (*holder, "content", kinds[0], "schema") if kinds else (*holder, "schema")

    def _argument(self, entry: Address, needs: list[str], name: str) -> Json:
        """A parameter, or a body that is passed whole."""
        chain = self.followed(entry)
        inner = self._schema_of(chain[-1])
        self.read.update(chain)
        fields, raw = self.at(chain[-1]), self.at(inner)
        raw = raw if isinstance(raw, dict) else {}
        example = {"example": fields["example"]} if "example" in fields else {}
        schema: Json = self._schema(raw | example, inner, needs, name)
        # Bridges differ on whether a parameter's description or its schema's counts, so a new one goes to both.
        holders = [inner] * ("description" in merged(parts(self.spec, raw)))
        holders += [chain[-1]] * ("description" in fields or "description" not in raw)
        holders = [each for each in chain[:-1] if "description" in self.at(each)][:1] or holders
        if texts := [self.at(each)["description"] for each in holders if "description" in self.at(each)]:
            schema["description"] = texts[0] or texts[-1]
        self._origins[id(schema)] = schema, Origin(tuple(holders), entry)
        return schema

    def _body(self, entry: Address, needs: list[str]) -> Json:
        """The arguments that a request's body adds: its properties or, if it has none, itself as `body`."""
        holder = self.followed(entry)[-1]
        if not self._object((*holder, "content")):
            return {}
        is_required, inner = self.at(holder).get("required") is True, self._schema_of(holder)
        schemas = self._parts(inner)
        properties = _properties(schemas, "allOf")
        if not properties:
            return {"properties": {"body": self._argument(entry, needs, "body")}, "required": ["body"] * is_required}
        required = [name for name in properties if name in required_by(schemas)] if is_required else []
        subtypes = self._mapping(merged(parts(self.spec, self.at(inner))), inner).values()
        optional = _properties([part for subtype in subtypes for part in self._parts(subtype)], "anyOf")
        properties |= {name: schema for name, schema in optional.items() if name not in properties}
        body = {"properties": properties, "required": required}
        if others := merged(schemas).get("additionalProperties"):
            body["additionalProperties"] = others
        needs += [name for name in re.findall(r'"#/\$defs/(\w+)"', to_json(body)) if name in self._needs]
        return body

    def _parts(self, address: Address) -> list[Json]:
        needs: list[str] = []
        schema = self._schema(self.at(address), address, needs)
        return parts({"$defs": self._needed(needs)}, schema)

    def _mapping(self, schema: Json, address: Address) -> dict[str, Address]:
        note = schema.get("discriminator")
        mapping = note.get("mapping") if isinstance(note, dict) else None
        return {
            tag: self._target(to if re.search("[#/]", str(to)) else f"#/components/schemas/{to}", address)
            for tag, to in (mapping.items() if isinstance(mapping, dict) else ())
        }

    def _needed(self, needs: list[str]) -> Json:
        """These definitions, and all that they lead to. Each is converted once, for every tool."""
        while self._waiting:
            name = self._names[address := self._waiting.pop()]
            self._definitions[name] = self._schema(self.at(address), address, self._needs[name], name=name)
        found, waiting = {}, list(needs)
        for name in waiting:
            if name not in found:
                found[name] = self._definitions[name]
                waiting += self._needs[name]
        return found

    def _reference(self, target: Address, needs: list[str]) -> str:
        if target not in self._names:
            self._names[target] = unused(_slug(str(target[-1])) or "Schema", self._needs, "_")
            self._needs[self._names[target]] = []
            self._waiting.append(target)
        needs.append(self._names[target])
        return f"#/$defs/{self._names[target]}"

    def _schema(
        self, raw: Any, address: Address, needs: list[str], name: str = "", unsent: Collection[str] = ()
    ) -> Any:
        """Standard JSON Schema, with each definition that it refers to added to `needs`."""
        if not isinstance(raw, dict):
            return raw
        self.read.add(address)
        if raw.keys() & {"properties", "required", "allOf"}:
            fields = [field for part in parts(self.spec, raw) for field in declared(part).items()]
            unsent = {*unsent, *(key for key, each in fields if merged(parts(self.spec, each)).get("readOnly") is True)}
        schema: Json = {}
        for keyword, value in raw.items():
            here = (*address, keyword)
            if keyword == "$ref":
                schema[keyword] = self._reference(self._target(value, address), needs)
            elif keyword not in _KEPT or keyword.startswith("$"):
                continue
            elif keyword in HOLD_BY_NAME and isinstance(value, dict):
                sent = [key for key in value if key not in unsent]
                schema[keyword] = {key: self._schema(value[key], (*here, key), needs, key) for key in sent}
            elif keyword in HOLD_A_LIST and isinstance(value, list):
                same_value = () if keyword in ("items", "prefixItems") else unsent
                schema[keyword] = [self._schema(v, (*here, i), needs, name, same_value) for i, v in enumerate(value)]
            elif keyword in HOLD_ONE:
                schema[keyword] = self._schema(value, here, needs, name)
            elif keyword == "required" and isinstance(value, list):
                schema[keyword] = [key for key in value if str(key) not in unsent]
            elif keyword == "discriminator" and isinstance(value, dict):
                mapping = self._mapping(raw, address) if union(raw) else {}
                schema[keyword] = {"propertyName": value.get("propertyName")}
                if mapping:
                    schema[keyword]["mapping"] = {tag: self._reference(to, needs) for tag, to in mapping.items()}
            else:
                schema[keyword] = copied(value)
        _standardise(schema)
        _drop_secrets(schema, name)
        self._origins[id(schema)] = schema, Origin((address,))
        return schema


def _properties(schemas: list[Json], joiner: str) -> Json:
    found: dict[str, dict[int, Any]] = {}
    for schema in schemas:
        for name, each in declared(schema).items():
            found.setdefault(name, {})[id(each)] = each
    return {name: {joiner: [*each.values()]} if len(each) > 1 else each.popitem()[1] for name, each in found.items()}


def _standardise(schema: Json) -> None:
    """Replace what only OpenAPI 3.0 has."""
    if "example" in schema:
        schema.setdefault("examples", [schema.pop("example")])
    if isinstance(schema.get("required"), bool):  # a common slip, which bridges pass over
        del schema["required"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    from_openapi(schema)
    if schema.pop("nullable", None) is True and schema.keys() - {*_ANNOTATIONS}:
        value = {keyword: schema.pop(keyword) for keyword in list(schema) if keyword not in _ANNOTATIONS}
        schema["anyOf"] = [value, {"type": "null"}]


def _drop_secrets(schema: Json, name: str) -> None:
    """An example of a password is too often a real one."""
    is_secret = schema.get("format") == "password" or _SECRET_NAME.search(name)
    for keyword in schema.keys() & {"default", "examples"}:
        text = to_json(schema[keyword])
        if (is_secret and '"' in text) or _SECRET_VALUE.search(text):
            del schema[keyword]


def _identity(fields: Json) -> tuple[str, str]:
    """Of a parameter, or of the API key that a security scheme sends."""
    return str(fields.get("name")).lower(), str(fields.get("in"))


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")


def _distinct(names: list[str]) -> list[str]:
    """A name that comes again gets a number."""
    taken, given = set(names), dict[str, None]()
    for name in names:
        free = unused(name, taken, "_") if name in given else name
        taken.add(free)
        given[free] = None
    return list(given)
