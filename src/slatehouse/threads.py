"""Threads for work that releases the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def on_every_core(work: Callable[[T], R], pieces: Sequence[T]) -> list[R]:
    """Callers cut pieces by the data alone, so that results do not depend on the machine."""
    if len(pieces) < 2:
        return list(map(work, pieces))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, pieces))
