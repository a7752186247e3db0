"""Where a local model comes from and where it is kept, known without loading it or using the network."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import platformdirs

from toolkit.errors import ServiceError
from toolkit.models.local.catalog import CATALOG, DEFAULT

OPENVINO_MODEL = "openvino_model.xml"
TOKENIZER = "tokenizer.json"
ON_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:(?<!\.gguf)|/.+\.gguf)")


class Source(NamedTuple):
    name: str  # a repository, perhaps with a file in it; or the last part of `path`
    path: Path | None = None
    stamp: str = ""  # changes whenever the files at `path` do

    @classmethod
    def find(cls, text: str) -> "Source":
        if not text:
            return cls(DEFAULT)
        path = Path(text).expanduser().absolute()
        if path.suffix == ".gguf" and path.is_file():
            return cls(path.name, path, _stamp([path]))
        if (path / OPENVINO_MODEL).is_file():
            return cls(path.name, path, _stamp(sorted(filter(Path.is_file, path.iterdir()))))
        if ON_HUB.fullmatch(text) and not path.exists():
            return cls(text)
        raise ServiceError(
            f"local:{text} is not a model. Give a .gguf file, a folder that holds {OPENVINO_MODEL}, "
            "or a Hugging Face repository as OWNER/NAME."
        )

    @property
    def template(self) -> str:
        """The chat template to use in place of the model's own, if any."""
        return CATALOG[self.name].template if self.name in CATALOG else ""

    @property
    def is_ready(self) -> bool:
        """A folder that 0.1.0 converted lacks the tokenizer, and is made again."""
        return self.folder == self.path or (self.folder / TOKENIZER).exists()

    @property
    def folder(self) -> Path:
        """Where the model is, or will be, in the form that OpenVINO loads."""
        if self.path and self.path.is_dir():
            return self.path
        models = os.environ.get("PARAMLAB_MODELS") or platformdirs.user_cache_path("paramlab") / "models"
        return Path(models).expanduser().absolute() / "--".join(filter(None, [*self.name.split("/"), self.stamp]))


def _stamp(files: list[Path]) -> str:
    # Hashing gigabytes of weights would take longer than a whole cached run.
    facts = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return sha256(repr(facts).encode()).hexdigest()[:12]
