"""How the loops are compiled, and kept on disk for the next process."""

from pathlib import Path
from typing import Any

import numba
from filelock import FileLock

from benign_overfitting.files import sha256
from benign_overfitting.models.simd import lanes

inline = numba.njit(forceinline=True, fastmath=set(lanes.FAST), error_model="numpy", _nrt=False)
cached = numba.njit(cache=True, nogil=True, fastmath=set(lanes.FAST), error_model="numpy")


def load_or_compile(loop: Any, signature: tuple[Any, ...]) -> None:
    """Make a :data:`cached` loop ready, one process at a time: racing writers corrupt the cache."""
    if signature in loop.signatures:
        return
    folder = Path(loop.stats.cache_path)
    # Numba's cache notices an edit to the loop's own file, and not to these two.
    shared = "".join(sha256(Path(file))[:8] for file in (__file__, lanes.__file__))
    with FileLock(folder / "simd.lock"):
        stamp = folder / f"{loop.__name__}.stamp"
        if not stamp.exists() or stamp.read_text() != shared:
            loop.recompile()  # which empties its cache
            stamp.write_text(shared)
        loop.compile(signature)
