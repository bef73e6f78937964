"""How the loops are compiled, and kept on disk for the next process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock

from benign_overfitting.files import sha256, write_text
from benign_overfitting.models.simd import lanes

_OPTIONS = {"fastmath": set(lanes.FAST), "error_model": "numpy", "no_cfunc_wrapper": True}
# A part of a loop. Python cannot call it, which saves much of the time to compile.
inline = numba.njit(forceinline=True, no_cpython_wrapper=True, _nrt=False, **_OPTIONS)


def cached(function: Callable[..., None]) -> Any:
    """A loop that releases the interpreter's lock. With no folder to write to, it is not kept."""
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(nogil=True, **_OPTIONS)(function)


def load_or_compile(loop: Any, signature: tuple[Any, ...]) -> None:
    """Make a :func:`cached` loop ready, one process at a time: racing writers corrupt the cache."""
    if signature in loop.signatures:
        return
    if loop.stats.cache_path is None:
        loop.compile(signature)
        return
    folder = Path(loop.stats.cache_path)
    # Numba's cache notices an edit to the loop's own file, and not to those that it imports.
    shared = "".join(sha256(file)[:8] for file in sorted(Path(__file__).parent.glob("*.py")))
    stamp = folder / f"{loop.__module__}.{loop.__name__}.stamp"
    # Every user of a shared install must be able to take the lock.
    with FileLock(stamp.with_suffix(".lock"), mode=0o666):
        if not stamp.exists() or stamp.read_text() != shared:
            loop.recompile()  # which empties its cache
            write_text(stamp, shared)
        loop.compile(signature)
