"""Which parameters are at fault when a schema refuses a call."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from toolkit.schema.places import Place
from toolkit.schema.tool import Keys, Parameter
from toolkit.scoring.leaves import Marks, wrong


class Refusal(NamedTuple):
    keys: Keys  # the property names that lead to the value
    is_about_keys: bool  # the fault is in which keys are given, and not in a value

    def paths(self, root: Parameter) -> list[str]:
        """The leaves that it falls on, or else the key that has no row. A rule of the whole call falls on none."""
        row, beyond = root.nearest(self.keys)
        if beyond and (row.children or row is root):
            return [row.child_path(beyond[0])]
        return [] if row is root else [leaf.path for leaf in row.leaves]


def refusals(root: Place, arguments: Any) -> Iterator[Refusal]:
    for violation in root.validator.violations(arguments):
        place, value = root, arguments
        for step in violation.at:
            form = place.form_of(value)
            place, value = form.element(step) if isinstance(step, int) else form.entry(step), value[step]
        yield from _deepest(place, value, tuple(step for step in violation.at if isinstance(step, str)))


def _deepest(place: Place, value: Any, keys: Keys) -> list[Refusal]:
    """A union is refused as a whole, so the fault is looked for in the branch that the value comes nearest to."""
    form, found = place.form_of(value), []
    is_object = isinstance(value, dict) and (not place.types or "object" in place.types)
    if is_object:
        found += [Refusal((*keys, name), True) for name in form.required if name not in value]
        for name, each in value.items():
            found += [] if form.entry(name).accepts(each) else _deepest(form.entry(name), each, (*keys, name))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            found += [] if form.element(index).accepts(each) else _deepest(form.element(index), each, keys)
    return found or [Refusal(keys, is_object)]


def with_refusals(marks: Marks, root: Parameter, found: Iterable[Refusal]) -> Marks:
    """The marks, with `invalid` for what was refused."""
    refused: Marks = {}
    for refusal in found:
        hit = {path: marks[path] for path in refusal.paths(root) if path in marks}
        row, beyond = root.nearest(refusal.keys)
        is_within_a_value = bool(beyond) and not row.children
        # Of a key that is wrongly there or not there, `invented` or `missing` says more.
        if not refusal.is_about_keys or is_within_a_value or not wrong(hit):
            refused |= {path: mark._replace(outcome="invalid") for path, mark in hit.items()}
    return marks | refused
