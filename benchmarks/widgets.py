"""How quickly the Workbench answers on a large suite: `python benchmarks/widgets.py`.

It times the kernel's side of each click. With `--browser` it also times the whole way to the screen, in JupyterLab.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ipywidgets.widgets.widget import _instances

from toolkit import Run, Suite, Workbench
from toolkit.messages import Call
from toolkit.models.exchange import Reply
from toolkit.runs.record import Record, Trial

TOOLS, PARAMETERS, SAMPLES, EDITS = 120, 8, 5000, 200

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for the helpers that work the widgets


def large_suite() -> Suite:
    def tool(number: int) -> dict[str, object]:
        fields = {
            f"field_{n}": {"type": "string", "description": f"Detail {n} of the task."} for n in range(PARAMETERS)
        }
        schema = {"type": "object", "properties": fields, "required": ["field_0"]}
        return {"name": f"tool_{number}", "description": f"Does task{number}.", "parameters": schema}

    samples = [
        {
            "id": f"s{n}",
            "messages": f"Please do task {n % TOOLS} with value {n}",
            "expect": [{"tool": f"tool_{n % TOOLS}", "arguments": {"field_0": f"value {n}", "field_1": "fixed"}}],
        }
        for n in range(SAMPLES)
    ]
    return Suite(map(tool, range(TOOLS)), samples, {"other": {"tool_0.field_0": "Another wording."}})


def run_of(suite: Suite) -> Run:
    """Made-up replies, a third of them wrong."""
    trials = [
        Trial("demo", variant, sample.id, 0, Reply(calls=(Call(tool, given | ({} if n % 3 else {"field_0": str(n)})),)))
        for variant in ("baseline", "other")
        for n, sample in enumerate(suite.samples)
        for tool, given in sample.expect or ()
    ]
    return Run(Record(suite, [{"label": "demo", "name": "demo"}], trials))


def measure(
    name: str,
    target: float | None,
    act: Callable[[int], object],
    times: int = 20,
    prepare: Callable[[int], object] = lambda _: None,
) -> None:
    walls, cpus = [], []
    for turn in range(times):
        prepare(turn)
        wall, cpu = time.perf_counter(), time.process_time()
        act(turn)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    wall, cpu = statistics.median(walls), statistics.median(cpus)
    verdict = f"{'under' if wall < target else 'OVER'} {target:,}" if target else ""
    print(f"{name:<42}{wall:>9.0f}{max(walls):>9.0f}{cpu:>9.0f}  {verdict}", flush=True)


def in_kernel(folder: Path) -> None:
    from widget_kit import button, field, page, send, wait

    def press(name: str, target: float | None, label: Callable[[int], str], times: int = 20) -> None:
        """Each button is found outside the timing, since reading the HTML is the browser's work."""
        found = []
        measure(name, target, lambda _: send(bench, found[-1]), times, lambda n: found.append(button(bench, label(n))))

    measure("Read the suite's files", None, lambda _: Suite.load(folder, check=False), 3)
    measure("Open the Workbench from those files", 1500, lambda _: Workbench(folder), 3)
    bench = Workbench(folder)
    press("Select a parameter", 100, lambda turn: f"field_{turn % PARAMETERS}")
    description, before = field(bench, "Description"), len(_instances)
    measure("Edit a description, with lint", 100, lambda n: setattr(description, "value", f"Edit {n}"), EDITS)
    grown = len(_instances) - before
    press("Open the samples", None, lambda _: "Samples", 1)
    search = field(bench, "Search")
    measure("Search the samples", None, lambda n: setattr(search, "value", f"value {n}"))
    bench.state.run = run_of(bench.value)
    press("Open the results of 10,000 trials", None, lambda _: "Results", 1)
    heat_map = page(bench).heat_map
    measure("Select a cell", 100, lambda turn: send(bench, heat_map, turn))
    bench.state.run = None
    bench.value = bench.value.with_samples(
        replace(each, expect=None, proposed=each.expect) for each in bench.value.samples
    )
    send(bench, button(bench, "Samples"))
    press("Open a queue of 5,000 drafts", None, lambda _: "Review", 1)
    wait()  # for the proposals to be checked
    press("Accept a draft", None, lambda _: "AcceptA")
    print(f"Live widgets gained over {EDITS} edits: {grown}")


def in_browser(folder: Path) -> None:
    from browsers import chromium
    from lab import Notebook, jupyterlab

    set_up = f"import runpy\nkit = runpy.run_path({__file__!r})\nsuite = kit['Suite'].load('suite')\nprint('ready')"
    cells = [
        set_up,
        "bench = kit['Workbench'](suite)\nbench",
        "bench.state.run = kit['run_of'](suite)\nprint('ready')",
    ]
    with jupyterlab(folder.parent) as address, chromium() as browser:
        notebook = Notebook(browser, address, folder.parent / "large.ipynb", cells)

        def clicks(name: str, selector: str, done: str) -> None:
            """From the click until the JavaScript test `done` holds. In both, `n` takes turns from 0 to 7."""
            script = f"""async (n) => {{
              document.querySelector(`{selector}`).click();
              while (!({done})) await new Promise((go) => setTimeout(go, 1));
            }}"""
            measure(
                f"In JupyterLab: {name}",
                100,
                lambda turn: notebook.page.evaluate(script, turn % 8),
                prepare=lambda _: time.sleep(0.3),
            )

        notebook.run(0).get_by_text("ready").wait_for()
        measure("In JupyterLab: appear", 1500, lambda _: notebook.run(1).locator(".wb-node").first.wait_for(), 1)
        description = "document.querySelector('.wb textarea').value"
        clicks("select a parameter", "[title='tool_0.field_${n}']", f"{description}.includes(n)")
        notebook.run(2).get_by_text("ready").wait_for()
        notebook.tab("Results")
        notebook.see("Click a cell")
        variant = "document.querySelector('.wb-results .wb-chip')?.textContent"
        clicks("select a cell", "[data-cell='${n}']", f"{variant} === (n % 2 ? 'other' : 'baseline')")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        large_suite().save(home := Path(temporary) / "lab" / "suite")
        print(f"{f'{TOOLS} tools, {SAMPLES:,} samples; in ms':<42}{'wall':>9}{'worst':>9}{'CPU':>9}")
        (in_browser if "--browser" in sys.argv else in_kernel)(home)
