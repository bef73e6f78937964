"""Threads for the heavy loops. Work is divided in fixed ways, so their number changes no result."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from threadpoolctl import ThreadpoolController
lazy import numba


def thread_count() -> int:
    """As many as Numba allows, which is read without loading it or starting its own threads."""
    if "numba" not in sys.modules:
        return int(os.environ.get("NUMBA_NUM_THREADS", os.process_cpu_count() or 1))

    try:
        numba.threading_layer()
    except ValueError:  # nobody has called set_num_threads
        return int(numba.config.NUMBA_NUM_THREADS)
    return int(numba.get_num_threads())


class Threads:
    """A pool of :func:`thread_count` threads, for work that releases the interpreter's lock."""

    def __init__(self) -> None:
        self._count = thread_count()

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._count)

    def run(self, work: Callable[[], None], copies: int) -> None:
        """Call ``work`` at least once, and in up to ``copies`` threads at a time."""
        others = [self._pool.submit(work) for _ in range(1, min(self._count, copies))]
        work()
        for other in others:
            other.result()

    def map[A, B](self, work: Callable[[A], B], items: Sequence[A]) -> list[B]:
        """``work`` on each item. A single item, or a pool of one, starts no thread."""
        alone = min(self._count, len(items)) == 1
        return list(map(work, items) if alone else self._pool.map(work, items))


def slices(length: int, size: int) -> list[slice]:
    """A range cut into pieces of ``size``."""
    return [slice(start, start + size) for start in range(0, length, size)]


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Idle BLAS threads spin on the cores that ours need, and their number changes sums."""
    with _libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries(with_scipy: bool) -> Any:
    """The libraries that are loaded. SciPy brings a BLAS of its own."""
    return ThreadpoolController()
