"""A GGUF file in OpenVINO's own form, which loads several times faster."""

import json
from pathlib import Path

from toolkit.errors import ServiceError
from toolkit.models.local.quantize import read_context_length
from toolkit.models.local.runtime import genai, reason


def save_for_openvino(gguf: Path, name: str) -> None:
    """The new files go beside the GGUF file."""
    saving = {"enable_save_ov_model": True}
    try:
        config = {"max_position_embeddings": read_context_length(gguf)}
        genai.ContinuousBatchingPipeline(gguf, genai.SchedulerConfig(), "CPU", saving, saving)
    except (RuntimeError, ValueError, LookupError) as error:
        raise ServiceError(
            f"{name} could not be converted: {reason(error)}. Check that the disk has room and that the file is whole."
        ) from None
    gguf.with_name("config.json").write_text(json.dumps(config))
