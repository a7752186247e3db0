"""Testing every parameter's wordings in the same calls."""

from collections.abc import Iterator, Sequence
from random import Random

from toolkit.errors import ParamlabError
from toolkit.experiments.running import Models, carry_out, watcher
from toolkit.report import Run
from toolkit.runs.plan import Plan
from toolkit.runs.record import Mixes
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite

# Any two columns differ by 0, 1 and 2 equally often, so one path's wording says nothing about another's.
_ROWS = ("000000", "001122", "010212", "012021", "021201", "022110")


def sweep(
    suite: Suite,
    model: Models = None,
    *,
    variants: Sequence[str] | None = None,
    limit: int | None = None,
    seed: int = 0,
    repeats: int = 1,
    strict: bool = False,
    cache: bool = True,
    max_cost: float | None = None,
    progress: bool = True,
) -> Run:
    """Find each parameter's best wording among the suite's variants. W wordings cost W calls a sample.

    `result.compare()` has a row for each wording, and `result.winners()` combines the best.
    """
    chosen = suite.select(variants=variants, limit=limit)
    plan = sweep_plan(chosen, model, seed=seed, repeats=repeats, strict=strict, use_cache=cache)
    return carry_out(plan, max_cost, watcher(progress))


def sweep_plan(
    suite: Suite, model: Models, *, seed: int = 0, repeats: int = 1, strict: bool = False, use_cache: bool = True
) -> Plan:
    if not (wordings := _wordings(suite)):
        raise ParamlabError("a sweep takes its wordings from the suite's variants, and it has none. Add one.")
    samples = sorted(sample.id for sample in suite.samples if not sample.skip)
    slots, pairs = {}, []
    for sample, mix in _design(samples, len(wordings), max(map(len, wordings.values())), Random(seed)):
        slots[name := f"mix-{'.'.join(map(str, mix))}"] = mix
        pairs.append((name, sample))
    mixes = Mixes(wordings, slots)
    return Plan(suite, model, repeats=repeats, strict=strict, use_cache=use_cache, mixes=mixes, pairs=sorted(pairs))


def _wordings(suite: Suite) -> dict[str, list[str]]:
    """For each edited path, the baseline and the variants that word it in a way of their own."""
    found: dict[str, dict[str, str]] = {}
    for name, variant in suite.variants.items():
        for path, edit in variant.edits.items():
            now = [{"description": tool.description_at(path)} for tool in suite.tools if path in tool.paths]
            if edit and edit not in now:
                found.setdefault(path, {}).setdefault(repr(edit), name)
    return {path: [BASELINE, *names.values()] for path, names in found.items()}


def _design(samples: list[str], paths: int, calls: int, random: Random) -> Iterator[tuple[str, list[int]]]:
    """Each sample's calls. Over them, every path takes each of its slots once."""
    random.shuffle(samples)
    for turn, sample in enumerate(samples):
        if calls == 3 and paths <= len(_ROWS):  # 18 prompts in all, so that prefix caching pays
            row = _ROWS[turn % len(_ROWS)][:paths]
            orders = [[(call + int(shift)) % 3 for call in range(3)] for shift in row]
        else:
            orders = [random.sample(range(calls), calls) for _ in range(paths)]
        yield from ((sample, list(mix)) for mix in zip(*orders, strict=True))
