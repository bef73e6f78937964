"""The progress bar of a long run."""

import threading
from typing import Any

from tqdm import tqdm


def progress_bar(**options: Any) -> tqdm[Any]:
    """Shown on a terminal after two seconds."""
    # tqdm's own first lock is one of multiprocessing, and making it fixes the start method.
    if not hasattr(tqdm, "_lock"):
        tqdm.set_lock(threading.RLock())
    return tqdm(delay=2, leave=False, disable=None, **options)
