"""`paramlab add`."""

from argparse import Namespace

import toolkit
from toolkit.commands.terminal import DONE


def add(options: Namespace) -> int:
    suite = toolkit.Suite.load(options.suite)
    for file in options.files:
        suite = suite.add_samples(file)
    suite.save()
    return DONE
