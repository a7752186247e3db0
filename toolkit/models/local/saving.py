"""A GGUF file in OpenVINO's own form, which loads several times faster."""

import json
from pathlib import Path

from gguf import GGUFReader

from toolkit.errors import ServiceError
from toolkit.models.local import tokens
from toolkit.models.local.runtime import genai, reason
from toolkit.models.local.source import TOKENIZER

ARCHITECTURES = ("llama", "qwen2", "qwen3")  # all that OpenVINO reads from GGUF


def save_for_openvino(gguf: Path, name: str) -> None:
    """The new files go beside the GGUF file. A model of the catalog has its own tokenizer and config there already."""
    saving = {"enable_save_ov_model": True}
    try:
        if not gguf.with_name(TOKENIZER).exists():
            _unpack(gguf)
        genai.ContinuousBatchingPipeline(gguf, genai.SchedulerConfig(), "CPU", saving, saving)
    except ServiceError as error:
        raise ServiceError(f"{name} cannot be run here: {error}") from None
    except (RuntimeError, ValueError, LookupError) as error:
        raise ServiceError(
            f"{name} could not be converted: {reason(error)}. Check that the disk has room and that the file is whole."
        ) from None


def _unpack(gguf: Path) -> None:
    """Write the file's tokenizer and config, unless OpenVINO would run it wrongly."""
    reader = GGUFReader(gguf)
    if (architecture := reader.fields["general.architecture"].contents()) not in ARCHITECTURES:
        raise ServiceError(f"its architecture is {architecture}. {tokens.ELSEWHERE}")
    scaling = reader.fields.get(f"{architecture}.rope.scaling.type")
    if (scaling and scaling.contents() != "none") or any(each.name == "rope_freqs.weight" for each in reader.tensors):
        raise ServiceError(f"it scales its positions, which OpenVINO would pass over. {tokens.ELSEWHERE}")
    fields = {key.rpartition(".")[2]: field.contents() for key, field in reader.fields.items() if ".ggml." in key}
    tokens.from_gguf(fields).save(str(gguf.with_name(TOKENIZER)))
    context = int(reader.fields[f"{architecture}.context_length"].contents())
    gguf.with_name("config.json").write_text(json.dumps({"max_position_embeddings": context}))
