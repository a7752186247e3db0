"""All that a run leaves behind, and its stored form, run.json."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, decode, read_bytes, writing
from toolkit.models.exchange import Reply
from toolkit.models.secrets import masked
from toolkit.schema.offer import Offer
from toolkit.schema.tool import Tool
from toolkit.schema.variant import BASELINE, Variant
from toolkit.suite import Suite

FORMAT = 2


class Trial(NamedTuple):
    model: str
    variant: str
    sample: str
    repeat: int
    reply: Reply


class Mixes(NamedTuple):
    """A sweep's design. Each call offers a mix: one wording for every path."""

    wordings: dict[str, list[str]]  # by path, the variants that its wordings came from; the baseline is first
    slots: dict[str, list[int]]  # by mix, each path's place in `wordings`; a place past the end is the baseline too

    def variant(self, mix: str, suite: Suite) -> Variant:
        chosen = zip(self.wordings.items(), self.slots[mix], strict=True)
        names = {path: names[slot] for (path, names), slot in chosen if 0 < slot < len(names)}
        return Variant(mix, {path: suite.variant(name).edits[path] for path, name in names.items()})


class Offers(dict[str, Offer]):
    """The offer for each variant or mix, made when first needed."""

    def __init__(self, suite: Suite, strict: bool, mixes: Mixes | None) -> None:
        self._suite, self._strict, self._mixes = suite, strict, mixes

    @property
    def losses(self) -> list[str]:
        """What strict mode took out of the schemas."""
        return list(dict.fromkeys(loss for offer in self.values() for loss in offer.losses))

    def __missing__(self, name: str) -> Offer:
        suite, mixes = self._suite, self._mixes
        variant = mixes.variant(name, suite) if mixes else suite.variant(name)
        self[name] = Offer(suite.tools, variant, strict=self._strict)
        return self[name]


@dataclass(frozen=True)
class Record:
    suite: Suite
    models: list[Json]
    trials: list[Trial] = field(repr=False)
    strict: bool = False
    repeats: int = 1
    mixes: Mixes | None = None
    started: str = ""
    seconds: float = 0.0
    new_calls: int = 0
    stopped: str = ""  # why the run ended early
    cached: int | None = None  # the trials whose reply came from the cache, if that is known
    tuned_on: int = 0  # in the held-out run of `improve`, how many other samples the wordings came from

    @property
    def variants(self) -> list[str]:
        return [BASELINE, *self.suite.variants]

    def write(self, path: Path) -> None:
        head = {
            "format": FORMAT,
            **vars(self),
            "suite": self.suite.written(),
            "mixes": self.mixes and self.mixes._asdict(),
        }
        del head["trials"]
        with writing(path) as file:  # a line for each trial, so that no copy of the whole is ever in memory
            file.write(json.dumps(head)[:-1] + ', "trials": [')
            for index, trial in enumerate(self.trials):
                written = trial._asdict() | {"reply": trial.reply.written()}
                file.write(f"{',' if index else ''}\n{json.dumps(written)}")
            file.write("\n]}\n")

    @classmethod
    def read(cls, path: Path) -> "Record":
        content = read_bytes(path)
        with located(path):
            try:
                data = json.loads(decode(content))
                if (version := data.pop("format")) > FORMAT:
                    raise ParamlabError(f"it has format {version}, from a newer paramlab. Upgrade to open it.")
                tools = [Tool(**tool) for tool in data["suite"].pop("tools")]
                data["suite"] = Suite(tools, **data["suite"], check=False)
                data["trials"] = [Trial(**trial | {"reply": Reply.of(trial["reply"])}) for trial in data["trials"]]
                data["mixes"] = data["mixes"] and Mixes(**data["mixes"])
                record = cls(**(_from_format_1(data) if version == 1 else data))
                known = {sample.id for sample in record.suite.samples}
                if strays := {trial.sample for trial in record.trials} - known:
                    raise KeyError(min(strays))
                return record
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise ParamlabError(f"not a whole run.json, as `paramlab run` writes it ({error!r}).") from None


def _from_format_1(data: Json) -> Json:
    """It held `improve`'s conclusion as prose, every setting as it was given, and `local` as a model's name."""
    tuned_on = re.search(r"tuned on (\d+)", " ".join(data.pop("remarks")))
    models = [model | {"settings": masked(model["settings"])} for model in data["models"]]
    for model in (model for model in models if model["name"] == "local"):
        model["name"] = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
    return data | {"models": models, "tuned_on": int(tuned_on[1]) if tuned_on else 0}
