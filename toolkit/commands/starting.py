"""`paramlab new`, and the flags that name where tools live."""

import sys
from argparse import Namespace
from shlex import quote
from typing import TYPE_CHECKING, Any

import toolkit
from toolkit.commands.terminal import DONE, say
from toolkit.errors import ParamlabError
from toolkit.words import counted, listing

if TYPE_CHECKING:
    from toolkit import Suite


def new(options: Namespace) -> int:
    from toolkit.starter import create

    suite, folder = create(options.folder, named_source(options), options.example), options.folder
    say(f"Made {folder}, with {counted(len(suite.tools), 'tool')}: {listing(list(suite.tools_by_name), 5)}.")
    if not suite.samples:
        say(f"Next, have a model write samples: paramlab draft {quote(str(folder))}")
    elif all(sample.is_draft for sample in suite.samples):
        say(f"Next, check the labels of {counted(len(suite.samples), 'draft')}: paramlab review {quote(str(folder))}")
    else:
        say(f"Next, run it: paramlab run {quote(str(folder))}")
    say(f"Or open it with: jupyter lab {quote(str(folder / 'start.ipynb'))}")
    return DONE


def named_source(options: Namespace) -> Any:
    if options.mcp is not None:
        return toolkit.McpServer(options.mcp, options.mcp_token_env, timeout=options.mcp_timeout)
    if options.mcp_token_env:
        raise ParamlabError("--mcp-token-env goes with --mcp URL.")
    return options.source


def with_source(suite: "Suite", source: Any) -> "Suite":
    """It says how the source differs from the suite's copy."""
    fresh = suite.with_source(source)
    old, now = ({tool.name: (tool.description, tool.parameters) for tool in each.tools} for each in (suite, fresh))
    kinds = {
        "changed": [name for name in old if name in now and old[name] != now[name]],
        "added": [name for name in now if name not in old],
        "removed": [name for name in old if name not in now],
    }
    if changes := [f"{kind} {listing(names)}" for kind, names in kinds.items() if names]:
        say(f"Since the suite's copy, the source has {'; '.join(changes)}.", sys.stderr)
    return fresh
