"""All that a run leaves behind, and its stored form, run.json."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from toolkit.errors import ParamlabError, located
from toolkit.files import Json, decode, read_bytes, writing
from toolkit.models.exchange import Reply
from toolkit.models.model import masked
from toolkit.runs.design import Design, Sweep
from toolkit.schema.tool import Tool
from toolkit.schema.variant import BASELINE
from toolkit.suite import Suite

FORMAT = 2


class Trial(NamedTuple):
    model: str
    variant: str
    sample: str
    repeat: int
    reply: Reply  # the one that is scored
    earlier: tuple[Reply, ...] = ()  # those before it, which made only lookups

    @property
    def steps(self) -> tuple[Reply, ...]:
        return *self.earlier, self.reply

    @classmethod
    def of(cls, data: Json) -> "Trial":
        earlier = tuple(map(Reply.of, data.get("earlier", ())))
        fields: Json = data | {"reply": Reply.of(data["reply"]), "earlier": earlier}
        return cls(**fields)

    def written(self) -> Json:
        data = self._asdict() | {"reply": self.reply.written(), "earlier": [each.written() for each in self.earlier]}
        if not self.earlier:
            del data["earlier"]
        return data


@dataclass(frozen=True)
class Record:
    suite: Suite
    models: list[Json]
    trials: list[Trial] = field(repr=False)
    strict: bool = False
    repeats: int = 1
    design: Design = field(default_factory=Design)
    started: str = ""
    seconds: float = 0.0
    new_calls: int = 0
    stopped: str = ""  # why the run ended early
    cached: int | None = None  # the replies that came from the cache, if that is known
    tuned_on: int = 0  # in the held-out run of `improve`, how many other samples the wordings came from

    @property
    def variants(self) -> list[str]:
        return [BASELINE, *self.suite.variants]

    @property
    def replies(self) -> list[Reply]:
        """Every one that arrived, at any step."""
        return [reply for trial in self.trials for reply in trial.steps if not reply.error]

    def write(self, path: Path) -> None:
        head = {"format": FORMAT, "suite": self.suite.recorded.written(), "models": self.models}
        head |= {
            "strict": self.strict,
            "repeats": self.repeats,
            "mixes": self.design.written(),
            "started": self.started,
        }
        head |= {name: getattr(self, name) for name in ("seconds", "new_calls", "stopped", "cached", "tuned_on")}
        with writing(path) as file:  # a line for each trial, so that no copy of the whole is ever in memory
            file.write(json.dumps(head).removesuffix("}") + ', "trials": [')
            for index, trial in enumerate(self.trials):
                file.write(f"{',' if index else ''}\n{json.dumps(trial.written())}")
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
                data["trials"] = list(map(Trial.of, data["trials"]))
                mixes = data.pop("mixes")
                data["design"] = Sweep(**mixes) if mixes else Design()
                record = cls(**(_from_format_1(data) if version == 1 else data))
                if strays := {trial.sample for trial in record.trials} - {each.id for each in record.suite.samples}:
                    raise KeyError(min(strays))
                return record
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise ParamlabError(f"not a whole run.json, as `paramlab run` writes it ({error!r}).") from None


def _from_format_1(data: Json) -> Json:
    """It held `improve`'s conclusion as prose, every setting as it was given, and `local` as a model's name."""
    tuned_on = re.search(r"tuned on (\d+)", " ".join(data.pop("remarks")))
    models = [model | {"settings": masked(model["settings"])} for model in data["models"]]
    for model in models:
        if model["name"] == "local":
            model["name"] = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
    return data | {"models": models, "tuned_on": int(tuned_on[1]) if tuned_on else 0}
