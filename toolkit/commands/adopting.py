"""`paramlab adopt`."""

from argparse import Namespace
from shlex import join

import toolkit
from toolkit.commands.terminal import DONE, INCOMPLETE, answer_to, say


def adopt(options: Namespace) -> int:
    adoption = toolkit.adoption(toolkit.Suite.load(options.suite), options.variant, options.into)
    say(adoption.diff + "".join(f"Not kept: {sentence}\n" for sentence in adoption.unplaced))
    into_suite = join(["paramlab", "adopt", str(options.suite), options.variant])
    if not adoption.diff:
        say("There is nothing to write.")
    elif not (options.yes or answer_to("Write this? [y/N] ") == "y"):
        say("Nothing was written. Add --yes to write it.")
    else:
        adoption.write()
        if options.into and adoption.saves_suite:
            say("Written, to the suite's copy of the tools too. Restart the server to send the new wordings.")
            if adoption.unplaced:
                say(f"Once you have made the other edits, give them to the suite: {into_suite}")
        elif options.into and options.into.resolve().parent != options.suite.resolve():
            say(f"Written. The suite's copy of the tools is as it was. To make the edits there too: {into_suite}")
    return INCOMPLETE if adoption.unplaced else DONE
