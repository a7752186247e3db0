"""The Samples tab, which leads from one of its parts to the next."""

from typing import Any

from toolkit.suite.importing import SUFFIXES
from toolkit.widgets.coverage import CoveragePage
from toolkit.widgets.labels import to_review
from toolkit.widgets.markup import Tabs, el, upload
from toolkit.widgets.page import Page
from toolkit.widgets.review import ReviewPage
from toolkit.widgets.sample_drafting import DraftingPage
from toolkit.widgets.sample_list import SampleList
from toolkit.widgets.sample_upload import UploadPage
from toolkit.widgets.state import State


class SamplesPage(Page):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._tabs = Tabs("Browse")
        self._list = SampleList(state, on_draft=self._draft)
        self._drafting = DraftingPage(state, on_written=self._written)
        self._upload = UploadPage(state, on_closed=self._uploaded)
        self._parts: dict[str, Page] = {
            "Browse": self._list,
            "Review": ReviewPage(state),
            "Coverage": CoveragePage(state, on_draft=self._draft),
            "Draft": self._drafting,
            "Upload": self._upload,
        }

    def draw(self) -> Any:
        drafts = len(to_review(self.state.suite))
        names = [name for name in self._parts if name != "Upload" or self._upload.is_open]
        tabs = self._tabs.html(names, Review=drafts and f"{drafts:,}", Draft=self._drafting.is_writing and "writing")
        yield el("div.row.toolbar", tabs, upload("Upload a spreadsheet or log", self._read, ",".join(SUFFIXES)))
        yield self._parts[self._tabs.current].html()

    def _read(self, name: str, data: bytes) -> None:
        self._upload.begin(name, data)
        self._tabs.open("Upload")

    def _uploaded(self, first_new: str | None) -> None:
        if self._tabs.current == "Upload":
            self._tabs.open("Browse")
        if any(draft.id == first_new for draft in to_review(self.state.suite)):
            self._tabs.open("Review")
        elif first_new:
            self._list.reveal(first_new)

    def _draft(self, path: str) -> None:
        self._drafting.path = path
        self._tabs.open("Draft")

    def _written(self) -> None:
        if self._tabs.current == "Draft":  # work in another part is not interrupted
            self._tabs.open("Review")
