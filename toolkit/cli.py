"""The `paramlab` command's arguments. What each command does is in `commands`, which is slower to import."""

import argparse
import gc
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

_Flags = Callable[[argparse.ArgumentParser], object]  # adds some
_STATUS = "Exit status: 0 done, 1 a gate failed, 2 bad input or set-up, 3 finished with error trials."


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if arguments is None:  # as a process of its own, it holds many objects and makes few cycles
        gc.set_threshold(100_000, 50, 100)
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        from toolkit.commands import perform

        return perform(options)
    except KeyboardInterrupt:
        return 130


def _between(low: float, high: float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not low <= float(text) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low:g} to {high:g}")
        return float(text)

    return number


def _price(text: str) -> tuple[float, float]:
    try:
        reading, writing = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("give two numbers, as in 1.25,10") from None
    return reading, writing


def _or_empty(read: Callable[[str], object]) -> Callable[[str], object]:
    """An empty value is how one model goes without what another has."""

    def number(text: str) -> object:
        return text and read(text)

    return number


class _InOrder(argparse.Action):
    """Keeps several flags in one list, each with its name, since their order says which model each is for."""

    def __call__(self, parser: object, namespace: argparse.Namespace, value: object, flag: str | None = None) -> None:
        setattr(namespace, self.dest, [*getattr(namespace, self.dest), (flag, value)])


def _parser() -> argparse.ArgumentParser:
    about = "Measure how well a model fills each tool parameter, and which description wording does best."
    parser = argparse.ArgumentParser(prog="paramlab", description=about, epilog=_STATUS)
    parser.set_defaults(redact=False, fail_under=None, against=None)  # for the commands that lack these flags
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *groups: _Flags) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, epilog=_STATUS)
        for group in groups:
            group(added)
        return added

    trying = _model_flags, _trial_flags, _source_flags, _output_flags
    command("run", "run a suite's samples under each variant", *trying, _plan_flags, _gate_flags)
    sweep = command("sweep", "find each parameter's best wording, in few calls", *trying, _plan_flags)
    improve = command("improve", "propose wordings, test them, confirm on held-out samples", *trying)
    for each in (sweep, improve):
        each.add_argument("--seed", type=int, default=0, metavar="N")
    improve.set_defaults(variant=[])
    improve.add_argument("--writer", metavar="NAME", help="a model that proposes wordings, beside the rules")
    improve.add_argument("--writer-base-url", metavar="URL", help="its endpoint, if not that of --model")
    improve.add_argument("--writer-api-key-env", metavar="VAR")
    improve.add_argument("--budget", type=int, metavar="N", help="the most calls (default: enough for one round)")
    report = command("report", "rebuild every file from a run.json, offline", _output_flags, _gate_flags)
    report.add_argument("run", type=Path, metavar="RUN.json")
    report.add_argument("--variant", action="append", metavar="NAME", help="the variants that --fail-under judges")
    lint = command("lint", "check tools, or a whole suite")
    lint.add_argument("path", type=Path, metavar="FILE|SUITE")
    lint.add_argument("--target", metavar="PROVIDER", help="openai, azure, anthropic, gemini, bedrock, mcp or ollama")
    lint.add_argument("--format", choices=["text", "json"], default="text")
    lint.add_argument("--fix", action="store_true", help="save the mechanical fixes as a new variant, `linted`")
    convert = command("convert", "print tools in another dialect")
    convert.add_argument("path", type=Path, metavar="FILE")
    convert.add_argument("--to", required=True, metavar="DIALECT", help="such as openai, anthropic, gemini or mcp")
    adopt = command("adopt", "write a variant into the suite, or into the tools' source, after showing the diff")
    adopt.add_argument("suite", type=Path, metavar="SUITE")
    adopt.add_argument("variant", metavar="VARIANT", help="its name, or a file such as out/improved.yaml")
    adopt.add_argument("--into", type=Path, metavar="PATH", help="a tools file, OpenAPI, or a file or folder of source")
    adopt.add_argument("--yes", action="store_true", help="do not ask first")
    new = command("new", "make a starter suite and notebook")
    new.add_argument("folder", type=Path, metavar="FOLDER")
    _source_flags(new).add_argument("--example", metavar="NAME", help="a suite that comes with paramlab: try flights")
    add = command("add", "add samples, or drafts from logs, to a suite")
    add.add_argument("suite", type=Path, metavar="SUITE")
    add.add_argument("files", type=Path, nargs="+", metavar="FILE")
    draft = command("draft", "have a model write samples, for you to review", _model_flags)
    draft.add_argument("--count", type=int, default=100, metavar="N", help="default: 100")
    draft.add_argument("--tool", action="append", default=[], metavar="NAME", help="only for this tool, or parameter")
    draft.add_argument("--seed", type=int, default=0, metavar="N")
    review = command("review", "accept or reject each draft's proposed label")
    review.add_argument("suite", type=Path, metavar="SUITE")
    review.add_argument("--accept-all", action="store_true", help="accept every proposal that the schema allows")
    command("cache", "show where replies are kept, or forget them").add_argument("action", choices=["path", "clear"])
    return parser


