"""Reading a reply: the calls that it makes, and whether they are only lookups on the way to an answer."""

from collections.abc import Sequence

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.files.parse import parse_sent
from toolkit.messages import Call, answered, has_call_markup, writes_out_call
from toolkit.models.exchange import Reply
from toolkit.schema.offer import Offer
from toolkit.suite import Sample, Suite

MOST_STEPS = 4  # replies in one trial, counting the one that is scored


class Malformed(Exception):
    """A reply that is neither calls nor words. The message says why."""


def usable_calls(reply: Reply, offer: Offer) -> list[Call]:
    """Each call as it was sent, its arguments parsed. Raises Malformed if the reply cannot be used."""
    if reply.fault:
        raise Malformed(reply.fault)
    if not reply.calls and not reply.text.strip():
        raise Malformed("The reply is empty.")
    if reply.text and (has_call_markup(reply.text) or (not reply.calls and writes_out_call(reply.text, offer.sent))):
        raise Malformed("A call was left in the text.")
    return [Call(call.tool, _arguments(call, offer)) for call in reply.calls]


def _arguments(call: Call, offer: Offer) -> Json:
    if not call.tool:
        raise Malformed("A call names no tool.")
    is_blank = call.arguments is None or (isinstance(call.arguments, str) and not call.arguments.strip())
    tool = offer.sent.get(call.tool)
    if is_blank and tool and not any(child.required for child in tool.root.children.values()):
        return {}
    try:
        arguments = parse_sent(call.as_text)
    except ParamlabError:
        raise Malformed("The arguments are not valid JSON.") from None
    if not isinstance(arguments, dict):
        raise Malformed("The arguments are not an object.")
    return arguments


class Lookups:
    """The tools that a model may call on its way to one sample's answer, under the names that it is sent."""

    def __init__(self, suite: Suite, sample: Sample, offer: Offer) -> None:
        self._offer = offer
        self.results = {offer.wire_name(tool): result for tool, result in suite.lookups(sample).items()}

    def are_all_of(self, reply: Reply) -> bool:
        if not reply.calls or any(call.tool not in self.results for call in reply.calls):
            return False
        try:
            return bool(usable_calls(reply, self._offer))
        except Malformed:
            return False

    def messages(self, replies: Sequence[Reply], start: int = 0) -> list[Json]:
        """Replies that are all lookups, each with its results, to follow a conversation of `start` messages."""
        messages: list[Json] = []
        for reply in replies:
            calls = usable_calls(reply, self._offer)
            results = [self.results[call.tool] for call in calls]
            messages += answered(reply.text, calls, results, start + len(messages))
        return messages
