"""What the Snakefile needs from the package: its config, its figures, and its plumbing."""

import atexit
import gc


def collect_garbage_seldom() -> None:
    """A short job is mostly imports. Collecting among them and at exit would add a third."""
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
