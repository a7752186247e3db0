"""A real JupyterLab on loopback, and a notebook in it that Playwright drives."""

import json
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
import pytest

BUSY = "import os, time\nprint('waiting')\nwhile not os.path.exists('go'): time.sleep(0.05)\nos.remove('go')"
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def jupyterlab(folder, **environment):
    """Serves `folder`, keeps its own settings beside it, and gives a function from a notebook's name to its address."""
    home, token = folder.with_name(f"{folder.name}-jupyter"), secrets.token_hex(8)
    for name, settings in SETTINGS.items():
        (path := home / "settings" / f"{name}.jupyterlab-settings").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    places = [
        "JUPYTER_CONFIG_DIR",
        "JUPYTER_DATA_DIR",
        "JUPYTER_RUNTIME_DIR",
        "JUPYTERLAB_WORKSPACES_DIR",
        "IPYTHONDIR",
    ]
    environment = {name: str(home / name.lower()) for name in places} | environment
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        f"--IdentityProvider.token={token}",
        f"--LabApp.user_settings_dir={home / 'settings'}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
    ]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=log, stderr=log)
    try:
        while not _is_listening(port):
            assert process.poll() is None, (home / "log").read_text()
            time.sleep(0.1)
        yield lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?token={token}&reset"
    finally:
        process.terminate()  # it shuts its kernels down first
        process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Notebook:
    def __init__(self, browser, address, path, cells, *, width=1366, height=768):
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(
            nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)), metadata=kernel), path
        )
        self.folder = path.parent
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(30_000)
        self.page.goto(address(path.name))
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        self.page.evaluate("([name, given]) => void jupyterapp.commands.execute(name, given)", [name, arguments])

    def run(self, cell, *, wait=True):
        """Run a cell, and give its output."""
        # A click on a widget moves the active cell, so it is set each time.
        self.page.evaluate("cell => { jupyterapp.shell.currentWidget.content.activeCellIndex = cell }", cell)
        self.page.evaluate(
            f"{'' if wait else 'void '}jupyterapp.commands.execute('notebook:run-cell').then(() => {{}})"
        )
        return self.page.locator(".jp-Cell").nth(cell).locator(".jp-OutputArea")

    def named(self, name, role="button", **state):
        """The first whose name starts with these words."""
        starting = re.compile(rf"^\W*{re.escape(name)}(?![a-z])")
        return self.page.locator(".wb").get_by_role(role, name=starting, **state).filter(visible=True).first

    def click(self, name, role="button"):
        self.named(name, role).click()

    def tab(self, name):
        self.click(name, "tab")
        self.named(name, "tab", selected=True).wait_for()

    def field(self, label):
        return self.page.locator(".wb").get_by_label(label).filter(visible=True).first

    def see(self, text):
        self.page.locator(".wb").get_by_text(text).filter(visible=True).first.wait_for()

    def is_in_view(self, locator):
        """Whether a click at its middle would reach it."""
        return locator.evaluate(
            "node => { const box = node.getBoundingClientRect();"
            "return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)) }"
        )

    @property
    def cells(self):
        return self.page.evaluate("[...jupyterapp.shell.currentWidget.model.cells].map(cell => cell.type)")

    @contextmanager
    def busy(self, cell):
        """The kernel answers nothing inside. The cell is `BUSY`."""
        self.run(cell, wait=False).get_by_text("waiting").wait_for()
        yield
        (self.folder / "go").touch()
        self.page.wait_for_function("jupyterapp.shell.currentWidget.sessionContext.session.kernel.status === 'idle'")

    def upload(self, button, path):
        with self.page.expect_file_chooser() as chooser:
            self.field(button).click()
        chooser.value.set_files(path)


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """A folder, and a function that opens a notebook of some cells in it."""
    folder = tmp_path_factory.mktemp("lab")
    with jupyterlab(folder, PARAMLAB_CACHE=str(folder / "cache")) as address:
        yield folder, lambda name, *cells, **size: Notebook(browser, address, folder / f"{name}.ipynb", cells, **size)
