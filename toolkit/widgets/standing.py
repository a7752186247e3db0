"""How a run stands to a suite that may have been edited since."""

from collections.abc import Set
from contextlib import suppress
from typing import NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files.parse import same
from toolkit.report import Run
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite


class Standing(NamedTuple):
    outdated: Set[str] = frozenset()  # the run's variants whose requests would now be different
    adopted: str = ""  # the one that has become the baseline
    has_shipped: bool = False  # whether that is what the run recommends
    why_not_rescored: str = ""


def compared(run: Run, suite: Suite) -> tuple[Run, Standing]:
    """The run under the suite's present labels, which costs no call, and how it stands."""
    fault = ""
    if _has_new_labels(run.suite, suite):
        try:
            run = run.rescored(suite)
        except ParamlabError as error:  # as after a rename
            fault = f"The new ones do not fit the tools that were run: {error}"
    return run, standing_of(run, suite)._replace(why_not_rescored=fault)


def standing_of(run: Run, suite: Suite) -> Standing:
    return Standing(_outdated(run, suite), _adopted(run, suite), _has_shipped(run, suite))


def winner(run: Run) -> str:
    """The name of what the run recommends, if it recommends a change."""
    is_sweep = bool(run.record.design.winners_name)
    return next(("winners" if is_sweep else arm.variant for arm in run.decision.winners), "")


def with_winner(run: Run) -> Suite:
    """The suite that was run, where the variant of the `winner`'s name has just the edits that won."""
    return run.suite.with_variant(winner(run), run.decision.edits)


def _has_shipped(run: Run, suite: Suite) -> bool:
    name = winner(run)
    return bool(name) and _sends_the_same(with_winner(run), name, suite, BASELINE)


def _adopted(run: Run, suite: Suite) -> str:
    if _sends_the_same(run.suite, BASELINE, suite, BASELINE):
        return ""
    if _has_shipped(run, suite):
        return winner(run)
    return next((name for name in run.suite.variants if _sends_the_same(run.suite, name, suite, BASELINE)), "")


def _has_new_labels(then: Suite, suite: Suite) -> bool:
    now = {sample.id: sample for sample in suite.samples}
    pairs = ((old, now[old.id]) for old in then.samples if now.get(old.id, old) is not old)
    has_new_label = any((new.expect, new.ask) != (old.expect, old.ask) and new.says_the_same(old) for old, new in pairs)
    return has_new_label or suite.presence_only != then.presence_only


def _outdated(run: Run, suite: Suite) -> set[str]:
    then, now = run.suite, {sample.id: sample for sample in suite.samples}
    has_same_samples = all(old.says_the_same(now[old.id]) for old in then.samples if old.id in now)
    is_same = has_same_samples and then.settings.get("results") == suite.settings.get("results")
    # A variant that is gone from the suite is as fresh as the baseline.
    heirs = {name: name if name in suite.variants else BASELINE for name in run.record.variants}
    return {name for name, heir in heirs.items() if not (is_same and _sends_the_same(then, heir, suite, heir))}


def _sends_the_same(then: Suite, old_name: str, now: Suite, name: str) -> bool:
    with suppress(ParamlabError):
        if len(then.tools) != len(now.tools) or _system(then, old_name) != _system(now, name):
            return False
        sides = then.variant(old_name).apply(then.tools), now.variant(name).apply(now.tools)
        return all(old is new or same(old.written(), new.written()) for old, new in zip(*sides, strict=True))
    return False


def _system(suite: Suite, variant: str) -> str:
    own = suite.variant(variant).system
    return suite.settings.get("system", "") if own is None else own
