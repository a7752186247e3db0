"""Whether a message says what its brief does, and no more.

No model is asked to make the call: that would drop the hard messages, and keep those that suit today's wording.
"""

import re
from collections.abc import Iterator
from itertools import permutations
from string import ascii_uppercase
from typing import NamedTuple

from toolkit.drafting.answers import NO_CALL
from toolkit.drafting.brief import NO_CALLS, Brief, Detail, detail
from toolkit.drafting.speech import MONTHS, NUMBERS
from toolkit.drafting.values import fixed_values, meaning, purpose
from toolkit.words import folded, gist, words

OMITS, ADDS, REVERSED = "omitted a detail", "added a detail", "mixed up from and to"
NO_REQUEST, JARGON = "did not make the request", "used the schema's names"
MOST_OPTIONS = 6
READING = "Read the message, and answer the question with only a letter."

_UNSAID = "it does not say"
_NOT_A_USER = re.compile(
    r"^(sure|certainly|of course|here|okay|done|great)\b|\n|\b(goal|details|voice|message):|\b(ha(s|ve) been|"
    r"I('ve| have) \w+ed|I('ll| will| can help)|let me(?! know)|would you like|do you (want|need)|your|chatbot)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"(?i)\b(not?|never|without|non|skip\w*|exclud\w+)\b|n't\b")
_DETAIL = re.compile(
    rf"""[\d@/<>\[\]{{}}]|"[^"]*\w[^"]*"|(?<!\w)'[^']*\w[^']*'(?!\w)|\w\.[a-z]|\b({"|".join(NUMBERS[2:])}|"""
    rf"{'|'.join(month for month in MONTHS if month != 'May')}|(mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|"
    r"tomorrow|tonight|noon|(next|last|this) (week\w*|month|year|morning|afternoon|evening))\b",
    re.IGNORECASE,
)
# Words in a parameter's name, and what cannot come before its value.
_DIRECTIONS = [
    ({"origin", "from", "source", "start", "old", "sender"}, "to|into|until"),
    ({"destination", "to", "target", "end", "new", "recipient"}, "from"),
]
_NAME = re.compile(r"(?<=[\w,¤] )(?!I\b|ASAP)[A-Z]\w*")  # ¤ stands where a given detail was


class Question(NamedTuple):
    """For a choice that a message may have put in other words, which only a model can tell."""

    text: str
    right: str

    def is_passed_by(self, answer: str) -> bool:
        return re.findall(r"\b[A-Z]\b", answer)[:1] == [self.right]


class Reading:
    """`fault` is why the message is dropped, if it is. Otherwise it stands once its `questions` are passed."""

    def __init__(self, brief: Brief, message: str, context: str) -> None:
        self._brief, self._message, self._rest = brief, message, message
        self._familiar = gist(f"{context} {brief.answer.tool.name} {brief.question}")
        self._unfound: list[Detail] = []
        for first, second in permutations([each.value for each in brief.details if isinstance(each.value, str)], 2):
            self._rest = self._rest.replace(f"{first}/{second}", f"{first} {second}")  # as in owner/repository
        for each in sorted(brief.details, key=lambda each: -len(each.words)):  # "premium economy" before "economy"
            self._take(each)
        self.fault = next(self._faults(), "")
        self.questions = [] if self.fault else [question for each in self._unfound for question in self._asking(each)]

    def _take(self, given: Detail) -> None:
        if given.saying:
            self._rest, found = re.subn(given.saying.pattern, "¤", self._rest, flags=re.IGNORECASE)
        else:
            clauses = re.split(r"[,.;?!]|\b(?:and|but)\b", self._rest)
            about = [clause for clause in clauses if _switch(given) in gist(clause)]
            found = len(about) == 1 and bool(_NEGATION.search(about[0])) != given.value
        if not found:
            self._unfound.append(given)

    def _faults(self) -> Iterator[str]:
        answer, rest = self._brief.answer, self._rest
        names = [answer.tool.name, *(leaf.name for leaf in answer.tool.root.leaves)]
        if not self._is_the_request():
            yield NO_REQUEST
        if any(len(words(name)) > 1 and " " not in name and name in rest for name in names):
            yield JARGON
        is_quoted_later = answer.corrected and any(each.leaf is answer.corrected[0] for each in self._unfound)
        is_silently_off = any(each.value is False for each in self._unfound)  # a model reads silence as a no
        if is_quoted_later or is_silently_off or not all(each.is_choice for each in self._unfound):
            yield OMITS
        if any(map(self._is_reversed, self._brief.details)):
            yield REVERSED
        if _DETAIL.search(rest) or gist(" ".join(_NAME.findall(rest))) - self._familiar or any(self._other_choices()):
            yield ADDS

    def _is_reversed(self, given: Detail) -> bool:
        ends = [wrong for names, wrong in _DIRECTIONS if names & set(words(given.leaf.name))]
        if len(ends) != 1 or not given.saying:
            return False
        return bool(re.search(rf"""\b(?:{ends[0]}) (?:the )?["']?(?:{given.saying.pattern})""", self._message, re.I))

    def _is_the_request(self) -> bool:
        answer, said = self._brief.answer, gist(self._rest)
        if answer.kind == NO_CALL:
            has_cue = re.search(NO_CALLS[self._brief.goal], self._message, re.IGNORECASE)
            return bool(has_cue) and not re.search(r"\n|\bfor you\b", self._message)
        if _NOT_A_USER.search(self._rest) or not said & gist(f"{answer.tool.name} {purpose(answer.tool)}"):
            return False
        return not _NEGATION.search(self._rest) or any(each.value is False for each in self._brief.details)

    def _other_choices(self) -> Iterator[bool]:
        """Whether it names each choice, and each switch, that the answer does not have."""
        tool, stated = self._brief.answer.tool, {each.leaf for each in self._brief.details}
        goal = gist(f"{tool.name} {purpose(tool)}")
        for leaf in tool.root.leaves:
            for other in (detail(leaf, value, self._brief.speaker) for value in fixed_values(leaf)):
                if not other.saying:
                    yield leaf not in stated and _switch(other) in gist(self._rest) - goal
                elif gist(other.words) - goal:
                    is_in_a_detail = any(folded(other.words) in folded(each.words) for each in self._brief.details)
                    yield bool(re.search(other.saying.pattern, self._rest if is_in_a_detail else self._message, re.I))

    def _asking(self, given: Detail) -> Iterator[Question]:
        """In two orders, since a small model favours a letter, and of a message that is silent, since it guesses."""
        others = [detail(given.leaf, value, self._brief.speaker).words for value in fixed_values(given.leaf)]
        options = [*[each for each in others if each != given.words][: MOST_OPTIONS - 2], given.words, _UNSAID]
        for message, order, right in (
            (self._message, options, given.words),
            (self._message, [_UNSAID, *options[:-1]], given.words),
            (f"{purpose(self._brief.answer.tool)}, please.", options, _UNSAID),
        ):
            lines = "\n".join(f"{letter}. {each}" for letter, each in zip(ascii_uppercase, order, strict=False))
            text = f"Message: {message}\n\nWhat does it say of the {meaning(given.leaf)}?\n{lines}"
            yield Question(text, ascii_uppercase[order.index(right)])


def _switch(given: Detail) -> str:
    """The word that a message must have, to be about it."""
    return max(sorted(gist(given.leaf.name) - {"includ", "enabl", "should", "allow"}), key=len, default=given.leaf.name)
