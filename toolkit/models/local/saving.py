"""A GGUF file in OpenVINO's own form, which loads several times faster."""

import json
from pathlib import Path

from gguf import GGUFReader

from toolkit.errors import ServiceError
from toolkit.files import Json
from toolkit.models.local import tokens
from toolkit.models.local.runtime import genai, reason
from toolkit.models.local.source import TOKENIZER

ARCHITECTURES = ("llama", "qwen2", "qwen3")  # all that OpenVINO reads from GGUF


def save_for_openvino(gguf: Path, name: str) -> None:
    """The new files go beside the GGUF file. A tokenizer that is there already is the model's own, and stays."""
    saving = {"enable_save_ov_model": True}
    try:
        reader = GGUFReader(gguf)
        config = _config(reader)
        if not (tokenizer := gguf.with_name(TOKENIZER)).exists():
            fields = {key.rpartition(".")[2]: field.contents() for key, field in reader.fields.items() if "ggml" in key}
            tokens.from_gguf(fields).save(str(tokenizer))
        del reader
        genai.ContinuousBatchingPipeline(gguf, genai.SchedulerConfig(), "CPU", saving, saving)
    except ServiceError as error:
        raise ServiceError(f"{name} cannot be run here: {error}") from None
    except (RuntimeError, ValueError, LookupError) as error:
        raise ServiceError(
            f"{name} could not be converted: {reason(error)}. Check that the disk has room and that the file is whole."
        ) from None
    gguf.with_name("config.json").write_text(json.dumps(config))


def _config(reader: GGUFReader) -> Json:
    if (architecture := reader.fields["general.architecture"].contents()) not in ARCHITECTURES:
        raise ServiceError(f"its architecture is {architecture}. {tokens.ELSEWHERE}")
    scaling = reader.fields.get(f"{architecture}.rope.scaling.type")
    if (scaling and scaling.contents() != "none") or any(each.name == "rope_freqs.weight" for each in reader.tensors):
        raise ServiceError(f"it scales its positions, which OpenVINO would pass over. {tokens.ELSEWHERE}")
    return {"max_position_embeddings": int(reader.fields[f"{architecture}.context_length"].contents())}
