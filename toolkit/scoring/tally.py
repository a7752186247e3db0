"""From grades to the figures of one row of the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from toolkit.files import Json
from toolkit.scoring.grading import Grade
from toolkit.scoring.leaves import ABSENT
from toolkit.scoring.statistics import Floats, effective_size, wilson

RIGHT_TOOL, WHOLE_CALL, HELD_BACK = SUMMARY_ROWS = ("(right tool)", "(whole call)", "(held back)")

# A score is packed into one integer: its sample's number, and these bits.
_CORRECT, _CALLED_FOR, _INVENTED, _CALLED, _HAS_VALUE, _SAMPLE = 1, 2, 4, 8, 16, 32

Integers = NDArray[np.int64]


def _bits(grade: Grade) -> Iterator[tuple[str, int]]:
    yield RIGHT_TOOL, grade.has_right_tools
    yield WHOLE_CALL, grade.outcome == "correct"
    for parameter, outcome, expected, actual, called_for, kind in grade.scores:
        correct = outcome == "correct"
        if kind == "leaf":
            invented = not correct and actual is not ABSENT
            bits = correct + _CALLED_FOR * called_for + _INVENTED * invented + _CALLED * (outcome != "not_called")
            is_tested = expected is not ABSENT or outcome not in ("correct", "not_called")
            yield parameter, bits + _HAS_VALUE * is_tested
        elif kind == "asked":
            yield HELD_BACK, correct


class Paired(NamedTuple):
    """The scores of the samples that two sides both completed."""

    samples: Integers
    before: Floats
    after: Floats
    groups: Integers  # each sample's group, numbered from 0

    @property
    def gains(self) -> Floats:
        return self.after - self.before

    @property
    def totals(self) -> Floats:
        """Each group's gain."""
        return np.bincount(self.groups, self.gains).astype(float)

    @property
    def sizes(self) -> Floats:
        return np.bincount(self.groups).astype(float)


class Tally:
    """The scores in one row, under one model and variant. `groups` has each sample's group, by the sample's number."""

    def __init__(self, packed: list[int] | Integers, groups: Integers) -> None:
        self._packed, self._groups = np.array(packed, dtype=np.int64), groups

    @property
    def has_value(self) -> bool:
        """Whether any label gives the parameter a value, or any call gets it wrong."""
        return bool((self._packed & _HAS_VALUE).any())

    def all_wrong(self) -> "Tally":
        return Tally(self._packed & ~_CORRECT, self._groups)

    def _per_sample(self, bit: int, among: int = 0, wanted: bool = True) -> tuple[Integers, Floats]:
        packed = self._packed[((self._packed & among) > 0) == wanted] if among else self._packed
        samples, places = np.unique(packed // _SAMPLE, return_inverse=True)
        return samples, np.bincount(places, (packed & bit) > 0) / np.bincount(places)

    @cached_property
    def _accuracy(self) -> tuple[Integers, Floats]:
        return self._per_sample(_CORRECT)

    def figures(self, *, is_parameter: bool) -> Json:
        samples, means = self._accuracy
        accuracy = float(means.mean())
        low, high = wilson(accuracy, effective_size(np.bincount(self._groups[samples]).astype(float)))
        beside = {
            "when_given": (_CORRECT, _CALLED_FOR, True),
            "invented_rate": (_INVENTED, _CALLED_FOR, False),
            "when_called": (_CORRECT, _CALLED, True),
        }
        figures: Json = {"n": len(means), "accuracy": accuracy, "low": low, "high": high}
        for name, how in beside.items():
            shares = self._per_sample(*how)[1] if is_parameter else np.empty(0)
            figures[name] = float(shares.mean()) if len(shares) else None
        return figures

    def paired(self, before: "Tally", *, when_called: bool = False) -> Paired:
        (ours, new), (theirs, old) = (
            tally._per_sample(_CORRECT, _CALLED) if when_called else tally._accuracy for tally in (self, before)
        )
        both, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        return Paired(both, old[there], new[here], np.unique(self._groups[both], return_inverse=True)[1])


def tallies(grades: Iterable[tuple[int, Grade]], groups: Integers) -> dict[str, Tally]:
    """Each row's tally, from the grades of labelled samples and those samples' numbers."""
    packed: dict[str, list[int]] = defaultdict(list)
    for sample, grade in grades:
        if grade.outcome != "error":
            for row, bits in _bits(grade):
                packed[row].append(sample * _SAMPLE + bits)
    return {row: Tally(scores, groups) for row, scores in packed.items()}
