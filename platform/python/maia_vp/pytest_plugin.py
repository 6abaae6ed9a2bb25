"""Fixtures, which pytest finds by itself once the package is installed."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import pytest

from . import Node


@pytest.fixture
def start_maia_node() -> Iterator[Callable[..., Node]]:
    """Takes the arguments of `maia_vp.Node`, and closes each node when the test ends."""
    with contextlib.ExitStack() as nodes:

        def start(**arguments: Any) -> Node:
            node = Node(**arguments)
            # pytest shows this only for a test that has failed.
            nodes.callback(lambda: print(*node.console, node.messages, sep="\n"))
            return nodes.enter_context(node)

        yield start


@pytest.fixture
def maia_node(start_maia_node: Callable[..., Node]) -> Node:
    """A node of the default preset, booted with the stock firmware."""
    return start_maia_node()
