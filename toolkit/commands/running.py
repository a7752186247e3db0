"""The commands that call a model, or present what one answered."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from shlex import quote
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import toolkit
from toolkit.commands.starting import named_source, with_source
from toolkit.commands.terminal import DONE, FAILED, INCOMPLETE, say
from toolkit.errors import ParamlabError
from toolkit.files import write_text

if TYPE_CHECKING:
    from toolkit import Model, Run, Suite
    from toolkit.runs.runner import Runner


def run(options: Namespace) -> int:
    """It is `sweep` too, which differs only in its design."""
    from toolkit.experiments.run import carry_out, caution
    from toolkit.experiments.sweep import sweep_design
    from toolkit.models.flags import models_from
    from toolkit.report.result import holds_run
    from toolkit.runs.design import losses
    from toolkit.runs.plan import Plan

    older, suite = _older(options), _suite(options)
    design = sweep_design(suite, options.seed) if options.command == "sweep" else None
    plan = Plan(suite, models_from(options.model_flags), design=design, repeats=options.repeats, strict=options.strict)
    if warning := caution(plan):
        say(warning, sys.stderr)
    if options.dry_run:
        estimate = plan.estimate(use_cache=not options.no_cache, verify=_is_gate(options))
        thinking = _price_of_thinking(plan.models) if estimate.new_calls else []
        say("\n".join([str(estimate), *thinking, *losses(plan.offers)]))
        return DONE
    _prepare_folder(options, older)
    present = partial(_present, options=options, older=older)
    result = carry_out(plan, runner_for(options), verify=_is_gate(options), salvage=present)
    if result.analysis.is_empty and holds_run(options.out):
        say(f"{result.text(redact=options.redact)}\n\nThe earlier run in {options.out} stays as it is.")
    else:
        present(result)
    return _status(result, options, older)


def runner_for(options: Namespace) -> "Runner":
    from toolkit.experiments.progress import progress_bar
    from toolkit.runs.runner import Runner

    return Runner(use_cache=not options.no_cache, max_cost=options.max_cost, watch=progress_bar)


def _price_of_thinking(models: list["Model"]) -> list[str]:
    """Nothing tells beforehand how long a model will think, and that can be most of the cost."""
    return [
        f"If {model.label} thinks, each 1,000 tokens of that add ${1000 * model.price.output:.4f} to a call."
        for model in models
        if model.price and model.price.output
    ]


def improve(options: Namespace) -> int:
    from toolkit.experiments.improve import Improver
    from toolkit.models.flags import models_from

    [model, *others] = models_from(options.model_flags)
    if others:
        raise ParamlabError("improve works on one model. Give --model once.")
    url, key, writer = options.writer_base_url, options.writer_api_key_env, None
    if options.writer and url:  # the model's key goes to no other address
        writer = toolkit.Model(options.writer, base_url=url, api_key_env=key)
    elif options.writer:
        writer = model.beside(options.writer, api_key_env=key or model.key_name)
    improver = Improver(_suite(options), model, writer, options.budget, seed=options.seed, strict=options.strict)
    if options.dry_run:
        say("\n".join([improver.at_most(), *_price_of_thinking([model])]))
        return DONE
    _prepare_folder(options, None)
    result = improver.improve(runner_for(options)).run
    _present(result, options, None)
    return _status(result, options, None)


def report(options: Namespace) -> int:
    with _reading(options.run):
        result = toolkit.Run.load(options.run)
    older = _older(options)
    if options.run.is_dir():
        home = options.run
    elif options.run.name == "run.json":
        home = options.run.parent
    else:  # a folder of the file's own name, so that it replaces no other run's
        home = options.run.with_name(f"{options.run.stem}-report")
    options.out = options.out or (home / "redacted" if options.redact else home)
    _present(result, options, older)
    return _status(result, options, older)


def cache(options: Namespace) -> int:
    from toolkit.runs.cache import cache_file, clear_cache

    if options.action == "clear":
        clear_cache()
    say(f"Cleared {cache_file()}" if options.action == "clear" else str(cache_file()))
    return DONE


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """A fault in a file may quote a sample, so --redact shows only its place."""
    try:
        yield
    except ParamlabError as error:
        place = re.match(r".*?: (line|row) \d+", str(error))
        error.redacted = f"{place[0] if place else path} cannot be read. Run without --redact to see why."
        raise


def _older(options: Namespace) -> "Run | None":
    with _reading(options.against):
        return toolkit.Run.load(options.against) if options.against else None


def _suite(options: Namespace) -> "Suite":
    source = named_source(options)
    with _reading(options.suite):
        whole = toolkit.Suite.load(options.suite, check=source is None)  # its labels may be ahead of its copy
    chosen = whole.select(variants=options.variant, tags=options.tag, tools=options.tool, limit=options.limit)
    with _reading(options.suite):  # a history that no model takes is a fault only in a sample that is to be run
        return (chosen if source is None else with_source(chosen, source)).check()


def _prepare_folder(options: Namespace, older: "Run | None") -> None:
    """So that a folder that cannot be used is found before the calls, not after."""
    from toolkit.report.result import destination

    options.out = destination(options.out or "out", redact=options.redact, older=older)
    nearest = next(folder for folder in (options.out, *options.out.absolute().parents) if folder.exists())
    TemporaryFile(dir=nearest).close()


def _present(result: "Run", options: Namespace, older: "Run | None") -> None:
    from toolkit.scoring.gate import Floor

    floor = None if options.fail_under is None else Floor(options.fail_under, options.variant or ["baseline"])
    page = result.save(options.out, redact=options.redact, against=older, floor=floor)
    say(f"{result.text(older, redact=options.redact, floor=floor)}\n\nReport: {page}")
    if options.command in ("sweep", "improve") and (variant := result.report.new_variant_text()):
        path = page.with_name(f"{result.report.new_variant}.yaml")
        if options.redact:  # wordings may quote samples, so they stay with those and out of the folder that is shared
            path = options.suite / path.name
            write_text(path, variant)
        say(f"To make it the baseline: paramlab adopt {quote(str(options.suite))} {quote(str(path))}")


def _is_gate(options: Namespace) -> bool:
    return options.fail_under is not None or options.against is not None


def _status(result: "Run", options: Namespace, older: "Run | None") -> int:
    failures = []
    if _is_gate(options):
        failures = result.failures(under=options.fail_under, against=older, variants=options.variant or ["baseline"])
    for failure in failures:
        say(f"Gate failed: {failure}", sys.stderr)
    if result.errors:
        return INCOMPLETE
    return FAILED if failures else DONE
