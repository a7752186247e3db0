import random

from toolkit.preview import Previews
from toolkit.preview.trigger import render
from toolkit.schema.tool import Tool

TOOLS = [Tool("find", "", {"properties": {"query": {"type": "string"}, "since": {"type": "string"}}})]
DOCUMENTS = [
    {"id": "old", "title": "Refunds", "last_updated": "2025-01-01"},
    {"id": "new", "title": "Refund limits", "metadata": {"last_updated": "2027-01-01"}},
]
SETTINGS = {"trigger": {"q": "{{ properties.query }}"}, "search": {"since": "last_updated >="}}


def test_only_a_whole_placeholder_keeps_its_type() -> None:
    assert render(["{{properties.a[0].b}}", "n={{properties.a.0.b}}"], {"a": [{"b": 2}]}) == [2, "n=2"]


def test_odd_text_is_never_syntax() -> None:
    chance, previews = random.Random(0), Previews(SETTINGS, TOOLS, DOCUMENTS)
    pieces = ["{{", "}}", "properties", ".", "a", "[0]", "[", " ", '"', "*", "NOT", "\0", "\ud800", "("]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        assert render(text, {"a": [1]}) == text or "properties" in text
        assert previews.found("find", {"query": f"limits {text}"}) == {"new"}
        assert previews.found("find", {"query": [text], "since": 3}) == set()
