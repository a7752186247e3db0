"""A Llama or Granite checkpoint from Hugging Face, rewritten as one GGUF file of a Llama with 8-bit weights."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, in which the checkpoint is stored)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from toolkit.files import Json

EIGHT_BIT = gguf.GGMLQuantizationType.Q8_0


def write_gguf(checkpoint: Path, target: Path, pre_tokenizer: str, progress: type[Any]) -> None:
    config = _read(checkpoint / "config.json")
    writer = gguf.GGUFWriter(target, "llama", use_temp_file=True)  # or the memory is never given back
    _add_architecture(writer, config)
    _add_tokenizer(writer, checkpoint, config, pre_tokenizer)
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


def _add_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, config: Json, pre_tokenizer: str) -> None:
    tokenizer = _read(checkpoint / "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    kinds = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
    template = _read(checkpoint / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (checkpoint / "chat_template.jinja").read_text(encoding="utf-8"))


def _add_tensors(writer: gguf.GGUFWriter, path: Path, config: Json, progress: type[Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    scales = _scales(config)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(path, "numpy") as file:
        keys = file.keys()
    for key in progress(keys, desc="Converting the local model", unit="tensor", leave=False):
        with safe_open(path, "numpy") as file:  # opened afresh, so that what was read does not stay in memory
            stored = file.get_tensor(key)
        for layer, tensor in _as_llama(key.removesuffix(".weight"), stored):
            kind, name = layer.rpartition(".")[2], f"{names[layer]}.weight"
            tensor = _interleaved(tensor, heads[kind]) if kind in heads else tensor
            scale = scales.get(kind, 1)
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor.astype(np.float32) * scale)
            else:  # a slice at a time, since the embedding alone is 400 MB in 32 bits
                slices = np.array_split(tensor, len(tensor) // 4096 + 1)
                blocks = [gguf.quantize(each.astype(np.float32) * scale, EIGHT_BIT) for each in slices]
                writer.add_tensor(name, np.concatenate(blocks), raw_dtype=EIGHT_BIT)


def _as_llama(layer: str, tensor: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Granite has other names for the feed-forward layers, and stacks two of them."""
    block, _, kind = layer.partition(".shared_mlp.")
    if kind == "input_linear":
        yield from zip((f"{block}.mlp.gate_proj", f"{block}.mlp.up_proj"), np.split(tensor, 2), strict=True)
    else:
        yield f"{block}.mlp.down_proj" if kind else layer, tensor


def _scales(config: Json) -> dict[str, float]:
    """Granite is a Llama once four scalars of its config are folded into the weights. A Llama's config has none."""
    if "embedding_multiplier" not in config:
        return {}
    return {
        "embed_tokens": config["embedding_multiplier"],  # which is also the output layer, so the last norm undoes it
        "norm": 1 / (config["embedding_multiplier"] * config["logits_scaling"]),
        "q_proj": config["attention_multiplier"] * (config["hidden_size"] // config["num_attention_heads"]) ** 0.5,
        "o_proj": config["residual_multiplier"],
        "down_proj": config["residual_multiplier"],
    }


def _interleaved(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """GGUF keeps each rotary pair of rows side by side, where the checkpoint has them half a head apart."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
