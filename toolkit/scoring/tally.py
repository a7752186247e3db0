"""From grades to the figures of one row of the table."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from toolkit.files import Json
from toolkit.scoring.grading import Grade
from toolkit.scoring.leaves import ABSENT
from toolkit.scoring.statistics import Floats, wilson

RIGHT_TOOL, WHOLE_CALL, HELD_BACK = SUMMARY_ROWS = ("(right tool)", "(whole call)", "(held back)")

# A score is packed into one integer: its sample's number, and these bits.
_CORRECT, _CALLED_FOR, _INVENTED, _CALLED, _SAMPLE = 1, 2, 4, 8, 16


def _bits(grade: Grade) -> Iterator[tuple[str, int]]:
    yield RIGHT_TOOL, grade.has_right_tools
    yield WHOLE_CALL, grade.outcome == "correct"
    for parameter, outcome, _, actual, called_for, kind in grade.scores:
        correct = outcome == "correct"
        if kind == "leaf":
            invented = not correct and actual is not ABSENT and actual is not None
            yield (
                parameter,
                correct + _CALLED_FOR * called_for + _INVENTED * invented + _CALLED * (outcome != "not_called"),
            )
        elif kind == "asked":
            yield HELD_BACK, correct


class Tally:
    """The scores in one row, under one model and variant."""

    def __init__(self, packed: list[int]) -> None:
        self._packed = np.array(packed, dtype=np.int64)

    def _per_sample(self, bit: int, among: int = 0, wanted: bool = True) -> tuple[NDArray[np.int64], Floats]:
        packed = self._packed[((self._packed & among) > 0) == wanted] if among else self._packed
        samples, places = np.unique(packed // _SAMPLE, return_inverse=True)
        return samples, np.bincount(places, (packed & bit) > 0) / np.bincount(places)

    @cached_property
    def _accuracy(self) -> tuple[NDArray[np.int64], Floats]:
        return self._per_sample(_CORRECT)

    def figures(self, *, is_parameter: bool) -> Json:
        means = self._accuracy[1]
        accuracy = float(means.mean())
        low, high = wilson(accuracy, len(means))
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

    def differences(self, before: "Tally", *, when_called: bool = False) -> Floats:
        """Each sample's gain over `before`, on the samples that both sides completed."""
        (ours, new), (theirs, old) = (
            tally._per_sample(_CORRECT, _CALLED) if when_called else tally._accuracy for tally in (self, before)
        )
        _, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        return new[here] - old[there]


def tallies(grades: Iterable[tuple[int, Grade]]) -> dict[str, Tally]:
    """Each row's tally, from the grades of labelled samples and those samples' numbers."""
    packed: dict[str, list[int]] = defaultdict(list)
    for sample, grade in grades:
        if grade.outcome != "error":
            for row, bits in _bits(grade):
                packed[row].append(sample * _SAMPLE + bits)
    return {row: Tally(scores) for row, scores in packed.items()}
