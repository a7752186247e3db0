"""Whether a difference is more than luck."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from toolkit.files import Json
from toolkit.schema.tool import Tool, candidates
from toolkit.scoring.statistics import fewest_samples, groups_needed, holm, paired_interval, sign_flip
from toolkit.scoring.tally import RIGHT_TOOL, SUMMARY_ROWS, WHOLE_CALL, Paired, Tally

# With no real effect, a whole report holds a verdict at most this often: the sum of its two families' shares.
LEVEL = 0.05
LEVELS = {True: 0.04, False: 0.01}  # for the rows that an edit aims at, and for the screen for side effects


class Contrast(NamedTuple):
    """Two sides to compare, row by row."""

    labels: Json  # the columns that name it
    before: dict[str, Tally]
    after: dict[str, Tally]
    aimed_at: frozenset[str]


def aimed_at(tools: Sequence[Tool], paths: Iterable[str]) -> frozenset[str]:
    """The rows that edits to these paths are meant to move. A tool's description aims at `(right tool)`."""
    found = [parameter for path in paths for _, parameter in candidates(tools, path)]
    rows = (row for each in found for row in ([leaf.path for leaf in each.leaves] if each.keys else [RIGHT_TOOL]))
    return frozenset([WHOLE_CALL, *rows])


def judged(contrasts: Iterable[Contrast], rows: Sequence[str], *, falls_only: bool = False) -> list[Json]:
    """A row for each contrast and parameter. `p` is adjusted so that 0.05 is the line in both families.

    With `falls_only`, as for a gate, the test of a fall is one-sided.
    """
    table: list[Json] = []
    families: dict[bool, list[tuple[Json, Paired, Contrast]]] = {True: [], False: []}
    for contrast in contrasts:
        for row in (row for row in rows if row in contrast.before and row in contrast.after):
            before, after = contrast.before[row], contrast.after[row]
            if not len((paired := after.paired(before)).samples):
                continue
            is_aim = row in contrast.aimed_at
            table.append(cell := _cell(contrast, row, paired))
            if row not in SUMMARY_ROWS and not (before.has_value or after.has_value):
                cell.update(verdict="untested", note="No sample gives it a value.")
            elif cell["groups"] >= (fewest := fewest_samples(LEVELS[is_aim])):
                families[is_aim].append((cell, paired, contrast))
            else:
                unit = "samples" if cell["groups"] == cell["n"] else "groups of samples"
                cell["note"] = f"Too few {unit} ever to reach a verdict: it takes at least {fewest}."
                cell["needed"] = _samples_needed(paired, LEVELS[is_aim])
    for is_aim, family in families.items():
        ps = holm([sign_flip(each.totals) / (2 if falls_only and cell["delta"] < 0 else 1) for cell, each, _ in family])
        for (cell, paired, contrast), p in zip(family, ps, strict=True):
            cell["p"] = min(1.0, p * LEVEL / LEVELS[is_aim])
            if p <= LEVELS[is_aim]:
                cell["verdict"] = "better" if cell["delta"] > 0 else "worse"
                cell["note"] = _explanation(cell, contrast)
            else:
                cell["needed"] = _samples_needed(paired, LEVELS[is_aim] / len(family))
    return table


def _samples_needed(paired: Paired, level: float) -> int | None:
    groups = groups_needed(paired.totals, level)
    return None if groups is None else int(float(f"{groups * paired.sizes.mean():.2g}"))


def _cell(contrast: Contrast, row: str, paired: Paired) -> Json:
    gains, sizes = paired.gains, paired.sizes
    low, high = paired_interval(paired.totals, sizes)
    delta = float(gains.mean())
    return {
        **contrast.labels,
        "parameter": row,
        "before": float(paired.before.mean()),
        "after": float(paired.after.mean()),
        "delta": delta,
        "low": min(low, delta),
        "high": max(high, delta),
        "fixed": int((gains > 1e-9).sum()),
        "broken": int((gains < -1e-9).sum()),
        "broke": paired.samples[gains < -1e-9].tolist(),  # their numbers
        "p": 1.0,
        "verdict": "unclear",
        "n": len(gains),
        "groups": len(sizes),
        "needed": None,
        "edited": row in contrast.aimed_at and row != WHOLE_CALL,
        "note": "",
    }


def _explanation(cell: Json, contrast: Contrast) -> str:
    if (row := cell["parameter"]) in SUMMARY_ROWS:
        return ""
    notes = [] if cell["edited"] else ["A side effect: this parameter's wording did not change."]
    when_called = contrast.after[row].paired(contrast.before[row], when_called=True).gains
    if when_called.sum() / (cell["delta"] * cell["n"]) < 0.5:
        notes.append(f"It comes mostly from the tool being called {'more' if cell['delta'] > 0 else 'less'} often.")
    return " ".join(notes)
