import os
import subprocess
import sys
from time import sleep

import pytest
from kit import cities, gold
from server import Raw

from toolkit import Model, Run, improve, run


def test_the_progress_bar_ends_full(server, capsys):
    server.script = lambda seen: sleep(0.6) or "Hello."
    run(cities(4), Model("m", base_url=server.url))
    assert "100%" in (last := capsys.readouterr().err.rpartition("\r")[2]) and "4/4" in last


def test_the_replies_before_a_failure_are_reported(paramlab, server):
    server.script = lambda seen: gold(seen) if len(server.seen) < 4 else Raw(401, "Revoked")
    status, printed = paramlab("run s --concurrency 1")
    assert status == 2 and "The replies that arrived are kept" in printed and Run.load("out").errors == 45


@pytest.fixture
def unread(paramlab, server, monkeypatch):
    """Runs Python code whose stderr has no reader, slowly enough for a progress bar."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    server.script = lambda seen: sleep(0.4) or gold(seen)
    reader, writer = os.pipe()
    os.close(reader)
    yield lambda code: subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=writer, text=True)
    os.close(writer)


def test_a_caution_that_nobody_reads_stops_no_run(unread):
    assert unread("from toolkit import Suite, run; print(run(Suite.load('s'), limit=2).errors)").stdout == "0\n"


def test_a_progress_bar_that_nobody_reads_leaves_the_status(unread):
    assert unread("from toolkit.cli import main; raise SystemExit(main(['run', 's']))").returncode == 0


def test_the_bar_of_improve_names_its_stage_and_counts_all_its_calls(server, capsys):
    server.script = lambda seen: sleep(0.35) or gold(seen)
    improve(cities(24), Model("m", base_url=server.url))
    shown = capsys.readouterr().err
    assert "Measuring the baseline (12 of at most 108 calls in all): 100%" in shown and "Confirming on held" in shown
