"""Lists and figures, as every view of a run writes them."""


def listing(items: list[str], most: int = 3) -> str:
    items = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def chance(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.2g}"


def points(delta: float) -> str:
    return f"{round(delta * 100):+d}"
