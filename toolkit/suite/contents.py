"""What a suite holds."""

from toolkit.files import Json
from toolkit.schema.tool import Tool
from toolkit.schema.variant import Variant
from toolkit.suite.sample import Sample

SETTINGS = ("system", "presence_only", "trigger", "search")


class Contents:
    name: str
    tools: tuple[Tool, ...]
    origins: tuple[str | None, ...]  # each tool's name in the file that it was read from
    samples: tuple[Sample, ...]
    variants: dict[str, Variant]  # less the baseline
    settings: Json  # as in suite.yaml
    documents: list[Json]
    prompt: str | None  # the body of a Latitude file

    def written(self) -> Json:
        """The contents as plain data, which `Suite(**data)` reads back."""
        return {
            "name": self.name,
            "tools": [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in self.tools],
            "samples": [sample.written() for sample in self.samples],
            "variants": {name: variant.written() for name, variant in self.variants.items()},
            "documents": self.documents,
            "prompt": self.prompt,
            **self.settings,
        }
