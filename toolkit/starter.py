"""A new suite's folder, with a notebook to start from."""

import shutil
from pathlib import Path

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.files import to_json, write_text
from toolkit.schema.dialects import read_tools
from toolkit.suite import Suite

_PACKAGE = Path(__file__).parent
EXAMPLES = (
    _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "data"
)  # installed, or cloned

_TOOL = {
    "name": "book_table",
    "description": "Book a table",
    "parameters": {
        "type": "object",
        "properties": {
            "time": {"type": "string", "description": "Time"},
            "guests": {"type": "integer", "description": "Guests"},
        },
        "required": ["time", "guests"],
    },
}
_BOOKINGS = {
    "A table for two at 7 pm, please.": ("19:00", 2),
    "Four of us would like lunch at half past twelve.": ("12:30", 4),
    "Just me, at 8 in the evening.": ("20:00", 1),
    "Can you seat six at 6:15 pm?": ("18:15", 6),
    "Breakfast for three at 9 am.": ("09:00", 3),
    "My wife and I will come at noon.": ("12:00", 2),
    "Book for five people at 9:30 tonight.": ("21:30", 5),
    "We are eight, and would like to eat at 1 pm.": ("13:00", 8),
}


def create(folder: Path, source: Path | None, example: str | None) -> None:
    if example:
        refuse_unknown([example], sorted(each.name for each in EXAMPLES.iterdir() if each.is_dir()), "example")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise ParamlabError(f"{folder} is there already and is not empty. Choose a new folder.")
        shutil.copytree(EXAMPLES / example, folder, dirs_exist_ok=True)
    elif source:
        file = read_tools(source)
        Suite(file.tools, prompt=file.prompt, check=False).save(folder)
    else:
        calls = {
            said: {"tool": "book_table", "arguments": {"time": at, "guests": guests}}
            for said, (at, guests) in _BOOKINGS.items()
        }
        Suite(
            [_TOOL], [{"messages": said, "expect": [call], "source": "model-labelled"} for said, call in calls.items()]
        ).save(folder)
    write_text(folder / "start.ipynb", to_json(_notebook(Suite.load(folder, check=False)), 1) + "\n")


def _notebook(suite: Suite) -> dict[str, object]:
    tool = suite.tools[0]
    path = next((leaf.path for leaf in tool.root.leaves), tool.name)
    wording = f"{tool.description_at(path).rstrip('.') or path}. Take it from what the user said."
    first = [{"messages": "Replace this with something that a user would say."}]
    steps = [
        (
            "# Which wording works?\n\nThis folder is a suite: tools, sample conversations and wordings. "
            'Name the model that you ship, as in `Model("NAME")`. '
            "Left empty, it is `PARAMLAB_MODEL` or a small local model.",
            'from toolkit import Model, Suite, Workbench, run\n\nmodel = Model()\nsuite = Suite.load(".")\nsuite',
        ),
        *(
            []
            if suite.samples
            else [
                (
                    "There are no samples yet. Type some here, or give `add_samples` a spreadsheet or chat log. "
                    "A sample counts toward accuracy once it has a label, which the Workbench below can give.",
                    f"suite = suite.add_samples({first!r})",
                )
            ]
        ),
        ("Run the samples. Replies are cached, so nothing is paid for twice.", "result = run(suite, model)\nresult"),
        ("See what went wrong.", f"result.misses({path!r})"),
        (
            "Write a better description and run again. Only the new variant is sent.",
            f'suite = suite.with_variant("reworded", {{{path!r}: {wording!r}}})\nresult = run(suite, model)\nresult',
        ),
        ("Save a report to share.", 'result.save("out")'),
        ("Or do all of this without code.", "Workbench(suite, model)"),
    ]
    cells = [
        {"id": f"{kind}-{number}", "cell_type": kind, "metadata": {}, "source": source, **rest}
        for number, (prose, code) in enumerate(steps)
        for kind, source, rest in [
            ("markdown", prose, dict[str, object]()),
            ("code", code, {"execution_count": None, "outputs": []}),
        ]
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
