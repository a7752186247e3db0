"""Asking the writer in rounds, and keeping the messages that pass the check."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from hashlib import sha256
from random import Random

from toolkit.drafting.answers import ASK, NO_CALL, PLAIN, Answer, Chooser
from toolkit.drafting.brief import INSTRUCTIONS, Brief
from toolkit.drafting.check import OMITS, READING, Reading
from toolkit.drafting.speech import Speaker, today_in
from toolkit.drafting.values import Values
from toolkit.errors import ParamlabError, ServiceError, located, printable
from toolkit.experiments.progress import progress_bar
from toolkit.files import Json
from toolkit.messages import Call, is_system, text_of
from toolkit.models import Model
from toolkit.models.exchange import Request
from toolkit.models.local.catalog import DEFAULT, WRITER, WRITER_NEEDS, Weights
from toolkit.runs.cache import CHARACTERS_PER_TOKEN, USUAL_OUTPUT_TOKENS
from toolkit.runs.plan import as_model
from toolkit.runs.runner import Runner
from toolkit.schema.tool import Tool, find
from toolkit.suite import Sample, Suite
from toolkit.suite.sample import MODEL_WRITTEN
from toolkit.words import counted, listing, words

USUAL_COUNT = 100  # `improve` confirms on half, and with fewer it seldom reaches a verdict
MOST = 5000
TRIES = 4  # for each answer, so that a hard one is not given up for an easy one
LONGEST_REPLY = 120  # tokens, for a local writer


def draft(
    suite: Suite,
    model: Model | str | None = None,
    *,
    count: int = USUAL_COUNT,
    tools: Sequence[str] = (),
    seed: int = 0,
    cache: bool = True,
    max_cost: float | None = None,
    progress: bool = True,
) -> Suite:
    """The suite with up to `count` more drafts, which `model` writes. Review them, or `accept` them.

    `tools` limits them to these tools. A parameter's path there asks for drafts that give that parameter.
    """
    drafter = Drafter(suite, model, count=count, tools=tools, seed=seed)
    if drafter.caution:  # said even with no progress, since it comes before a large download
        print(drafter.caution)
    drafts = drafter.write(Runner(use_cache=cache, max_cost=max_cost, watch=progress_bar if progress else None))
    if progress:
        print(printable(drafter.summary()))
    return suite.add_samples(drafts)


def writer_for(model: Model) -> tuple[Model, str]:
    """The model that writes, and what to tell the user first if that is another."""
    if model.name != f"local:{DEFAULT}":
        return model, ""
    settings: Json = {"max_tokens": LONGEST_REPLY} | model.settings
    needs = "" if Weights.find(WRITER).is_installed else f" It needs {WRITER_NEEDS}."
    caution = f"The default model is too small to write samples, so {WRITER} writes them.{needs}"
    return Model(f"local:{WRITER}", **settings), caution


class Drafter:
    def __init__(
        self,
        suite: Suite,
        model: Model | str | None,
        *,
        count: int = USUAL_COUNT,
        tools: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        if not 1 <= count <= MOST:
            raise ParamlabError(f"the count must be from 1 to {MOST:,}.")
        self._suite, self._count = suite, count
        self.writer, self.caution = writer_for(as_model(model))
        chosen = [find(suite.check().tools, path) for path in ([tools] if isinstance(tools, str) else tools)]
        self._tools = list({tool.name: tool for tool, _ in chosen}.values()) or list(suite.tools)
        self._wanted = {parameter.path for _, parameter in chosen if parameter.keys}
        self._system = _system_messages(suite)
        # Seeded by the samples too, so that drafting again gives other drafts.
        self._random = Random(f"{seed} {len(suite.samples)}")
        self._said = {_wording(text_of(each)) for sample in suite.samples for each in sample.messages}
        self._said.update(sample.id for sample in suite.samples)  # a draft is known though it was edited since
        self.drafts: list[Sample] = []
        self._dropped: Counter[str] = Counter()
        self._unfilled: list[str] = []
        self._stopped = ""

    def at_most(self) -> str:
        """For a dry run. How many are needed depends on the replies."""
        calls = self._count + sum(len(tool.root.leaves) for tool in self._some_tools())
        size = len(INSTRUCTIONS) / CHARACTERS_PER_TOKEN + 2 * USUAL_OUTPUT_TOKENS
        return f"It needs about {calls:,} to {calls * TRIES:,} calls, of some {round(size, -2):.0f} tokens each."

    def _some_tools(self) -> list[Tool]:
        """Those with the fewest samples, where there are more tools than drafts."""
        calls = Counter(call.tool for each in self._suite.samples for call in each.expect or each.proposed or ())
        return sorted(self._tools, key=lambda tool: calls[tool.name])[: self._count]

    def write(self, runner: Runner) -> list[Sample]:
        """If it is stopped, it gives those that it has."""
        self._runner, system = runner, " ".join(map(text_of, self._system))
        today, tools = today_in(system), self._some_tools()
        values = Values(self._suite, tools, today or date.today(), self._ask)
        chooser = Chooser(self._suite, values.of, self._wanted, self._random)
        self._unfilled = [tool.name for tool in tools if not chooser.can_fill(tool)]
        tools = [tool for tool in tools if tool.name not in self._unfilled]
        answers = [chooser.answer(number, tools) for number in range(self._count if tools else 0)]
        speaker = Speaker(today, values.names, self._random)
        for _ in range(TRIES):
            answers = self._round([Brief(answer, speaker) for answer in answers], system)
        self._stopped = runner.why_stopped
        return self.drafts

    def _round(self, briefs: list[Brief], system: str) -> list[Answer]:
        """Keep what passes, and give the answers that are still to be said."""
        written = self._ask(INSTRUCTIONS, [brief.question for brief in briefs])
        messages = [_unwrapped(text) for text in written]
        readings = [Reading(brief, message, system) for brief, message in zip(briefs, messages, strict=True)]
        questions = [question.text for reading in readings for question in reading.questions]
        replies = dict(zip(questions, self._ask(READING, questions), strict=True))
        left = []
        for brief, message, reading in zip(briefs, messages, readings, strict=True):
            is_confirmed = all(question.is_passed_by(replies[question.text]) for question in reading.questions)
            is_new = self._said.isdisjoint([_wording(message), _id_of(message)])
            if fault := reading.fault or (not is_confirmed and OMITS) or (not is_new and "repeated another"):
                self._dropped[fault] += bool(message) or not self._runner.why_stopped
                left.append(brief.answer)
            else:
                self._said.add(_wording(message))
                self.drafts.append(_sample(brief, message, self._system if self._suite.prompt else []))
        return left

    def _ask(self, instructions: str, questions: Sequence[str]) -> list[str]:
        if not questions or self._runner.stopping.is_set():
            return [""] * len(questions)
        system = {"role": "system", "content": instructions}
        requests = (Request([], [system, {"role": "user", "content": question}]) for question in questions)
        replies = self._runner.ask(self.writer, *requests)
        if all(reply.error for reply in replies) and not (self.drafts or self._runner.why_stopped):
            raise ServiceError(f"{self.writer.label} wrote nothing.", quoting=replies[0].error)
        # A list that is cut off still has values, and a message that is cut off is no message.
        return ["" if reply.fault and instructions == INSTRUCTIONS else reply.text for reply in replies]

    def summary(self) -> str:
        sentences = [f"{self.writer.label} wrote {len(self.drafts):,} of {counted(self._count, 'draft')}."]
        if dropped := [f"{number:,} {fault}" for fault, number in self._dropped.most_common() if number]:
            sentences.append(f"Of the tries that were dropped, {listing(dropped, len(dropped))}.")
        if self._unfilled and not self._stopped:
            advice = "Give their required parameters `examples`, or label a sample for each."
            sentences.append(f"No valid arguments were found for {listing(self._unfilled, 6)}. {advice}")
        return " ".join(filter(None, [*sentences, self._stopped]))


def _system_messages(suite: Suite) -> list[Json]:
    """A draft has no `vars` to fill a prompt file with, so it takes that prompt as the first sample fills it."""
    sample = Sample(messages=[{"role": "user", "content": "Hello"}])
    if suite.prompt:
        sample = next((each for each in suite.samples if not each.skip), sample)
    with located("drafts borrow their system prompt from a first sample, so add one"):
        return list(filter(is_system, suite.conversation(sample)))


def _wording(message: str) -> str:
    """Equal for two messages that differ only in case and punctuation."""
    return " ".join(words(message))


def _id_of(message: str) -> str:
    return f"draft-{sha256(ascii(message).encode()).hexdigest()[:12]}"


def _unwrapped(text: str) -> str:
    text = text.strip().removeprefix("Message:").strip().replace("’", "'").replace("“", '"').replace("”", '"')
    return text[1:-1] if text[:1] == text[-1:] == '"' and '"' not in text[1:-1] else text


def _sample(brief: Brief, message: str, opening: list[Json]) -> Sample:
    answer = brief.answer
    arguments = answer.arguments | ({answer.corrected[0].name: answer.corrected[1]} if answer.corrected else {})
    return Sample(
        id=_id_of(message),
        messages=[*opening, *brief.conversation(message)],
        proposed=() if answer.kind in (ASK, NO_CALL) else (Call(answer.tool.name, arguments),),
        ask=(answer.withheld.path,) if answer.withheld else (),
        tags=() if answer.kind == PLAIN else (answer.kind,),
        source=MODEL_WRITTEN,
    )
