"""Fields, actions and their notices, on pages of their own."""

import pytest
from widget_kit import button, click, field, fields, fill, send, text

from toolkit import ParamlabError
from toolkit.widgets import markup
from toolkit.widgets.markup import Field, Text, Tick, attribute, row
from toolkit.widgets.page import Page
from toolkit.widgets.workbench import Panel


class Chooser(Page):
    is_limited, limit, drawings = False, 1, 0

    def draw(self):
        self.drawings += 1
        return row(self, FIELDS, markup.button("Add", self.add, self.limit))

    def set_limit(self, text):
        if not text.isdigit():
            raise ParamlabError("The limit is a whole number.")
        self.limit = int(text)

    def add(self, _):
        self.limit += 1
        self.say("Adding.")
        self.say("Added.")


FIELDS = [
    attribute("is_limited", "Limited", Tick()),
    Field("Limit", Text(), lambda it: str(it.limit), Chooser.set_limit, applies=lambda it: it.is_limited),
]


class ChooserPanel(Panel):
    page_type = Chooser


@pytest.fixture
def panel():
    panel = ChooserPanel()
    assert not fields(panel, "Limit")
    fill(panel, "Limited", True)
    return panel


def test_a_field_shows_what_was_understood(panel):
    fill(panel, "Limit", "007")
    assert panel.page.limit == 7 and field(panel, "Limit").value == "7" and not panel.refused


def test_the_browser_is_told_to_keep_refused_text_until_the_next_action(panel):
    fill(panel, "Limit", "many")
    assert "whole number" in text(panel) and panel.refused == field(panel, "Limit").attributes["data-do"]
    assert panel.receipt == "1"  # without it the browser would draw nothing more
    click(panel, "Add")
    assert not panel.refused


def test_an_action_draws_once_and_a_double_click_acts_once(panel):
    add, before = button(panel, "Add"), panel.page.drawings
    send(panel, add)
    assert panel.page.drawings == before + 1
    send(panel, add)
    assert panel.page.limit == 2


def test_a_refusal_outlasts_the_click_that_left_the_field_and_news_does_not(panel):
    click(panel, "Add")
    assert "Added." in text(panel)
    click(panel, "Not saved yet")
    assert "Added." not in text(panel)
    fill(panel, "Limit", "many")
    click(panel, "Not saved yet")
    assert "whole number" in text(panel)
    click(panel, "Not saved yet")
    assert "whole number" not in text(panel)
    fill(panel, "Limit", "many")
    fill(panel, "Limit", "3")
    assert "whole number" not in text(panel)
