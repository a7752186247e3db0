"""A new suite's folder, with a notebook to start from."""

from pathlib import Path
from typing import Any

from toolkit.errors import refuse_unknown
from toolkit.files import Json, to_json, write_text
from toolkit.files.disk import refuse_occupied
from toolkit.suite import Suite

_PACKAGE = Path(__file__).parent
# Inside the package where it is installed, and beside it in a clone.
EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "data"


def create(folder: Path, source: Any, example: str | None) -> Suite:
    refuse_occupied(folder)  # before a server is started for nothing
    if source is not None:
        Suite.from_source(source).save(folder)
    else:
        example = example or "tables"
        refuse_unknown([example], sorted(each.name for each in EXAMPLES.iterdir() if each.is_dir()), "example")
        Suite.load(EXAMPLES / example, check=False).save(folder)
    suite = Suite.load(folder, check=False)
    write_text(folder / "start.ipynb", to_json(_notebook(suite), 1) + "\n")
    return suite


def _notebook(suite: Suite) -> Json:
    tool = suite.tools[0]
    path = next((leaf.path for leaf in tool.root.leaves), tool.name)
    wording = f"{tool.description_at(path).rstrip('.') or path}. Take it from what the user said."
    said = "Replace this with something that a user would say."
    opening = [{"role": "system", "content": "Be helpful."}, {"role": "user", "content": said}]
    first = [{"messages": opening if suite.prompt else said}]
    adding = (
        "There are no samples yet. Type some here, or give `add_samples` a spreadsheet or chat log. "
        "A sample counts toward accuracy once it has a label, which the Workbench below can give.\n\n"
        "Or take the `#` off the last two lines, to have a model write samples with proposed labels. "
        "Read them in the Workbench before you trust them.",
        f"suite = suite.add_samples({first!r})\n\n# suite = draft(suite, model)\n# suite = suite.accept().save()",
    )
    steps = [
        (
            "# Which wording works?\n\nThis folder is a suite: tools, sample conversations and wordings. "
            'Name the model that you ship, as in `Model("NAME")`. '
            "Left empty, it is `PARAMLAB_MODEL` or a small local model.",
            f"from toolkit import Model, Suite, Workbench, {'' if suite.samples else 'draft, '}run\n\n"
            'model = Model()\nsuite = Suite.load(".")\nsuite',
        ),
        *([] if suite.samples else [adding]),
        (
            "Run the samples. Replies are cached, so nothing is paid for twice.",
            "result = run(suite, model, variants=[])\nresult",
        ),
        ("See what went wrong.", f"result.misses({path!r})"),
        (
            "Write a better description and run again. Only the new variant is sent.",
            f'suite = suite.with_variant("reworded", {{{path!r}: {wording!r}}})\n'
            'result = run(suite, model, variants=["reworded"])\nresult',
        ),
        ("Save a report to share.", 'result.save("out")'),
        ("Or do all of this without code.", "Workbench(suite, model)"),
    ]
    cells: list[Json] = []
    unrun: Json = {"execution_count": None, "outputs": []}
    for number, (prose, code) in enumerate(steps):
        cells.append({"id": f"prose-{number}", "cell_type": "markdown", "metadata": {}, "source": prose})
        cells.append({"id": f"code-{number}", "cell_type": "code", "metadata": {}, "source": code, **unrun})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
