"""What each command does. Each gives its exit status, and imports only what it needs."""

import json
import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import toolkit
from toolkit.errors import ParamlabError, printable
from toolkit.files import parse_yaml, write_text
from toolkit.terminal import say, write

if TYPE_CHECKING:
    from toolkit import Model, Run, Suite
    from toolkit.runs.plan import Plan


def run(options: Namespace) -> int:
    from toolkit.runs.plan import Plan

    older = _stored(options.against) if options.against else None
    suite = _suite(options, options.variant)
    plan = Plan(suite, _models(options), repeats=options.repeats, strict=options.strict, use_cache=not options.no_cache)
    result = _carried_out(plan, options, older)
    return _gated(result, options, older) if result else 0


def sweep(options: Namespace) -> int:
    from toolkit.experiments.sweeping import sweep_plan

    suite, models = _suite(options, options.variant), _models(options)
    plan = sweep_plan(
        suite, models, seed=options.seed, repeats=options.repeats, strict=options.strict, use_cache=not options.no_cache
    )
    result = _carried_out(plan, options, None)
    return 3 if result and result.errors else 0


def improve(options: Namespace) -> int:
    [model, *others] = _models(options)
    if others:
        raise ParamlabError("improve works on one model. Give --model once.")
    suite, writer = _suite(options, []), _writer(options)
    if options.dry_run:
        from toolkit.experiments.improving import at_most

        say(at_most(suite, model, has_writer=bool(writer), budget=options.budget, seed=options.seed))
        return 0
    _prepare_folder(options)
    found = toolkit.improve(
        suite,
        model,
        writer=writer,
        budget=options.budget,
        seed=options.seed,
        strict=options.strict,
        cache=not options.no_cache,
        max_cost=options.max_cost,
    )
    _present(found.run, options, None)
    return 3 if found.run.errors else 0


def report(options: Namespace) -> int:
    result, older = _stored(options.run), _stored(options.against) if options.against else None
    # The files of a run under another name get a folder of that name, so that they replace no other run's.
    home = options.run if options.run.is_dir() else options.run.parent
    home = home if options.run.is_dir() or options.run.name == "run.json" else home / f"{options.run.stem}-report"
    options.out = options.out or (home / "redacted" if options.redact else home)
    _present(result, options, older)
    return _gated(result, options, older)


def lint(options: Namespace) -> int:
    findings = toolkit.lint(options.path, options.target)
    if options.format == "json":
        say(json.dumps([{name: getattr(each, name) for name in each._fields[:4]} for each in findings], indent=2))
    else:
        for each in sorted(findings, key=lambda each: ["info", "warning", "error"].index(each.severity)):
            say(f"{each.severity:7} {each.path}: {each.message} [{each.rule}]")
        counts = Counter(each.severity for each in findings)
        say(", ".join(f"{count} {severity}{'s' * (count > 1)}" for severity, count in counts.items()) or "No findings.")
    if options.fix:
        from toolkit.schema.lint import fixes

        suite = toolkit.Suite.load(options.path, check=False)
        if edits := fixes(findings):
            suite.with_variant("linted", edits).save()
        outcome = f"{len(edits)} fixes are in the variant `linted`." if edits else "There is nothing to fix."
        say(outcome, sys.stderr)
    return int(any(each.severity == "error" for each in findings))


def convert(options: Namespace) -> int:
    from toolkit.schema import dialects

    source = (
        toolkit.Suite.load(options.path, check=False) if options.path.is_dir() else dialects.read_tools(options.path)
    )
    text, losses = dialects.convert(source.tools, options.to)
    write(printable(text) if sys.stdout.isatty() else text, sys.stdout)
    for loss in losses:
        say(loss, sys.stderr)
    return 0


def adopt(options: Namespace) -> int:
    from toolkit.schema import dialects

    suite = toolkit.Suite.load(options.suite)
    if options.into:
        old = dialects.read_tools(options.into)
        edited = suite.variant(options.variant).apply(old.tools)
        new, losses = dialects.with_tools(old, edited, [tool.name for tool in old.tools])
        say("\n".join([dialects.diff(old, new), *(f"Not kept: {loss}" for loss in losses)]))
    else:
        say((suite := suite.adopt(options.variant)).diff())
    if not (options.yes or (sys.stdin.isatty() and input("Write this? [y/N] ").lower().startswith("y"))):
        say("Nothing was written. Add --yes to write it.")
    elif options.into:
        write_text(options.into, new.text)
    else:
        suite.save(lossy=True)  # the diff has named each loss
    return 0


