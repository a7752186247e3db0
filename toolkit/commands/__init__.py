"""What each command does. Each gives its exit status, and imports only what it needs."""

import sys
import warnings
from argparse import Namespace

from toolkit.commands import adopting, drafts, importing, running, starting, tools
from toolkit.commands.terminal import BAD_INPUT, say
from toolkit.errors import ParamlabError

_COMMANDS = {
    "run": running.run,
    "sweep": running.run,
    "improve": running.improve,
    "report": running.report,
    "cache": running.cache,
    "lint": tools.lint,
    "convert": tools.convert,
    "adopt": adopting.adopt,
    "new": starting.new,
    "add": importing.add,
    "draft": drafts.draft,
    "review": drafts.review,
}


def perform(options: Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(str(message), sys.stderr)  # less our own line of code
            return _COMMANDS[options.command](options)
    except ParamlabError as error:
        say(f"paramlab: {error.redacted if options.redact else error}", sys.stderr)
    except OSError as error:
        say(f"paramlab: {error}", sys.stderr)
    finally:  # a progress bar that nobody read is still in the buffer, and would change the status at exit
        say("", sys.stderr, is_data=True)
    return BAD_INPUT
