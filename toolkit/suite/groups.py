"""Which samples are one piece of evidence: copies of a conversation, and turns cut from it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from random import Random

from toolkit.files import Json
from toolkit.messages import calls_of
from toolkit.suite.sample import Sample


def group_numbers(samples: Sequence[Sample]) -> dict[str, int]:
    """The number of each sample's group, by its id."""
    known: dict[Hashable, int] = {}
    stages = {sample.id: _stages(sample, known) for sample in samples}
    copies: dict[int, list[Sample]] = defaultdict(list)  # by conversation, which is a sample's last stage
    for sample in samples:
        copies[stages[sample.id][-1]].append(sample)
    sequels: dict[int, list[int]] = defaultdict(list)  # the conversations that go on from each
    for conversation, same in copies.items():
        if earlier := [stage for stage in stages[same[0].id][:-1] if stage in copies]:
            sequels[earlier[-1]].append(conversation)

    groups = Groups()
    for conversation, same in copies.items():
        has_call = any(sample.expect or sample.proposed for sample in same)
        names = {sample.group for sample in same if sample.group}
        for others in (names, sequels[conversation]):
            if has_call or len(others) == 1:  # "Hello" opens many conversations, and does not make them one
                groups.join(conversation, others)
    numbers: dict[Hashable, int] = {}
    return {sample.id: numbers.setdefault(groups.leader(stages[sample.id][-1]), len(numbers)) for sample in samples}


class Groups:
    """Disjoint sets of conversations and of the names in samples' `group`. Each set is known by one member."""

    def __init__(self) -> None:
        self._above: dict[Hashable, Hashable] = {}

    def leader(self, member: Hashable) -> Hashable:
        passed = []
        while member in self._above:
            passed.append(member)
            member = self._above[member]
        self._above.update(dict.fromkeys(passed, member))  # so that the next search is short
        return member

    def join(self, member: Hashable, others: Iterable[Hashable]) -> None:
        leader = self.leader(member)
        for other in map(self.leader, others):
            if other != leader:
                self._above[other] = leader


def _stages(sample: Sample, known: dict[Hashable, int]) -> list[int]:
    """A number for the conversation as it stands after each message. Equal conversations get equal numbers."""
    stages = [known.setdefault(repr(sorted(sample.vars.items())), len(known))]
    for message in sample.messages:
        stages.append(known.setdefault((stages[-1], _gist(message)), len(known)))
    return stages


def _gist(message: Json) -> Hashable:
    """Case, spacing and the ids of calls do not make a message another one."""
    return message["role"], " ".join(str(message.get("content") or "").casefold().split()), *map(str, calls_of(message))


def drawn(samples: Sequence[Sample], groups: dict[str, int], share: float, seed: int) -> set[str]:
    """The ids in a random share of the groups that have a label."""
    labelled = sorted(sample.id for sample in samples if sample.is_scored)  # so that their order changes nothing
    candidates = list(dict.fromkeys(groups[name] for name in labelled))
    chosen = set(Random(seed).sample(candidates, round(len(candidates) * share)))
    return {name for name, group in groups.items() if group in chosen}
