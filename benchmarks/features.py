"""Each feature that makes a user wait, at a usual size and at ten times that. `--limits` adds 200,000 trials."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import workload

from toolkit import Model, Run, Suite, lint, run, sweep
from toolkit.messages import answered
from toolkit.schema.dialects import convert
from toolkit.suite.importing import imported
from toolkit.suite.samples_file import SamplesFile

PARAMLAB = Path(sys.executable).with_name("paramlab")


def timed(label, work):
    started = time.perf_counter()
    result = work()
    print(f"{label:48} {time.perf_counter() - started:7.3f} s", flush=True)
    return result


def command(*arguments):
    """The command's peak memory, in MB."""
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_maxrss // 1024


def tools(count, folder):
    many = workload.suite(1, count).tools
    (path := folder / "tools.json").write_text(convert(many, "mcp")[0])
    timed(f"lint(), {count} tools", lambda: lint(path))
    timed(f"paramlab lint, {count} tools", lambda: command(PARAMLAB, "lint", path))
    timed(f"paramlab convert, {count} tools", lambda: command(PARAMLAB, "convert", path, "--to", "openai"))


def samples(count, folder, model):
    suite, trials = workload.suite(count), f"{count * workload.WORDINGS:,} trials"
    for name in ("s.jsonl", "s.json", "s.yaml", "s.csv", "s.xlsx"):
        data = SamplesFile(name, b"", suite.tools).holding(suite.samples, suite.tools, {}).data
        timed(
            f"load and check {count:,} samples, {name[2:]}",
            lambda n=name, d=data: Suite(suite.tools, SamplesFile(n, d, suite.tools).samples),
        )
    timed(f"run(), {trials}", lambda: run(suite, model, progress=False))
    timed(f"run() from the cache and accuracy(), {trials}", lambda: run(suite, model, progress=False).accuracy())
    result = run(suite, model, progress=False)
    timed(f"compare(), {trials}", result.compare)
    timed(f"misses(), {trials}", result.misses)
    timed(f"save(), {trials}", lambda: result.save(folder))
    timed(f"Run.load(), {trials}", lambda: Run.load(folder))
    timed(f"paramlab report, {trials}", lambda: command(PARAMLAB, "report", folder / "run.json"))
    timed(f"sweep() and winners(), {trials}", lambda: sweep(suite, model, progress=False).winners())


def log_of(count):
    """Requests and responses: four calls to a conversation, each of which repeats the turns before it."""
    suite, lines = workload.suite(1), []
    tools = [{"type": "function", "function": tool.written()} for tool in suite.tools]
    [call] = suite.samples[0].expect
    for number in range(count):
        if number % 4 == 0:
            history = [{"role": "system", "content": "Be brief."}]
        history.append({"role": "user", "content": f"{workload.message(number)} ({number})"})
        reply, result = answered("", [call], ["Done"], number)
        pair = {"request": {"messages": history, "tools": tools}, "response": {"choices": [{"message": reply}]}}
        lines.append(json.dumps(pair))
        history += [reply, result]
    return "\n".join(lines)


def logs(count):
    suite, data, started = workload.suite(1), log_of(count).encode(), time.process_time()
    assert len(imported(suite, "log.jsonl", data).samples) == count
    label = f"import {count:,} lines of a log, {len(data) / 1e6:.0f} MB"
    print(f"{label:48} {time.process_time() - started:7.3f} s of CPU", flush=True)


def search(count):
    documents = [{"id": str(n), "title": f"Town {n % 97}", "content": workload.message(n)} for n in range(count)]
    tool = {"name": "find", "parameters": {"type": "object", "properties": {"query": {"type": "string"}}}}
    previews = Suite([tool], documents=documents, search={"documents": "d.jsonl"}).previews
    timed(f"index {count:,} documents and search", lambda: previews.of("find", {"query": "Town 5"}))
    timed(f"search {count:,} documents again", lambda: previews.of("find", {"query": "flight to Town 7"}))


def limits(folder, url):
    for count in (5000, 50_000):
        workload.suite(count).save(suite := folder / str(count))
        line = [PARAMLAB, "run", suite, "--model", f"m{count}", "--base-url", url, "--out", folder / "out"]
        peak = timed(f"paramlab run, {count * workload.WORDINGS:,} trials", lambda line=line: command(*line))
        print(f"  peak memory {peak} MB, report {(folder / 'out/report.html').stat().st_size / 1e6:.1f} MB")


def main():
    with TemporaryDirectory() as scratch, workload.server() as url:
        os.environ["PARAMLAB_CACHE"], folder = scratch, Path(scratch)
        if "--limits" in sys.argv:
            return limits(folder, url)
        timed("paramlab --help", lambda: command(PARAMLAB, "--help"))
        timed("import toolkit", lambda: command(sys.executable, "-c", "import toolkit"))
        run(workload.suite(5), Model("warm-up", base_url=url), progress=False).accuracy()  # as in a kernel in use
        for scale in (1, 10):
            tools(120 * scale, folder)
            samples(500 * scale, folder, Model(f"m{scale}", base_url=url))
            search(1000 * scale)
            logs(10_000 * scale)
    return None


if __name__ == "__main__":
    main()
