"""`paramlab add`."""

import sys
from argparse import Namespace
from shlex import quote

import toolkit
from toolkit.commands.terminal import BAD_INPUT, DONE, say
from toolkit.files import read_bytes
from toolkit.words import counted


def add(options: Namespace) -> int:
    from toolkit.suite.importing import imported_together, unread_notice

    suite = toolkit.Suite.load(options.suite, check=False)
    found = imported_together(suite, {str(file): read_bytes(file) for file in options.files})
    if found.samples:
        suite.add_samples(found.samples).save()
    known = f" It already had {found.known:,}." if found.known else ""
    say(f"Added {counted(len(found.samples), 'sample')} to {options.suite}.{known}")
    if drafts := sum(sample.is_draft for sample in found.samples):
        say(f"To label {counted(drafts, 'draft')} among them: paramlab review {quote(str(options.suite))}")
    if found.unread:
        say(unread_notice(found.unread, most=50), sys.stderr)
    return BAD_INPUT if found.unread and not (found.samples or found.known) else DONE
