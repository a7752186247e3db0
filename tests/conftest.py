import os

import pytest
from server import Server


@pytest.fixture(autouse=True)
def own_environment(tmp_path, monkeypatch):
    """An empty cache, and none of the developer's keys or endpoints."""
    for name in [name for name in os.environ if name.startswith("OPENAI_") or name == "PARAMLAB_MODEL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PARAMLAB_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server():
    with Server() as running:
        yield running