def _model_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", type=Path, metavar="SUITE")
    about = "A flag given once is for every model. Given more often, each is for the --model before it."
    group = parser.add_argument_group("models", about)
    own = partial(group.add_argument, action=_InOrder, dest="model_flags", default=[])
    own("--model", metavar="NAME", help="default: PARAMLAB_MODEL, else local")
    own("--base-url", metavar="URL", help="default: OPENAI_BASE_URL, else OpenAI")
    own("--api-key-env", metavar="VAR", help="the environment variable that holds the endpoint's key")
    own("--header-env", metavar="NAME=VAR", help="a header to send, and the environment variable that holds its value")
    own("--api", metavar="API", help="chat, responses or messages (default: the provider's own, else chat)")
    own("--set", metavar="NAME=VALUE", help="a setting to send, such as temperature=0")
    own("--price", type=_or_empty(_price), metavar="IN,OUT", help="US dollars for a million input and output tokens")
    own("--concurrency", type=_or_empty(int), metavar="N", help="the most requests at once (default: adapts)")
    own("--timeout", type=_or_empty(_between(0.01, 86_400)), metavar="SECONDS", help="for one reply (default: 300)")
    add("--max-cost", type=_between(0, 1e9), metavar="USD", help="stop when new calls have cost this much")
    add("--dry-run", action="store_true", help="print the new calls, tokens and price, and send nothing")
    add("--no-cache", action="store_true", help="neither read nor write the cache")


def _source_flags(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    one = parser.add_mutually_exclusive_group()
    files = "take the tools from a file in any dialect, OpenAPI, a log that holds them, or FILE.py[:NAME]"
    one.add_argument("--from", dest="source", metavar="FILE", help=files)
    one.add_argument("--mcp", metavar="COMMAND_OR_URL", help="take the tools from a live MCP server")
    parser.add_argument("--mcp-token-env", metavar="VAR", help="the environment variable that holds its bearer token")
    parser.add_argument("--mcp-timeout", type=_between(0.01, 86_400), default=60, metavar="SECONDS", help="default: 60")
    return one


def _trial_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--strict", action="store_true", help="send the schemas in OpenAI's strict form")
    add("--limit", type=int, metavar="N", help="only the first N samples")
    add("--tag", action="append", default=[], metavar="T", help="only samples with this tag")
    add("--tool", action="append", default=[], metavar="NAME", help="only samples for this tool; every tool is sent")


def _plan_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--variant", action="append", metavar="NAME", help="only this variant, beside the baseline")
    parser.add_argument("--repeats", type=int, default=1, metavar="N")


def _output_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: out, or for `report` beside the run")
    parser.add_argument("--redact", action="store_true", help="show no conversation, value or description; no run.json")


def _gate_flags(parser: argparse.ArgumentParser) -> None:
    under = "fail if any row of the baseline, or of each --variant, is below this share"
    parser.add_argument("--fail-under", type=_between(0, 1), metavar="X", help=under)
    parser.add_argument("--against", type=Path, metavar="OLDER.json", help="fail if any row is worse than in this run")