def new(options: Namespace) -> int:
    from toolkit.starter import create

    create(options.folder, options.source, options.example)
    say(f"Made {options.folder}. Open it with: jupyter lab {options.folder / 'start.ipynb'}")
    return 0


def cache(options: Namespace) -> int:
    from toolkit.runs.cache import cache_file, clear_cache

    if options.action == "clear":
        clear_cache()
    say(f"{'Cleared ' if options.action == 'clear' else ''}{cache_file()}")
    return 0


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """A fault in a file may quote a sample, so --redact shows only its place."""
    try:
        yield
    except ParamlabError as error:
        place = re.match(r".*?: (line|row) \d+", str(error))
        error.redacted = f"{place[0] if place else path} cannot be read. Run without --redact to see why."
        raise


def _stored(path: Path) -> "Run":
    with _reading(path):
        return toolkit.Run.load(path)


def _suite(options: Namespace, variants: list[str] | None) -> "Suite":
    with _reading(options.suite):
        suite = toolkit.Suite.load(options.suite)
    return suite.select(variants=variants, tags=options.tag, tools=options.tool, limit=options.limit)


def _models(options: Namespace) -> list["Model"]:
    if any("=" not in setting for setting in options.set):
        raise ParamlabError("--set takes NAME=VALUE, as in temperature=0.")
    settings = {name: parse_yaml(value) for name, _, value in (setting.partition("=") for setting in options.set)}
    settings |= {name: getattr(options, name) for name in ("base_url", "api_key_env", "api", "concurrency", "timeout")}
    models = [toolkit.Model(name, **settings) for name in options.model or [None]]
    if options.base_url and all(model.is_local for model in models):
        raise ParamlabError(
            "`local` runs on this computer, so it takes no --base-url. Name a model that is served there."
        )
    return models


def _writer(options: Namespace) -> "Model | None":
    name, url, key = options.writer, options.writer_base_url, options.writer_api_key_env
    if not name:
        return None
    if url:
        return toolkit.Model(name, base_url=url, api_key_env=key)
    return toolkit.Model(name, base_url=options.base_url, api_key_env=key or options.api_key_env)


def _prepare_folder(options: Namespace, older: "Run | None" = None) -> None:
    """So that a folder that cannot be used is found before the calls, not after."""
    from toolkit.report.run import destination

    options.out = destination(options.out or "out", redact=options.redact, older=older)
    TemporaryFile(dir=next(each for each in (options.out, *options.out.absolute().parents) if each.exists())).close()


def _carried_out(plan: "Plan", options: Namespace, older: "Run | None") -> "Run | None":
    from toolkit.experiments.running import cautions, finished, with_progress
    from toolkit.report.run import holds_run

    is_gate = older is not None or getattr(options, "fail_under", None) is not None
    if options.dry_run:
        say("\n".join([str(plan.estimate(verify=is_gate)), *cautions(plan), *plan.offers.losses]))
        return None
    _prepare_folder(options, older)
    runner = finished(plan, options.max_cost, with_progress, verify=is_gate)
    result = toolkit.Run(runner.record())
    if not result.is_empty or not (runner.error or holds_run(options.out)):
        _present(result, options, older)
    elif not runner.error:
        say(f"{result.text(redact=options.redact)}\n\nThe earlier run in {options.out} stays as it is.")
    if runner.error:
        raise runner.error
    return result


def _present(result: "Run", options: Namespace, older: "Run | None") -> None:
    from toolkit.report.export import found_variant

    report = result.save(options.out, redact=options.redact, against=older)
    say(f"{result.text(older, redact=options.redact)}\n\nReport: {report}")
    file, text = found_variant(result.analysis)
    if text and "suite" in options:
        path = report.with_name(file)
        if options.redact:  # wordings may quote samples, so they stay with those and out of the folder that is shared
            write_text(path := options.suite / file, text)
        say(f"To use the variant `{path.stem}`, add {path} to the suite's variants.yaml.")


def _gated(result: "Run", options: Namespace, older: "Run | None") -> int:
    failures = []
    if options.fail_under is not None or older:
        failures = result.failures(under=options.fail_under, against=older, variants=options.variant or ["baseline"])
    for failure in failures:
        say(f"Gate failed: {failure}", sys.stderr)
    return 3 if result.errors else int(bool(failures))
