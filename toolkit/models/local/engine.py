"""A model loaded into OpenVINO."""

import json
from itertools import count
from random import getrandbits
from typing import Any

import numpy as np
from jinja2 import TemplateError
from tokenizers import Tokenizer

from toolkit.errors import ServiceError
from toolkit.files import Json
from toolkit.models.exchange import Request
from toolkit.models.local.catalog import CATALOG
from toolkit.models.local.prompt import Prompter
from toolkit.models.local.runtime import genai, openvino, reason
from toolkit.models.local.source import Source
from toolkit.models.local.tokens import require_tokenizer

BLOCK_TOKENS, SPARE_BLOCKS = 32, 32  # OpenVINO keeps the tokens that it is working on in blocks
CACHE_GB = 1  # for those of a model that is not in the catalog, whose whole context might take all memory
STEP_TOKENS = 128  # bounds the time of one step, for which another caller has to wait


class Engine:
    def __init__(self, source: Source) -> None:
        self._tokenizer = Tokenizer.from_file(str(require_tokenizer(source.folder, source.name)))
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        about = genai.Tokenizer(source.folder)  # the pipeline demands one, and it knows the template and the end token
        if "tools" not in (template := source.template or about.get_original_chat_template()):
            raise ServiceError(f"{source.name} cannot call tools: its chat template has none. Choose another model.")
        added = (token.content for token in self._tokenizer.get_added_tokens_decoder().values())
        self._prompter = Prompter(template, added, bos_token=about.get_bos_token(), eos_token=about.get_eos_token())
        self.context: int = json.loads((source.folder / "config.json").read_bytes())["max_position_embeddings"]
        scheduler = genai.SchedulerConfig()
        scheduler.enable_prefix_caching = True
        if source.name in CATALOG:  # its whole context, and no more
            scheduler.num_kv_blocks = self.context // BLOCK_TOKENS + SPARE_BLOCKS
        else:
            scheduler.cache_size = CACHE_GB
        scheduler.max_num_batched_tokens = STEP_TOKENS
        self._pipeline = genai.ContinuousBatchingPipeline(source.folder, about, scheduler, "CPU")
        self._ends = {about.get_eos_token_id(), *self._pipeline.get_config().stop_token_ids}
        self._ids = count()

    def encode(self, request: Request) -> list[int]:
        encoded = (self._tokenizer.encode(piece, add_special_tokens=False) for piece in self._prompter.pieces(request))
        return [token for piece in encoded for token in piece.ids]

    def decode(self, tokens: list[int]) -> str:
        # Some models mark their calls with special tokens, so only the end of the turn is dropped.
        return str(self._tokenizer.decode([t for t in tokens if t not in self._ends], skip_special_tokens=False))

    def start(self, prompt: list[int], settings: Json) -> Any:
        """Begin a generation, and return OpenVINO's handle to it."""
        config = genai.GenerationConfig(
            max_new_tokens=min(settings["max_tokens"], self.context - len(prompt)), stop_token_ids=self._ends
        )
        if settings["temperature"]:
            seed = getrandbits(32) if settings["seed"] is None else settings["seed"]
            config.do_sample, config.rng_seed = True, seed
            config.temperature, config.top_p = settings["temperature"], settings["top_p"]
        return self._pipeline.add_request(next(self._ids), openvino.Tensor(np.array([prompt], np.int64)), config)

    def has_room(self) -> bool:
        """Whether another generation can begin and leave those under way some memory to grow into."""
        return bool(self._pipeline.get_metrics().cache_usage < 75)

    def step(self) -> None:
        """Advance every generation, whichever run began it."""
        if self._pipeline.has_non_finished_requests():
            self._pipeline.step()


def load(source: Source) -> Engine:
    try:
        return Engine(source)
    except (RuntimeError, OSError, ValueError, KeyError, TemplateError) as error:
        fix = "" if source.folder == source.path else " Delete that folder to have it made again."
        raise ServiceError(f"the model in {source.folder} could not be loaded: {reason(error)}.{fix}") from None
