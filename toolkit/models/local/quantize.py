"""A Llama-style checkpoint from Hugging Face, rewritten as one GGUF file of 8-bit weights."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which the checkpoint is stored)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from toolkit.files import Json

EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0


def read_context_length(path: Path) -> int:
    fields = gguf.GGUFReader(path).fields
    return int(fields[f"{fields['general.architecture'].contents()}.context_length"].contents())


def write_gguf(checkpoint: Path, target: Path, progress: type[Any]) -> None:
    config = _read(checkpoint / "config.json")
    writer = gguf.GGUFWriter(target, "llama")
    _add_architecture(writer, config)
    _add_tokenizer(writer, checkpoint, config)
    _add_tensors(writer, checkpoint / "model.safetensors", config, progress)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _read(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _add_architecture(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: Json) -> None:
    tokenizer = _read(checkpoint / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_unk_token_id(0)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read(checkpoint / "tokenizer_config.json")["chat_template"])


def _add_tensors(writer: gguf.GGUFWriter, path: Path, config: Json, progress: type[Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(path, "numpy") as file:
        keys = file.keys()
    for key in progress(keys, desc="Converting the local model", unit="tensor", leave=False):
        with safe_open(path, "numpy") as file:  # opened afresh, so that what was read does not stay in memory
            tensor = file.get_tensor(key).astype(np.float32)
        layer = key.removesuffix(".weight")
        if count := heads.get(layer.rpartition(".")[2]):
            tensor = _interleaved(tensor, count)
        name = f"{names[layer]}.weight"
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            writer.add_tensor(name, gguf.quantize(tensor, EIGHT_BIT), raw_dtype=EIGHT_BIT)


def _interleaved(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """GGUF keeps each rotary pair of rows side by side, where the checkpoint has them half a head apart."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
