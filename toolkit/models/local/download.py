"""Getting a model's files from the Hugging Face Hub."""

from fnmatch import filter as matching
from pathlib import Path
from typing import Any

from httpx2 import HTTPError
from huggingface_hub import list_repo_files, snapshot_download

from toolkit.errors import ServiceError
from toolkit.models.local.catalog import CATALOG
from toolkit.models.local.source import OPENVINO_MODEL

CHECKPOINT_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "*.jinja"]
OPENVINO_FILES = ["openvino_*", "*.json", "*.jinja"]


def download(name: str, progress: type[Any]) -> Path:
    """The checkpoint folder, OpenVINO folder or GGUF file that OWNER/NAME or OWNER/NAME/FILE stands for."""
    parts = name.split("/")
    repo, file = "/".join(parts[:2]), "/".join(parts[2:])
    try:
        if name in CATALOG:
            return Path(snapshot_download(repo, allow_patterns=CHECKPOINT_FILES, tqdm_class=progress))
        file = choose_gguf(name, [each for each in list_repo_files(repo) if each == file or not file])
        return Path(snapshot_download(repo, allow_patterns=file or OPENVINO_FILES, tqdm_class=progress), file)
    except (OSError, HTTPError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ServiceError(f"{name} could not be downloaded from Hugging Face: {cause}.") from None


def choose_gguf(name: str, files: list[str]) -> str:
    """The GGUF file to fetch, or "" where the repository is in OpenVINO's form already."""
    if OPENVINO_MODEL in files:
        return ""
    if not (ggufs := matching(files, "*.gguf")):
        raise ServiceError(f"{name} has no GGUF file and no {OPENVINO_MODEL}. Name a repository that has one.")
    if len(best := matching(ggufs, "*[qQ]8_0.gguf") or ggufs) > 1:
        raise ServiceError(f"{name} has several GGUF files. Name one, as in local:{name}/{best[0]}")
    return best[0]
