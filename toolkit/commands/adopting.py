"""`paramlab adopt`."""

from argparse import Namespace

import toolkit
from toolkit.commands.terminal import DONE, answer_to, say
from toolkit.errors import ParamlabError


def adopt(options: Namespace) -> int:
    from toolkit.files.disk import diff, encode, read_bytes, replacing
    from toolkit.schema import dialects

    suite = toolkit.Suite.load(options.suite)
    if options.into:
        as_read, old = read_bytes(options.into), dialects.read_tools(options.into)
        new, losses = dialects.adopted(old, suite.variant(options.variant))
        say(diff(options.into.name, old.shown(), new.shown()) + "".join(f"Not kept: {loss}\n" for loss in losses))
    else:
        say((suite := suite.adopt(options.variant)).diff())
    if not (options.yes or answer_to("Write this? [y/N] ") == "y"):
        say("Nothing was written. Add --yes to write it.")
    elif options.into:
        if read_bytes(options.into) != as_read:
            raise ParamlabError(f"nothing was saved: {options.into} changed on disk after it was read. Try again.")
        with replacing(options.into) as scratch:
            scratch.write_bytes(encode(new.text, like=as_read))
    else:
        suite.save(lossy=True)  # the diff has named each loss
    return DONE
