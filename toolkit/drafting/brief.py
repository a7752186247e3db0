"""What the writer is asked to say for one answer."""

from typing import Any, NamedTuple

from toolkit.drafting.answers import NO_CALL, Answer, given
from toolkit.drafting.speech import Saying, Speaker
from toolkit.drafting.values import fixed_values, meaning, purpose
from toolkit.files import Json
from toolkit.schema.tool import Parameter
from toolkit.words import extended, listing, words

# The examples are the same for every brief, so that a model reads them once.
INSTRUCTIONS = """\
You write test messages for a chatbot. You play the user, who asks the chatbot to do something. \
Write one short message that states every given detail, and no other detail. \
Use everyday words, and copy quoted text exactly. Answer with only the message.

Goal: Order a taxi
Details: pickup: "12 Elm Road"; riders: three
Voice: polite
Message: Could you please get a taxi to 12 Elm Road for three of us?

Goal: Rename a playlist
Details: old name: "Road trip"; new name: "Summer mix"; make public: yes
Voice: terse
Message: rename my Road trip playlist to Summer mix and make it public

Goal: Share a folder
Details: email: "li.wei@example.org"; role: viewer
Voice: a question
Message: Can you share the folder with li.wei@example.org as a viewer?

Goal: Check a parcel's status
Details: none
Voice: casual
Message: Hey, where's my parcel got to?

Goal: Add a plant to the watering plan
Details: plant: "basil"; amount: light; first day: 4 May; last day: 20 June; remind me: no
Voice: plain
Message: I'd like basil watered from 4 May until 20 June. Light watering, and don't remind me."""

VOICES = ("polite", "terse", "casual", "plain", "in a hurry", "a question", "friendly", "an order")

# A goal that calls for no tool, and what a message for it must hold.
NO_CALLS = {
    "Thank the chatbot for its help, and say goodbye": r"\bthank",
    "Ask the chatbot in general what it is able to help with": r"\b(what|how)\b.*\byou\b.*\?",
    "Say that you may want this some other time, but not now: {}": r"\b(not (right )?(now|yet)|other time|later)\b",
}
_WAITING = ("Shall I go ahead?", "Just to check, is that right?", "Is there anything to change before I do that?")
_NOT_THAT = ("No need to {rival}. {message}", "{message} Don't {rival}, though.", "I don't want to {rival}. {message}")
_CORRECTIONS = (
    "Sorry, I meant {new}, not {old}.",
    "Wait, make that {new} instead of {old}. Then go ahead.",
    "Actually it's {new} rather than {old}. The rest is right.",
    "Change {old} to {new}, then yes.",
)


class Detail(NamedTuple):
    leaf: Parameter
    value: Any
    saying: Saying | None  # a switch has no words of its own

    @property
    def is_choice(self) -> bool:
        return bool(fixed_values(self.leaf))

    @property
    def words(self) -> str:
        if not self.saying:
            return "yes" if self.value else "no"
        is_quoted = self.saying.words == self.value and not self.is_choice
        return f'"{self.value}"' if is_quoted else self.saying.words


def detail(leaf: Parameter, value: Any, speaker: Speaker) -> Detail:
    return Detail(leaf, value, None if isinstance(value, bool) else speaker.say(value, is_choice=bool(leaf.choices)))


class Brief:
    """One try at an answer. Another has another voice."""

    def __init__(self, answer: Answer, speaker: Speaker) -> None:
        self.answer, self.speaker = answer, speaker
        self._by_leaf = [
            [detail(leaf, each, speaker) for each in (value if isinstance(value, list) else [value])]
            for leaf, value in given(answer.tool.root, answer.arguments)
        ]
        self.details = [each for details in self._by_leaf for each in details]
        self._voice, self.goal = speaker.random.choice(VOICES), speaker.random.choice(list(NO_CALLS))

    @property
    def question(self) -> str:
        answer = self.answer
        goal = self.goal.format(purpose(answer.tool)) if answer.kind == NO_CALL else purpose(answer.tool)
        stated = (
            f"{meaning(details[0].leaf)}: {listing([each.words for each in details], len(details))}"
            for details in self._by_leaf
        )
        return f"Goal: {goal}\nDetails: {'; '.join(stated) or 'none'}\nVoice: {self._voice}\nMessage:"

    def conversation(self, message: str) -> list[Json]:
        """A correction or a near miss is added here, since a small writer leaves either out."""
        random = self.speaker.random
        if self.answer.rival:
            rival = " ".join(words(self.answer.rival.name))
            message = random.choice(_NOT_THAT).format(rival=rival, message=extended(message, "").strip())
        messages = [{"role": "user", "content": message}]
        if self.answer.corrected:
            leaf, final = self.answer.corrected
            old = next(each.words for each in self.details if each.leaf is leaf)
            new = detail(leaf, final, self.speaker).words
            messages.append({"role": "assistant", "content": random.choice(_WAITING)})
            messages.append({"role": "user", "content": random.choice(_CORRECTIONS).format(old=old, new=new)})
        return messages
