"""The local models: where each comes from and where it is kept, known without loading it or using the network."""

import os
import re
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import platformdirs

from toolkit.errors import ServiceError

OPENVINO_MODEL, TOKENIZER, CONFIG = "openvino_model.xml", "tokenizer.json", "config.json"
SERVE_ELSEWHERE = "Serve it with Ollama or llama.cpp, and give that address as the base URL."
_ON_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:(?<!\.gguf)|/.+\.gguf)")  # OWNER/NAME, or OWNER/NAME/FILE.gguf

# SmolLM2's own chat template has no tools. The instructions and the call format here are the ones that it was trained
# on, as given under "Function calling" in the model card of HuggingFaceTB/SmolLM2-1.7B-Instruct (Apache-2.0).
# It makes calls in answer to a single question. Given a dialogue as turns, it chats on in words and calls nothing, so
# a dialogue is quoted in one turn. The suite's system prompt comes after the tools, so that all samples share a prefix.
_SMOLLM_TEMPLATE = """\
{% set has_system = messages[0].role == "system" %}
<|im_start|>system
{% if tools %}
You are an expert in composing functions. You are given a question and a set of possible functions.{{ " " }}
Based on the question, you will need to make one or more function/tool calls to achieve the purpose.{{ " " }}
If none of the functions can be used, point it out and refuse to answer.{{ " " }}
If the given question lacks the parameters required by the function, also point it out.

You have access to the following tools:
<tools>{{ tools | tojson }}</tools>

The output MUST strictly adhere to the following format, and NO other text MUST be included.
The example format is as follows. Please make sure the parameter type is correct. \
If no function call is needed, please make the tool calls an empty list '[]'.
<tool_call>[
{"name": "func_name1", "arguments": {"argument1": "value1", "argument2": "value2"}},
... (more tool calls as required)
]</tool_call>{{ "\\n\\n" + messages[0].content if has_system }}<|im_end|>
{% elif has_system %}
{{ messages[0].content }}<|im_end|>
{% else %}
You are a helpful AI assistant named SmolLM, trained by Hugging Face<|im_end|>
{% endif %}
{% set turns = messages[1 if has_system else 0:] %}
<|im_start|>user
{% for turn in turns %}
{{ turn.role | capitalize + ": " if loop.length > 1 }}{{ turn.content }}\
{{ turn.tool_calls | map(attribute="function") | list | tojson if turn.tool_calls }}\
{{ "<|im_end|>" if loop.last }}
{% endfor %}
<|im_start|>assistant
{{ "" }}"""


class Entry(NamedTuple):
    pre_tokenizer: str  # GGUF's name for the way that it splits text, which other engines need
    template: str = ""  # in place of its own chat template


# These are fetched as their makers publish them, and converted here. The first is the default, and the second
# writes drafts.
CATALOG = {
    "ibm-granite/granite-4.0-350m": Entry("dbrx"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": Entry("smollm", _SMOLLM_TEMPLATE),
}
DEFAULT, WRITER = CATALOG
WRITER_NEEDS = "a download of 3.4 GB, and 6 GB of memory"


class Weights(NamedTuple):
    name: str  # a repository, perhaps with a file in it; or the last part of `path`
    folder: Path  # where the model is, or will be, in the form that OpenVINO loads
    path: Path | None = None  # the user's own file or folder
    stamp: str = ""  # changes whenever the files at `path` do

    @classmethod
    def find(cls, text: str) -> "Weights":
        models = Path(os.environ.get("PARAMLAB_MODELS") or platformdirs.user_cache_path("paramlab") / "models")
        models, path = models.expanduser().absolute(), Path(text).expanduser().absolute()
        if path.suffix == ".gguf" and path.is_file():
            stamp = _stamp([path])
            return cls(path.name, models / f"{path.name}--{stamp}", path, stamp)
        if (path / OPENVINO_MODEL).is_file():
            return cls(path.name, path, path, _stamp(sorted(filter(Path.is_file, path.iterdir()))))
        if _ON_HUB.fullmatch(text) and not path.exists():
            return cls(text, models / text.replace("/", "--"))
        forms = f"a .gguf file, a folder that holds {OPENVINO_MODEL}, or a Hugging Face repository as OWNER/NAME"
        raise ServiceError(f"local:{text} is not a model. Give {forms}.")

    @property
    def template(self) -> str:
        return CATALOG[self.name].template if self.name in CATALOG else ""

    @property
    def is_installed(self) -> bool:
        """A folder that 0.1.0 converted lacks the tokenizer, and is made again."""
        return self.folder == self.path or (self.folder / TOKENIZER).exists()

    def require_tokenizer(self, folder: Path) -> None:
        """OpenVINO's own tokenizer splits text wrongly, in silence, for a model that it does not know."""
        if not (folder / TOKENIZER).exists():
            raise ServiceError(f"{self.name} has no {TOKENIZER}, so its tokens cannot be assured. {SERVE_ELSEWHERE}")


def _stamp(files: list[Path]) -> str:
    # Hashing gigabytes of weights would take longer than a whole cached run.
    facts = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return sha256(repr(facts).encode()).hexdigest()[:12]
