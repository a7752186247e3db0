"""How a tool's handler reads a value: which branch of a union it takes, and what leaving it out means."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.schema import patterns
from toolkit.schema.keywords import alternatives, branches, declared, listed, merged, positional, referred, types
from toolkit.schema.references import discriminator
from toolkit.schema.validation import Validator, Violation

MAX_FORMS = 500  # unions under one `allOf` multiply
# What counts against a branch. A handler goes by type and tag first, and last by how much of the value a branch names.
_WRONG_TYPE, _WRONG_TAG, _FAULT, _UNNAMED = 10**12, 10**8, 10**4, 1


class _Absent:
    def __repr__(self) -> str:
        return "(not given)"


ABSENT: Any = _Absent()


class AnyValue(NamedTuple):
    """Stands in a value where only its possible types are known. With none, it may be of any type."""

    types: tuple[str, ...]


class Place:
    """Where one value stands. Unlike parameters, places go on into maps, tuples and recursive schemas."""

    def __init__(
        self, validator: Validator, raws: list[Any], known: dict[Any, "Place"], *, required: bool, is_field: bool
    ) -> None:
        self.validator, self._known = validator, known
        self.raw = raws[0] if len(raws) == 1 else {"allOf": raws} if raws else {}
        self.required = required
        self.is_field = is_field  # it is a property, as against an element or an entry of a free-form object
        self._misfits: dict[str, list[int]] = {}

    @classmethod
    def root(cls, validator: Validator) -> "Place":
        return cls(validator, [validator.tool.parameters], {}, required=True, is_field=False)

    def inner(self, raws: list[Any], *, required: bool = False, is_field: bool = False) -> "Place":
        """One place serves every depth of a recursive schema, so that what it remembers is used again."""
        key = (*map(id, raws), required, is_field)
        if key not in self._known:
            self._known[key] = Place(self.validator, raws, self._known, required=required, is_field=is_field)
        return self._known[key]

    def accepts(self, value: Any) -> bool:
        return self.validator.accepts(value, self.raw)

    def violations(self, value: Any) -> list[Violation]:
        return self.validator.violations(value, replace(self.validator.tool.root, raw=self.raw))

    @cached_property
    def forms(self) -> list["Form"]:
        ways = _ways(self.validator.tool.parameters, [self.raw], [])
        return [Form(self, schemas) for schemas in islice(ways, MAX_FORMS)]

    @cached_property
    def types(self) -> set[str]:
        """The types that it may have, less null. Empty where any will do."""
        named = all(form.types for form in self.forms)
        return {name for form in self.forms for name in form.types} if named else set()

    @cached_property
    def default(self) -> Any:
        return self.forms[0].view.get("default", ABSENT) if self.is_field and not self.required else ABSENT

    @cached_property
    def null_is_nothing(self) -> bool:
        return self.is_field and (self.default is None or self.default is ABSENT)

    def is_as_left_out(self, value: Any) -> bool:
        """Whether a value says nothing. A generator writes no default where it has a factory, such as `list`."""
        if self.required or not self.null_is_nothing:
            return False
        kind = "array" if value == [] else "object" if value == {} else None
        return value is None or (self.default is ABSENT and kind in self.types)

    def form_of(self, value: Any) -> "Form":
        """The branch that a value is read by or, if none takes it, the one that it comes nearest to."""
        if len(self.forms) == 1:
            return self.forms[0]
        misfits = self._misfit_by_form(value)
        nearest = [form for form, misfit in zip(self.forms, misfits, strict=True) if misfit == min(misfits)]
        return next((form for form in nearest if len(nearest) == 1 or form.accepts(value)), nearest[0])

    def forms_that_take(self, value: Any) -> list["Form"]:
        return [form for form, misfit in zip(self.forms, self._misfit_by_form(value), strict=True) if misfit < _FAULT]

    def misfit(self, value: Any) -> int:
        """How ill a value fits here, which for the object or list that holds it is one fault at most."""
        return 0 if value is None and self.accepts(None) else min(_FAULT, *self._misfit_by_form(value))

    def _misfit_by_form(self, value: Any) -> list[int]:
        if (key := repr(value)) not in self._misfits:
            self._misfits[key] = [form.misfit(value) for form in self.forms]
        return self._misfits[key]


class Form:
    """The schemas that hold together at a place, once a branch of each of its unions is chosen."""

    def __init__(self, place: Place, schemas: list[Json]) -> None:
        self._place, self._schemas, self._root = place, schemas, place.validator.tool.parameters
        self._entries: dict[str, Place] = {}
        self.view = merged(schemas)
        self.required = [name for schema in schemas for name in listed(schema, "required")]
        self._tags = [tag for schema in schemas if (tag := discriminator(schema).get("propertyName"))]
        self.required += self._tags
        conditional = [{"then": schema.get("then"), "else": schema.get("else")} for schema in schemas]
        self._sometimes = [branch for schema in conditional for branch in branches(self._root, schema)]
        self.names = list(dict.fromkeys(name for each in (*schemas, *self._sometimes) for name in declared(each)))
        self.types = types(self.view) or (["object"] if self.names else [])

    def accepts(self, value: Any) -> bool:
        return all(self._place.validator.accepts(value, schema) for schema in self._schemas)

    def takes(self, name: str) -> bool:
        """Whether a key reaches the handler: it is a property, or the object is open to others."""
        if name in self.names or any(_by_pattern(schema, name) for schema in self._schemas):
            return True
        is_free_form = not self.names and not any(schema is self._root for schema in self._schemas)
        return self.view.get("additionalProperties", is_free_form) is not False

    def entry(self, name: str) -> Place:
        if name not in self._entries:
            raws = [raw for schema in self._schemas for raw in _for_key(schema, name)]
            if not raws and (sometimes := [declared(each)[name] for each in self._sometimes if name in declared(each)]):
                raws = [{"anyOf": sometimes}]
            is_field = name in self.names or not self.takes(name)
            self._entries[name] = self._place.inner(raws, required=name in self.required, is_field=is_field)
        return self._entries[name]

    def element(self, index: int) -> Place:
        return self._place.inner([raw for schema in self._schemas for raw in _for_index(schema, index)])

    def misfit(self, value: Any) -> int:
        if isinstance(value, AnyValue):
            return _FAULT * bool(value.types and self.types and set(value.types).isdisjoint(self.types))
        is_narrow = self.view.keys() & {"enum", "const", "format", "pattern"}
        if not isinstance(value, dict | list):
            return _FAULT if not self.accepts(value) else 0 if is_narrow else _UNNAMED
        if self.types and ("array" if isinstance(value, list) else "object") not in self.types:
            return _WRONG_TYPE
        if is_narrow:
            return 0 if self.accepts(value) else _WRONG_TYPE
        if isinstance(value, list):
            return sum(self.element(index).misfit(each) for index, each in enumerate(value))
        lacking = sum(name not in value for name in self.required)
        return _FAULT * lacking + sum(self._entry_misfit(name, each) for name, each in value.items())

    def _entry_misfit(self, name: str, value: Any) -> int:
        entry = self.entry(name)
        if name not in self.names:
            return _UNNAMED + entry.misfit(value)
        if value is None and not entry.required:  # strict mode's way to leave it out
            return 0
        misfit, only = entry.misfit(value), entry.forms[0].view if len(entry.forms) == 1 else {}
        is_tag = name in self._tags or "const" in only or len(listed(only, "enum")) == 1
        return _WRONG_TAG if is_tag and misfit == _FAULT else misfit


def _ways(root: Json, waiting: list[Any], chosen: list[Json]) -> Iterator[list[Json]]:
    """Each way to choose among the unions, as the schemas that then hold, outermost first."""
    while waiting:
        node, *waiting = waiting
        node = {"not": {}} if node is False else node
        if not isinstance(node, dict) or any(node is each for each in chosen):
            continue
        chosen = [*chosen, node]
        waiting += [*([referred(root, node)] if "$ref" in node else []), *listed(node, "allOf")]
        if len(union := alternatives(node)) > 1:
            for branch in union:
                yield from _ways(root, [*waiting, branch], chosen)
            return
        waiting += union
    yield chosen


def _by_pattern(schema: Json, name: str) -> list[Any]:
    try:
        return [raw for pattern, raw in schema.get("patternProperties", {}).items() if patterns.found(pattern, name)]
    except patterns.TooSlow:  # the validator refuses the key for it
        return []


def _for_key(schema: Json, name: str) -> list[Any]:
    raws = ([declared(schema)[name]] if name in declared(schema) else []) + _by_pattern(schema, name)
    return raws or ([schema["additionalProperties"]] if "additionalProperties" in schema else [])


def _for_index(schema: Json, index: int) -> list[Any]:
    rest = "additionalItems" if listed(schema, "items") else "items"
    return positional(schema)[index : index + 1] or ([schema[rest]] if rest in schema else [])
