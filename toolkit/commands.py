"""What each command does. Each gives its exit status, and imports only what it needs."""

import json
import os
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, TextIO

import toolkit
from toolkit.errors import ParamlabError, printable
from toolkit.files import Json, write_text
from toolkit.words import counted

if TYPE_CHECKING:
    from toolkit import Model, Run, Suite

DONE, FAILED, BAD_INPUT, INCOMPLETE = range(4)  # exit statuses


def perform(options: Namespace) -> int:
    try:
        return _COMMANDS[options.command](options)
    except ParamlabError as error:
        _say(f"paramlab: {error.redacted if options.redact else error}", sys.stderr)
    except OSError as error:
        _say(f"paramlab: {error}", sys.stderr)
    finally:  # a progress bar that nobody read is still in the buffer, and would change the status at exit
        _say("", sys.stderr, is_data=True)
    return BAD_INPUT


def _say(text: str, stream: TextIO | None = None, *, is_data: bool = False) -> None:
    """A reader that has gone, as `head` does, changes nothing else: the files are written and the status stands."""
    stream = stream or sys.stdout
    try:
        print(text if is_data else f"{printable(text)}\n", end="", file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def run(options: Namespace) -> int:
    """It is `sweep` too, which differs only in its design."""
    from toolkit.experiments.run import carry_out, caution, progress_bar
    from toolkit.experiments.sweep import sweep_design
    from toolkit.models.flags import models_from
    from toolkit.report.result import holds_run
    from toolkit.runs.design import losses
    from toolkit.runs.plan import Plan
    from toolkit.runs.runner import Runner

    older, suite = _older(options), _suite(options)
    design = sweep_design(suite, options.seed) if options.command == "sweep" else None
    plan = Plan(suite, models_from(options.model_flags), design=design, repeats=options.repeats, strict=options.strict)
    if warning := caution(plan):
        _say(warning, sys.stderr)
    if options.dry_run:
        estimate = plan.estimate(use_cache=not options.no_cache, verify=_is_gate(options))
        thinking = _price_of_thinking(plan.models) if estimate.new_calls else []
        _say("\n".join([str(estimate), *thinking, *losses(plan.offers)]))
        return DONE
    _prepare_folder(options, older)
    present = partial(_present, options=options, older=older)
    runner = Runner(use_cache=not options.no_cache, max_cost=options.max_cost, watch=progress_bar)
    result = carry_out(plan, runner, verify=_is_gate(options), salvage=present)
    if result.analysis.is_empty and holds_run(options.out):
        _say(f"{result.text(redact=options.redact)}\n\nThe earlier run in {options.out} stays as it is.")
    else:
        present(result)
    return _status(result, options, older)


def _price_of_thinking(models: list["Model"]) -> list[str]:
    """Nothing tells beforehand how long a model will think, and that can be most of the cost."""
    return [
        f"If {model.label} thinks, each 1,000 tokens of that add ${1000 * model.price.output:.4f} to a call."
        for model in models
        if model.price and model.price.output
    ]


def improve(options: Namespace) -> int:
    from toolkit.experiments.improve import Improver
    from toolkit.experiments.run import progress_bar
    from toolkit.models.flags import models_from
    from toolkit.runs.runner import Runner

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
        _say("\n".join([improver.at_most(), *_price_of_thinking([model])]))
        return DONE
    _prepare_folder(options, None)
    result = improver.improve(Runner(use_cache=not options.no_cache, max_cost=options.max_cost, watch=progress_bar)).run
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


def lint(options: Namespace) -> int:
    from toolkit.schema.lint import fixes

    findings = toolkit.lint(options.path, options.target)
    if options.format == "json":
        fields = "rule", "severity", "path", "message"
        _say(json.dumps([{name: getattr(each, name) for name in fields} for each in findings], indent=2))
    else:
        for each in sorted(findings, key=lambda each: ["info", "warning", "error"].index(each.severity)):
            _say(f"{each.severity:7} {each.path}: {each.message} [{each.rule}]")
        counts = Counter(each.severity for each in findings)
        _say(", ".join(counted(number, severity) for severity, number in counts.items()) or "No findings.")
    if options.fix:
        _say(_save_fixes(toolkit.Suite.load(options.path, check=False), fixes(findings)), sys.stderr)
    return FAILED if any(each.severity == "error" for each in findings) else DONE


def _save_fixes(suite: "Suite", edits: dict[str, Json]) -> str:
    """Add them as a variant that replaces none, and say what was done."""
    if not edits:
        return "There is nothing to fix."
    name = suite.free_name("linted", edits)
    if name in suite.variants:
        return f"The fixes are in the variant `{name}` already."
    suite.with_variant(name, edits).save()
    taken = "" if name == "linted" else ", since `linted` holds other edits"
    return f"Saved {counted(len(edits), 'fix', 'fixes')} as the variant `{name}`{taken}."


def convert(options: Namespace) -> int:
    from toolkit.schema import dialects

    path = options.path
    source = toolkit.Suite.load(path, check=False) if path.is_dir() else dialects.read_tools(path)
    text, losses = dialects.convert(source.tools, options.to)
    _say(printable(text) if sys.stdout.isatty() else text, is_data=True)
    for loss in losses:
        _say(loss, sys.stderr)
    return DONE


def adopt(options: Namespace) -> int:
    from toolkit.files.disk import diff, encode, read_bytes, replacing
    from toolkit.schema import dialects

    suite = toolkit.Suite.load(options.suite)
    if options.into:
        as_read, old = read_bytes(options.into), dialects.read_tools(options.into)
        new, losses = dialects.adopted(old, suite.variant(options.variant))
        _say(diff(options.into.name, old.shown(), new.shown()) + "".join(f"Not kept: {loss}\n" for loss in losses))
    else:
        _say((suite := suite.adopt(options.variant)).diff())
    try:
        is_agreed = options.yes or (sys.stdin.isatty() and input("Write this? [y/N] ").lower().startswith("y"))
    except EOFError:  # Ctrl-D
        is_agreed = False
    if not is_agreed:
        _say("Nothing was written. Add --yes to write it.")
    elif options.into:
        if read_bytes(options.into) != as_read:
            raise ParamlabError(f"nothing was saved: {options.into} changed on disk after it was read. Try again.")
        with replacing(options.into) as scratch:
            scratch.write_bytes(encode(new.text, like=as_read))
    else:
        suite.save(lossy=True)  # the diff has named each loss
    return DONE


def new(options: Namespace) -> int:
    from toolkit.starter import create

    create(options.folder, options.source, options.example)
    _say(f"Made {options.folder}. Open it with: jupyter lab {options.folder / 'start.ipynb'}")
    return DONE


def cache(options: Namespace) -> int:
    from toolkit.runs.cache import cache_file, clear_cache

    if options.action == "clear":
        clear_cache()
    _say(f"Cleared {cache_file()}" if options.action == "clear" else str(cache_file()))
    return DONE


_COMMANDS = {each.__name__: each for each in (run, improve, report, lint, convert, adopt, new, cache)} | {"sweep": run}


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
    with _reading(options.suite):
        whole = toolkit.Suite.load(options.suite)
    chosen = whole.select(variants=options.variant, tags=options.tag, tools=options.tool, limit=options.limit)
    with _reading(options.suite):  # a history that no model takes is a fault only in a sample that is to be run
        return chosen.check()


def _prepare_folder(options: Namespace, older: "Run | None") -> None:
    """So that a folder that cannot be used is found before the calls, not after."""
    from toolkit.report.result import destination

    options.out = destination(options.out or "out", redact=options.redact, older=older)
    nearest = next(folder for folder in (options.out, *options.out.absolute().parents) if folder.exists())
    TemporaryFile(dir=nearest).close()


def _present(result: "Run", options: Namespace, older: "Run | None") -> None:
    page = result.save(options.out, redact=options.redact, against=older)
    _say(f"{result.text(older, redact=options.redact)}\n\nReport: {page}")
    if options.command in ("sweep", "improve") and (variant := result.report.new_variant_text()):
        path = page.with_name(f"{result.report.new_variant}.yaml")
        if options.redact:  # wordings may quote samples, so they stay with those and out of the folder that is shared
            path = options.suite / path.name
            write_text(path, variant)
        _say(f"To use the variant `{result.report.new_name}`, add {path} to the suite's variants.yaml.")


def _is_gate(options: Namespace) -> bool:
    return options.fail_under is not None or options.against is not None


def _status(result: "Run", options: Namespace, older: "Run | None") -> int:
    failures = []
    if _is_gate(options):
        failures = result.failures(under=options.fail_under, against=older, variants=options.variant or ["baseline"])
    for failure in failures:
        _say(f"Gate failed: {failure}", sys.stderr)
    if result.errors:
        return INCOMPLETE
    return FAILED if failures else DONE
