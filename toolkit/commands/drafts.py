"""`paramlab draft` and `paramlab review`."""

import sys
from argparse import Namespace
from shlex import quote
from typing import TYPE_CHECKING

import toolkit
from toolkit.commands.running import runner_for
from toolkit.commands.terminal import DONE, INCOMPLETE, answer_to, say
from toolkit.errors import ParamlabError
from toolkit.files import to_json
from toolkit.words import counted

if TYPE_CHECKING:
    from toolkit import Sample, Suite


def draft(options: Namespace) -> int:
    from toolkit.drafting import Drafter
    from toolkit.models.flags import models_from

    [model, *others] = models_from(options.model_flags)
    if others:
        raise ParamlabError("one model writes the drafts. Give --model once.")
    suite = toolkit.Suite.load(options.suite)
    drafter = Drafter(suite, model, count=options.count, tools=options.tool, seed=options.seed)
    if drafter.caution:
        say(drafter.caution, sys.stderr)
    if options.dry_run:
        say(drafter.at_most())
        return DONE
    drafts = drafter.write(runner_for(options))
    say(drafter.summary())
    if not drafts:
        return INCOMPLETE
    toolkit.Suite.load(options.suite).add_samples(drafts).save()  # loaded again, since writing can take minutes
    say(f"They count once you accept them, in the Workbench or with: paramlab review {quote(str(options.suite))}")
    return DONE


def review(options: Namespace) -> int:
    before = toolkit.Suite.load(options.suite)
    if not (options.accept_all or sys.stdin.isatty()):
        raise ParamlabError("reviewing needs a terminal. To accept every proposal unread, add --accept-all.")
    after = before.accept() if options.accept_all else _reviewed(before)
    after.save()
    accepted = sum(each.is_scored for each in after.samples) - sum(each.is_scored for each in before.samples)
    left = sum(each.awaits_review for each in after.samples)
    say(f"Accepted {counted(accepted, 'draft')}. Still to review: {left:,}.")
    return DONE


def _reviewed(suite: "Suite") -> "Suite":
    """What is rejected stays in the file, marked `skip`. Ctrl-C keeps the answers so far."""
    drafts = [each for each in suite.samples if each.awaits_review and each.proposed is not None]
    for number, draft in enumerate(drafts, 1):
        say(f"\n{number} of {len(drafts)}: {draft.id}\n{suite.transcript(draft)}\n-> {_proposal(draft)}")
        try:
            answer = _choice()
            if answer == "y":
                suite = suite.accept(draft.id)
            elif answer == "n":
                suite = suite.with_samples(draft.rejected() if each is draft else each for each in suite.samples)
            elif answer == "q":
                break
        except ParamlabError as error:
            say(f"It stays a draft: {error}")
    return suite


def _choice() -> str:
    try:
        return answer_to("Is that the right answer? [y]es, [n]o, [q]uit, or Enter to leave it: ")
    except KeyboardInterrupt:
        return "q"


def _proposal(draft: "Sample") -> str:
    if draft.ask:
        return f"ask for {', '.join(draft.ask)}"
    return ", ".join(f"{call.tool} {to_json(call.arguments)}" for call in draft.proposed or ()) or "no call"
