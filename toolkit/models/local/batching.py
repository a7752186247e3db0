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
from toolkit.models.local.process import Step
from toolkit.models.local.runtime import genai

MAX_RUNNING = 48

Groups = list[list[int]]  # the indexes of requests; each group shares one generation


@dataclass
class Job:
    indexes: list[int]
    prompt: list[int]
    handle: Any
    began: float = field(default_factory=perf_counter)
    tokens: int = 0  # generated so far

    @property
    def share_done(self) -> float:
        """Reading the prompt is about two fifths of the work, and a call is about 45 tokens."""
        return min(0.95, 0.4 + 0.6 * self.tokens / 45) if self.tokens else 0.1


def steps(engine: Engine, requests: Sequence[Request], settings: Json) -> Generator[Step, None, None]:
    """Step the engine until all is answered, yielding the replies that each step finished, by request index."""
    groups = _in_prefix_order(requests, merge=not settings["temperature"])
    dropped = yield from _batched(engine, requests, groups, settings, MAX_RUNNING)
    # OpenVINO drops a request when its memory is full, which may be the doing of the request's neighbours.
    for indexes in (yield from _batched(engine, requests, dropped, settings, 1)):
        yield Step(dict.fromkeys(indexes, Reply(error="The conversation is too long for the local model's memory.")), 0)


def _batched(
    engine: Engine, requests: Sequence[Request], groups: Groups, settings: Json, at_once: int
) -> Generator[Step, None, Groups]:
    waiting = deque(groups)
    running: list[Job] = []
    dropped: Groups = []
    try:
        while waiting or running:
            finished: dict[int, Reply] = {}
            if waiting and len(running) < at_once and _is_time_for_another(engine, running):
                indexes = waiting.popleft()
                try:
                    prompt = _fitting(engine, requests[indexes[0]])
                    running.append(Job(indexes, prompt, engine.start(prompt, settings)))
                except (ValueError, TypeError, TemplateError) as error:
                    refusal = Reply(error=f"The local model cannot take this conversation: {error}.")
                    finished |= dict.fromkeys(indexes, refusal)
            engine.step()
            for job in running:
                job.tokens += job.handle.can_read()
            for job in [job for job in running if job.handle.get_status() != genai.GenerationStatus.RUNNING]:
                running.remove(job)
                if job.handle.get_status() == genai.GenerationStatus.FINISHED:
                    finished |= dict.fromkeys(job.indexes, _reply(engine, job, settings["max_tokens"]))
                else:
                    dropped.append(job.indexes)
            yield Step(finished, sum(job.share_done * len(job.indexes) for job in running))
    finally:
        for job in running:
            job.handle.cancel()
    return dropped


def _is_time_for_another(engine: Engine, running: list[Job]) -> bool:
    """A request waits until those before it have been read, so that it finds their common prefix in the cache."""
    return not running or (engine.has_room() and all(job.handle.can_read() for job in running))


def _in_prefix_order(requests: Sequence[Request], merge: bool) -> Groups:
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
    [output] = job.handle.read_all()
    tokens = output.generated_ids
    if output.finish_reason != genai.GenerationFinishReason.LENGTH:
        reply = parse_reply(engine.decode(tokens))
    elif len(tokens) >= max_tokens:
        reply = Reply(engine.decode(tokens), fault=f"The reply was cut off at max_tokens ({max_tokens}).")
    else:
        reply = Reply(error=f"The conversation and its reply are longer than the limit of {engine.context:,} tokens.")
    return reply._replace(input_tokens=len(job.prompt), output_tokens=len(tokens), seconds=perf_counter() - job.began)
