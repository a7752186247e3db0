"""Feeding many requests through one engine, in the order and at the pace that reuse the most work."""

import json
from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from jinja2 import TemplateError

from toolkit.files import Json
from toolkit.models.exchange import Reply, Request
from toolkit.models.local.engine import Engine
from toolkit.models.local.parsing import parse_reply
from toolkit.models.local.runtime import genai

MAX_RUNNING = 32

Finished = dict[int, Reply]


@dataclass
class Job:
    indexes: list[int]
    prompt: list[int]
    handle: Any
    began: float = field(default_factory=perf_counter)


def steps(engine: Engine, requests: Sequence[Request], settings: Json) -> Generator[Finished, None, None]:
    """Step the engine until all is answered, yielding the replies that each step finished by their requests' indexes."""
    waiting = deque(_in_prefix_order(requests, merge=not settings["temperature"]))
    running: list[Job] = []
    try:
        while waiting or running:
            finished: Finished = {}
            # A request starts once the one before has been read, so that their common prefix is in the cache.
            if waiting and len(running) < MAX_RUNNING and all(job.handle.can_read() for job in running):
                indexes = waiting.popleft()
                try:
                    prompt = _fitting(engine, requests[indexes[0]])
                    running.append(Job(indexes, prompt, engine.start(prompt, settings)))
                except (ValueError, TemplateError) as error:
                    refusal = Reply(error=f"The local model cannot take this conversation: {error}.")
                    finished |= dict.fromkeys(indexes, refusal)
            engine.step()
            for job in [job for job in running if job.handle.get_status() != genai.GenerationStatus.RUNNING]:
                running.remove(job)
                finished |= dict.fromkeys(job.indexes, _reply(engine, job, settings["max_tokens"]))
            yield finished
    finally:
        for job in running:
            job.handle.cancel()


def _in_prefix_order(requests: Sequence[Request], merge: bool) -> list[list[int]]:
    """Indexes, sorted so that neighbours start alike. With `merge`, equal requests share one generation."""
    tools = {key: json.dumps(value) for key, value in {id(each.tools): each.tools for each in requests}.items()}
    groups = defaultdict(list)
    for index, request in enumerate(requests):
        groups[tools[id(request.tools)], json.dumps(request.messages), 0 if merge else index].append(index)
    return [groups[key] for key in sorted(groups)]


def _fitting(engine: Engine, request: Request) -> list[int]:
    prompt = engine.encode(request)
    if len(prompt) >= engine.context:
        raise ValueError(f"with the tools it is {len(prompt):,} tokens long, and the limit is {engine.context:,}")
    return prompt


def _reply(engine: Engine, job: Job, max_tokens: int) -> Reply:
    if job.handle.get_status() != genai.GenerationStatus.FINISHED:
        return Reply(error=f"The conversation, {len(job.prompt):,} tokens, is too long for the local model's memory.")
    [output] = job.handle.read_all()
    tokens = output.generated_ids
    if output.finish_reason != genai.GenerationFinishReason.LENGTH:
        reply = parse_reply(engine.decode(tokens))
    elif len(tokens) >= max_tokens:
        reply = Reply(engine.decode(tokens), fault=f"The reply was cut off at max_tokens ({max_tokens}).")
    else:
        reply = Reply(error=f"The conversation and its reply are longer than the limit of {engine.context:,} tokens.")
    return reply._replace(input_tokens=len(job.prompt), output_tokens=len(tokens), seconds=perf_counter() - job.began)
