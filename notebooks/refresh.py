"""Run the notebooks on the local model, and keep their outputs in a form that a code host can show.

Name some notebooks to run only those. It needs Chromium, for the pictures that stand in for widgets.
"""

import os
import shutil
import sys
from base64 import b64encode
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from browsers import chromium  # noqa: E402

VIEW, STATE = "application/vnd.jupyter.widget-view+json", "application/vnd.jupyter.widget-state+json"
WIDTH = 1100


def picture(widget):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": WIDTH, "height": 600})
        page.set_content(f"<style>{widget['_css']}</style><div class='wb'>{widget['markup']}</div>")
        page.locator("[data-large]").evaluate_all(
            "(all, html) => all.forEach(e => e.innerHTML = html)", widget["large"]
        )
        return b64encode(page.locator(".wb").screenshot()).decode()


def is_blank(output):
    return not any(output.get("data", {"text": output.get("text")}).values())


def lasting(outputs, widgets):
    """A panel becomes its picture, and a progress bar goes."""
    for output in outputs:
        view = output.get("data", {}).get(VIEW)
        if view and "markup" in (widget := widgets.get(view["model_id"], {}).get("state", {})):
            output.data = {"image/png": picture(widget), "text/plain": output.data["text/plain"]}
        elif view or output.get("name") == "stderr" or is_blank(output):
            continue
        yield output


def refresh(path, folder):
    notebook = nbformat.read(path, as_version=4)
    metadata = dict(notebook.metadata)
    where = {"metadata": {"path": folder}}
    NotebookClient(notebook, timeout=None, record_timing=False, coalesce_streams=True, resources=where).execute()
    widgets = notebook.metadata.get("widgets", {}).get(STATE, {}).get("state", {})
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(lasting(cell.outputs, widgets))
    notebook.metadata = metadata
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in list(map(Path, sys.argv[1:])) or sorted((ROOT / "notebooks").glob("*.ipynb")):
        print(path.name, flush=True)
        with TemporaryDirectory() as scratch:  # each starts as a newcomer would, with no reply cached
            shutil.copytree(ROOT / "data", Path(scratch, "data"))
            Path(scratch, "notebooks").mkdir()
            os.environ |= {"PARAMLAB_MODEL": "local", "PARAMLAB_CACHE": f"{scratch}/cache"}
            refresh(path, f"{scratch}/notebooks")
