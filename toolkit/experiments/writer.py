"""New wordings from a second model. It is asked through a tool of its own, so that its replies are cached too."""

from toolkit.files import to_json
from toolkit.report import Run
from toolkit.report.tables import said, wanted
from toolkit.schema.tool import find
from toolkit.scoring.analysis import Miss
from toolkit.scoring.diagnosis import shown
from toolkit.suite import Suite

_PROPOSE = {
    "name": "propose",
    "description": "Propose new descriptions.",
    "parameters": {
        "type": "object",
        "properties": {"descriptions": {"type": "array", "items": {"type": "string"}}},
        "required": ["descriptions"],
    },
}


def questions(suite: Suite, misses: dict[str, list[Miss]]) -> Suite:
    """A suite of drafts that asks about each weak path."""
    return Suite(
        [_PROPOSE], [{"id": path, "messages": _question(suite, path, found)} for path, found in misses.items()]
    )


def _question(suite: Suite, path: str, misses: list[Miss]) -> str:
    tool, _ = find(suite.tools, path)
    cases = (
        f"Conversation: {suite.transcript(graded.sample)[-600:]}\n"
        f"Wanted: {shown(score.expected) or 'nothing' if score else wanted(graded)}\n"
        f"Got: {shown(score.actual) or 'nothing' if score else said(graded)[:300]}"
        for graded, score in misses[:8]
    )
    return "\n\n".join(
        [
            f"A model is given the tool {tool.name} ({tool.description}) with this schema: {to_json(tool.parameters)}",
            f"It gets {path} wrong in these cases:",
            *cases,
            f"Call propose with two short, different descriptions for {path} that would prevent mistakes of this kind.",
        ]
    )


def answers(result: Run) -> dict[str, list[str]]:
    found = {}
    for _, sample, grade in result.analysis.graded:
        given = [call.arguments.get("descriptions") for call in grade.calls]
        texts = [text for each in given for text in (each if isinstance(each, list) else [each])]
        found[sample.id] = [text.strip() for text in texts if isinstance(text, str) and text.strip()][:2]
    return found
