"""`paramlab run` against Arcade evals and Inspect AI, as whole processes on the same loopback server.

Each peer is installed from its package into benchmarks/.peers, with its telemetry off.
"""

import argparse
import os
import subprocess
import sys
import time
import venv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import workload

HERE = Path(__file__).parent.resolve()
PEERS = {"arcade": ["arcade-mcp[evals]~=1.16.0"], "inspect": ["inspect-ai==0.3.299", "openai"]}
# Calls, the server's delay, requests at once (0 for each tool's default), and the fastest peer at that work.
CASES = [(2000, 0, 64, "arcade"), (20_000, 0, 64, "arcade"), (200, 0.5, 0, "inspect")]


def python_of(peer):
    home = HERE / ".peers" / peer
    if not (home / "installed").exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *PEERS[peer]], check=True)
        (home / "installed").touch()
    return home / "bin/python"


def seconds(command):
    """One run, with a home and a cache that are new."""
    with TemporaryDirectory() as scratch:
        quiet = {"ARCADE_USAGE_TRACKING": "0", "DO_NOT_TRACK": "1", "BENCH_API_KEY": "none"}
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "PARAMLAB_CACHE": scratch, "PYTHONPATH": str(HERE)}
        started = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)), cwd=scratch, env=environment | quiet, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    for calls, delay, concurrency, peer in CASES:
        samples = calls // workload.WORDINGS
        with workload.server(delay) as url, TemporaryDirectory() as suite:
            workload.suite(samples).save(suite)
            ours = [Path(sys.executable).with_name("paramlab"), "run", suite, "--model", "m", "--base-url", url]
            ours += ["--concurrency", concurrency] if concurrency else []
            theirs = [python_of(peer), HERE / f"peer_jobs/{peer}_job.py", url, samples, concurrency]
            mine, other = map(median, zip(*[(seconds(ours), seconds(theirs)) for _ in range(runs)], strict=True))
        print(
            f"{calls:,} calls at {delay * 1000:g} ms: paramlab {mine:.2f} s, {peer} {other:.2f} s, {other / mine:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    main()
