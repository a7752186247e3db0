"""A model's own tokenizer. OpenVINO's splits text wrongly, in silence, for a model that it does not know."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from toolkit.errors import ServiceError
from toolkit.models.local.source import TOKENIZER

ELSEWHERE = "Serve it with Ollama or llama.cpp, and give that address as the base URL."
_CONTROL, _USER_DEFINED = 3, 4  # GGUF's types for the tokens that are matched whole
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS|"
    r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def _words(digits: str) -> list[Any]:
    split = pre_tokenizers.Split(Regex(_WORDS.replace("DIGITS", digits)), "isolated")
    return [split, pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]


# A GGUF file holds a vocabulary, but only names the way that text is split before it is looked up.
_PRE_TOKENIZERS: dict[str, Callable[[], list[Any]]] = {
    "dbrx": lambda: _words(r"\p{N}{1,3}"),
    "qwen2": lambda: _words(r"\p{N}"),
    "smollm": lambda: [pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)],
}


def from_gguf(fields: dict[str, Any]) -> Tokenizer:
    """The tokenizer that a GGUF file was made from, given the file's `tokenizer.ggml` fields."""
    if (kind := fields.get("pre") if fields.get("model") == "gpt2" else fields.get("model")) not in _PRE_TOKENIZERS:
        raise ServiceError(f"its tokenizer ({kind}) is not one that is known to give the right tokens. {ELSEWHERE}")
    vocabulary = {token: number for number, token in enumerate(fields["tokens"])}
    tokenizer = Tokenizer(models.BPE(vocabulary, [tuple(merge.split(" ")) for merge in fields["merges"]]))
    if kind == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Sequence(_PRE_TOKENIZERS[kind]()), decoders.ByteLevel()
    kinds = zip(fields["tokens"], fields["token_type"], strict=True)
    whole = [token for token, token_type in kinds if token_type in (_CONTROL, _USER_DEFINED)]
    tokenizer.add_special_tokens([AddedToken(token, normalized=False) for token in whole])
    return tokenizer


def require_tokenizer(folder: Path, name: str) -> Path:
    if not (file := folder / TOKENIZER).exists():
        raise ServiceError(f"{name} has no {TOKENIZER}, so its tokens cannot be assured. {ELSEWHERE}")
    return file
