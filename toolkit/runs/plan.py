"""The trials of a run: the request of each, what they will cost, and the record that their replies make."""

from collections.abc import Sequence
from functools import cache
from itertools import product, starmap
from typing import NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.models import Model
from toolkit.models.exchange import Reply, Request
from toolkit.runs.cache import USUAL_OUTPUT_TOKENS, Job, jobs_of
from toolkit.runs.design import Design
from toolkit.runs.record import Record, Trial
from toolkit.runs.replies import MOST_STEPS, Lookups
from toolkit.runs.runner import Round, Runner
from toolkit.schema.variant import SYSTEM
from toolkit.suite import Suite

Models = Model | str | Sequence[Model | str] | None


def as_model(model: Model | str | None) -> Model:
    return model if isinstance(model, Model) else Model(model)


def as_models(models: Models) -> list[Model]:
    several = [models] if isinstance(models, Model | str | None) else models
    return [as_model(model) for model in several] or [Model()]


class Estimate(NamedTuple):
    trials: int
    new_calls: int
    tokens: int
    cost: float | None  # in US dollars, where every model's price is known
    more_calls: int = 0  # the most that lookups can add

    def __str__(self) -> str:
        price = "at a price that is not known"
        if self.cost is not None:
            price = f"about ${self.cost:,.4f} without thinking" if self.cost else "free"
        known = f"{self.trials:,} trials need {self.new_calls:,} new calls: about {self.tokens:,} tokens, {price}."
        return f"{known} Lookups may add up to {self.more_calls:,} calls." if self.more_calls else known


class _Planned(NamedTuple):
    model: Model
    pair: tuple[str, str]  # the names of a variant and a sample
    repeat: int


class _Step(NamedTuple):
    job: Job
    reply: Reply


def _refuse_unsent_system(suite: Suite) -> None:
    """Such a variant could win by its other edits, and have a prompt shipped that no score rests on."""
    labelled = {sample.id for sample in suite.samples if sample.is_scored}
    counted = labelled or {sample.id for sample in suite.samples if not sample.skip}
    for name, variant in suite.variants.items():
        if variant.system is not None and counted <= suite.own_system:
            where = "from the prompt file" if suite.prompt else "of its own"
            raise ParamlabError(
                f"variant {name!r}: its {SYSTEM} would not be tested, since every {'labelled ' if labelled else ''}"
                f"sample to run has a system message {where}, and keeps it. Move that to `system` in suite.yaml, "
                "or run without this variant."
            )


