"""The package's tests use the program of this build, and work in their own folders."""

import pytest
from tool import MAIA_VP


@pytest.fixture(autouse=True)
def _surroundings(monkeypatch, tmp_path):
    monkeypatch.setenv("MAIA_VP", str(MAIA_VP))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small(start_maia_node):
    """Starts two XPUs of two tiles each."""
    settings = {"xpus": 2, "clusters": 1, "tiles_per_cluster": 2}
    return lambda **arguments: start_maia_node(settings=settings, **arguments)


@pytest.fixture
def node(small):
    return small()
