"""Expected failures end in a message, not in a traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from benign_overfitting.errors import BenignError


@contextmanager
def reported(prefix: str) -> Iterator[None]:
    """Exit with status 2 and the cause, or with 130 on an interrupt."""
    try:
        yield
    except (BenignError, OSError, MemoryError) as error:
        print(f"{prefix}: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *getattr(interrupt, "__notes__", []), file=sys.stderr)
        sys.exit(130)