class Plan:
    def __init__(
        self, suite: Suite, models: Models, *, design: Design | None = None, repeats: int = 1, strict: bool = False
    ) -> None:
        self.models = as_models(models)
        self.suite, self.design, self.repeats, self.strict = suite.check(), design or Design(), repeats, strict
        if all(sample.skip for sample in suite.samples):
            raise ParamlabError(f"{suite.name} has no samples to run. Add some, or loosen the filters.")
        if repeats < 1:
            raise ParamlabError("repeats must be 1 or more.")
        if len({model.label for model in self.models}) < len(self.models):
            raise ParamlabError("two models have the same name. Give each a `label`.")
        _refuse_unsent_system(suite)
        self.offers, self._pairs = self.design.offers(suite, strict), self.design.pairs(suite)
        self._trials = list(starmap(_Planned, product(self.models, self._pairs, range(repeats))))
        requests = self._requests()
        # The first job of each trial.
        self.jobs = list(jobs_of([(model, requests[pair], repeat) for model, pair, repeat in self._trials]))
        self._sequels: dict[tuple[int, bytes], tuple[Reply, Job | None]] = {}  # by a trial's place and a job's key
        self._lookups = self._possible_lookups()

    def _requests(self) -> dict[tuple[str, str], Request]:
        samples = {sample.id: sample for sample in self.suite.samples}

        @cache  # a Latitude prompt is slow to fill in
        def conversation(sample: str, system: str | None) -> list[Json]:
            return self.suite.conversation(samples[sample], system)

        @cache  # requests that share a list of tools have it hashed once
        def tools(variant: str, offered: frozenset[str]) -> list[Json]:
            pairs = zip(self.suite.tools, self.offers[variant].wire, strict=True)
            return [sent for tool, sent in pairs if not offered or tool.name in offered]

        requests = {}
        for variant, sample in self._pairs:
            offer = self.offers[variant]
            messages = offer.translate_history(conversation(sample, offer.variant.system))
            requests[variant, sample] = Request(tools(variant, frozenset(samples[sample].offer)), messages)
        return requests

    def _possible_lookups(self) -> dict[int, Lookups]:
        """By the place of each trial that can make any."""
        samples = {sample.id: sample for sample in self.suite.samples if self.suite.lookups(sample)}
        by_pair = {
            (variant, sample): Lookups(self.suite, samples[sample], self.offers[variant])
            for variant, sample in self._pairs
            if sample in samples
        }
        return {place: by_pair[pair] for place, (_, pair, _) in enumerate(self._trials) if pair in by_pair}

    def _steps(self, sent: Round) -> dict[int, list[_Step]]:
        """The steps of each of those trials, as far as the replies so far lead."""
        steps = {place: [_Step(self.jobs[place], sent.reply(self.jobs[place]))] for place in self._lookups}
        going = list(steps)
        for _ in range(MOST_STEPS - 1):
            jobs = self._next_jobs({place: steps[place][-1] for place in going})
            for place, job in jobs.items():
                steps[place].append(_Step(job, sent.reply(job)))
            going = list(jobs)
        return steps

    def _next_jobs(self, latest: dict[int, _Step]) -> dict[int, Job]:
        """For the trials whose latest reply is all lookups. Each reply is read once, however many passes follow."""
        jobs: dict[int, Job | None] = {}
        wanted = {}
        for place, (job, reply) in latest.items():
            read, sequel = self._sequels.get((place, job.key), (None, None))
            if read is reply:
                jobs[place] = sequel
            elif self._lookups[place].are_all_of(reply):
                tools, messages = job.request
                added = self._lookups[place].messages([reply], start=len(messages))
                wanted[place] = (job.model, Request(tools, [*messages, *added]), self._trials[place].repeat)
            else:
                jobs[place] = None
        jobs.update(zip(wanted, jobs_of(list(wanted.values())), strict=True))
        self._sequels.update({(place, job.key): (reply, jobs[place]) for place, (job, reply) in latest.items()})
        return {place: sequel for place in latest if (sequel := jobs[place])}

    def sequels(self, sent: Round) -> list[Job]:
        """The jobs that send back the results of lookups."""
        return [step.job for steps in self._steps(sent).values() for step in steps[1:]]

    def estimate(self, *, use_cache: bool = True, verify: bool = False) -> Estimate:
        unsent = Round(Runner(use_cache=use_cache), self.jobs, verify, self.sequels)
        new = unsent.due()
        costs, tokens = [job.cost() for job in new], sum(job.input_tokens + USUAL_OUTPUT_TOKENS for job in new)
        more = sum(MOST_STEPS - len(steps) for steps in self._steps(unsent).values() if steps[-1].reply.error)
        return Estimate(len(self.jobs), len(new), tokens, None if None in costs else sum(filter(None, costs)), more)

    def record(self, sent: Round) -> Record:
        """The run as it stands after, or during, the round of its jobs. A trial with no reply yet is an error."""
        trials, cached, longer = [], 0, self._steps(sent)
        for place, (model, (variant, sample), repeat) in enumerate(self._trials):
            steps = longer.get(place) or [_Step(self.jobs[place], sent.reply(self.jobs[place]))]
            *earlier, last = (step.reply for step in steps)
            trials.append(Trial(model.label, variant, sample, repeat, last, tuple(earlier)))
            cached += sum(job.key in sent.cached and not reply.error for job, reply in steps)
        models = [model.written() for model in self.models]
        course = sent.started, sent.seconds, sent.new_calls, sent.stopped, cached
        return Record(self.suite, models, trials, self.strict, self.repeats, self.design, *course)
