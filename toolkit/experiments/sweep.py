"""Testing every parameter's wordings in the same calls."""

from collections.abc import Iterator, Sequence
from random import Random

from toolkit.errors import ParamlabError
from toolkit.experiments.run import run_plan
from toolkit.report import Run
from toolkit.runs.design import Sweep
from toolkit.runs.plan import Models, Plan
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite

# Any two columns differ by 0, 1 and 2 equally often, so one path's wording says nothing about another's.
_ORTHOGONAL_ARRAY = ("000000", "001122", "010212", "012021", "021201", "022110")
ARRAY_PATHS, ARRAY_WORDINGS = 6, 3  # the sweep that it serves, with only 18 prompts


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
    plan = Plan(chosen, model, design=sweep_design(chosen, seed), repeats=repeats, strict=strict)
    return run_plan(plan, suite, cache=cache, max_cost=max_cost, progress=progress)


def sweep_design(suite: Suite, seed: int = 0) -> Sweep:
    wordings = _wordings(suite)
    if not wordings:
        raise ParamlabError("a sweep takes its wordings from the suite's variants, and it has none. Add one.")
    samples = sorted(sample.id for sample in suite.samples if not sample.skip)
    slots, dealt = {}, []
    for sample, mix in _deal(samples, len(wordings), max(map(len, wordings.values())), Random(seed)):
        name = f"mix-{'.'.join(map(str, mix))}"
        slots[name] = mix
        dealt.append((name, sample))
    return Sweep(wordings, slots, dealt)


def _wordings(suite: Suite) -> dict[str, list[str]]:
    """For each edited path, the baseline and the variants that word it in a way of their own."""
    found: dict[str, dict[str, str]] = {}
    for name, variant in suite.variants.items():
        for path, edit in variant.changes.items():
            if edit and edit != {"description": suite.wordings.get(path)}:
                found.setdefault(path, {}).setdefault(repr(edit), name)
    return {path: [BASELINE, *names.values()] for path, names in found.items()}


def _deal(samples: list[str], paths: int, calls: int, random: Random) -> Iterator[tuple[str, list[int]]]:
    """The mix of each of a sample's calls. Over them, every path takes each of its slots once."""
    random.shuffle(samples)
    for turn, sample in enumerate(samples):
        if calls == ARRAY_WORDINGS and paths <= ARRAY_PATHS:  # few prompts, so that prefix caching pays
            shifts = _ORTHOGONAL_ARRAY[turn % len(_ORTHOGONAL_ARRAY)][:paths]
            orders = [[(call + int(shift)) % calls for call in range(calls)] for shift in shifts]
        else:
            orders = [random.sample(range(calls), calls) for _ in range(paths)]
        yield from ((sample, list(mix)) for mix in zip(*orders, strict=True))
