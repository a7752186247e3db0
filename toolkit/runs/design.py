"""The design of a run: what is sent with each sample, and which trials form each side of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from toolkit.files import Json
from toolkit.schema.offer import Offer
from toolkit.schema.variant import BASELINE, SYSTEM, Variant
from toolkit.suite import Suite
from toolkit.words import listing

ALL_MIXES = "(all mixes)"


class Arm(NamedTuple):
    """One side of a comparison: a model under a variant or, in a sweep, under its wording of one path."""

    model: str
    variant: str
    changed: str = ""  # that path

    def __str__(self) -> str:
        return f"{self.variant}'s {self.changed}" if self.changed else self.variant

    @property
    def names(self) -> list[str]:
        """What tells it from the model's other arms."""
        return [self.variant, self.changed] if self.changed else [self.variant]

    @property
    def labels(self) -> Json:
        """The columns that name it in a table."""
        return {name: value for name, value in self._asdict().items() if value}

    def covers(self, path: str) -> bool:
        """Whether it tests its variant's wording of this path."""
        return self.changed in ("", path)

    def tested(self, suite: Suite) -> Variant:
        """The edits that it tests."""
        variant = suite.variant(self.variant)
        if not self.changed:
            return variant
        own = {path: edit for path, edit in variant.changes.items() if self.covers(path)}
        return Variant.spread(self.variant, own, suite.tools)


class Design:
    """An ordinary run: every variant meets every sample, and is one arm."""

    columns: Sequence[str] = ()  # that a table needs, beside the model and the variant, to name an arm
    note = ""  # for whoever reads the figures
    why_no_gate = ""  # why it cannot be compared with another run, if it cannot
    winners_name = ""  # of the variant that its winners make, if they make a new one

    def pairs(self, suite: Suite) -> list[tuple[str, str]]:
        """Each variant with each sample that it meets. A variant's go together, so a server can reuse their prefix."""
        samples = [sample.id for sample in suite.samples if not sample.skip]
        return [(variant, sample) for variant in (BASELINE, *suite.variants) for sample in samples]

    def offers(self, suite: Suite, strict: bool) -> dict[str, Offer]:
        """The tools as they are sent under each of those names."""
        return {name: Offer(suite.tools, suite.variant(name), strict=strict) for name in (BASELINE, *suite.variants)}

    def arms(self, model: str, suite: Suite) -> dict[Arm, list[str]]:
        """Each arm, with the names of what was sent in its trials."""
        return {Arm(model, name): [name] for name in (BASELINE, *suite.variants)}

    def pool(self, name: str) -> str:
        """The name that a trial is counted under where each must count once, as for tokens."""
        return name

    def shipping(self, winners: list[Arm]) -> str:
        """The sentence that recommends them."""
        return f"Ship {winners[0]}."

    def written(self) -> Json | None:
        return None


@dataclass
class Sweep(Design):
    """Each call offers a mix, with one wording for every path. An arm is one path's wording, in whatever mix."""

    wordings: dict[str, list[str]]  # by path, the variants that its wordings came from; the baseline is first
    slots: dict[str, list[int]]  # by mix, each path's place in `wordings`; a place past the end is the baseline too
    dealt: list[tuple[str, str]] = field(default_factory=list, repr=False)  # in run.json, only the trials hold this

    columns = ("changed",)
    note = "This is a sweep: each wording's effect is averaged over its neighbours' wordings."
    why_no_gate = "a sweep mixes its wordings, so it cannot be compared with another run. Use `paramlab run` for both."
    winners_name = "swept"

    def pairs(self, suite: Suite) -> list[tuple[str, str]]:
        return sorted(self.dealt)

    def offers(self, suite: Suite, strict: bool) -> dict[str, Offer]:
        offers = {}
        for mix, slots in sorted(self.slots.items()):
            edits = {}
            for (path, variants), slot in zip(self.wordings.items(), slots, strict=True):
                if 0 < slot < len(variants):
                    edits[path] = suite.variant(variants[slot]).changes[path]
            offers[mix] = Offer(suite.tools, Variant.spread(mix, edits, suite.tools), strict=strict)
        return offers

    def arms(self, model: str, suite: Suite) -> dict[Arm, list[str]]:
        # Only a path's first slot stands for its baseline, so that both sides have one call a sample.
        return {
            Arm(model, variant, path): [mix for mix, slots in self.slots.items() if slots[place] == slot]
            for place, (path, variants) in enumerate(self.wordings.items())
            for slot, variant in enumerate(variants)
        }

    def pool(self, name: str) -> str:
        return ALL_MIXES

    def shipping(self, winners: list[Arm]) -> str:
        return f"Ship the {len(winners)} winning wordings." if winners[1:] else "Ship the winning wording."

    def written(self) -> Json:
        return {"wordings": self.wordings, "slots": self.slots}


def partly_sent(suite: Suite) -> str:
    """A sentence, if some samples are sent without the system prompt that a variant tests."""
    names = [name for name, variant in suite.variants.items() if variant.system is not None]
    if not names or not suite.own_system:
        return ""
    total = sum(not sample.skip for sample in suite.samples)
    return (
        f"The {SYSTEM} of {listing(names, 6)} reaches only {total - len(suite.own_system):,} of {total:,} samples: "
        "the rest keep a system message of their own."
    )


def losses(offers: dict[str, Offer]) -> list[str]:
    """What strict mode took out of the schemas."""
    return list(dict.fromkeys(loss for offer in offers.values() for loss in offer.losses))
