"""Whether a difference is more than luck."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from toolkit.files import Json
from toolkit.schema.tool import Tool, candidates
from toolkit.scoring.statistics import Floats, fewest_samples, holm, paired_interval, samples_needed, sign_flip
from toolkit.scoring.tally import RIGHT_TOOL, SUMMARY_ROWS, WHOLE_CALL, Tally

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


def judged(contrasts: Iterable[Contrast], rows: Sequence[str]) -> list[Json]:
    """A row for each contrast and parameter. `p` is adjusted so that 0.05 is the line in both families."""
    table: list[Json] = []
    families: dict[bool, list[tuple[Json, Floats, Contrast]]] = {True: [], False: []}
    for contrast in contrasts:
        for row in (row for row in rows if row in contrast.before and row in contrast.after):
            if not len(differences := contrast.after[row].differences(contrast.before[row])):
                continue
            is_aim = row in contrast.aimed_at
            table.append(cell := _cell(contrast, row, differences))
            if len(differences) >= (fewest := fewest_samples(LEVELS[is_aim])):
                families[is_aim].append((cell, differences, contrast))
            else:
                cell["note"] = f"Too few samples ever to reach a verdict: it takes at least {fewest}."
    for is_aim, family in families.items():
        ps = holm([sign_flip(differences) for _, differences, _ in family])
        for (cell, differences, contrast), p in zip(family, ps, strict=True):
            cell["p"] = min(1.0, p * LEVEL / LEVELS[is_aim])
            if p <= LEVELS[is_aim]:
                cell["verdict"] = "better" if cell["delta"] > 0 else "worse"
                cell["note"] = _explanation(cell, contrast)
            else:
                cell["needed"] = samples_needed(differences, LEVELS[is_aim] / len(family))
    return table


def _cell(contrast: Contrast, row: str, differences: Floats) -> Json:
    low, high = paired_interval(differences)
    delta = float(differences.mean())
    return {
        **contrast.labels,
        "parameter": row,
        "delta": delta,
        "low": min(low, delta),
        "high": max(high, delta),
        "fixed": int((differences > 1e-9).sum()),
        "broken": int((differences < -1e-9).sum()),
        "p": 1.0,
        "verdict": "unclear",
        "n": len(differences),
        "needed": None,
        "edited": row in contrast.aimed_at and row != WHOLE_CALL,
        "note": "",
    }


def _explanation(cell: Json, contrast: Contrast) -> str:
    if (row := cell["parameter"]) in SUMMARY_ROWS:
        return ""
    notes = [] if cell["edited"] else ["A side effect: this parameter's wording did not change."]
    when_called = contrast.after[row].differences(contrast.before[row], when_called=True)
    if when_called.sum() / (cell["delta"] * cell["n"]) < 0.5:
        notes.append(f"It comes mostly from the tool being called {'more' if cell['delta'] > 0 else 'less'} often.")
    return " ".join(notes)


def winners(cells: Sequence[Json]) -> dict[str, Json]:
    """Each swept path's best wording: better there, worse nowhere, and no lower on the whole call."""
    spoiled = {
        (cell["changed"], cell["variant"])
        for cell in cells
        if cell["verdict"] == "worse" or (cell["parameter"] == WHOLE_CALL and cell["delta"] < -1e-9)
    }
    gains = [cell for cell in cells if cell["edited"] and cell["verdict"] == "better"]
    gains.sort(key=lambda cell: cell["delta"])
    return {cell["changed"]: cell for cell in gains if (cell["changed"], cell["variant"]) not in spoiled}
