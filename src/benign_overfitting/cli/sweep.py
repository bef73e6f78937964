"""``benign sweep``."""

import logging
import re
from pathlib import Path
from typing import Any

import pyarrow

from benign_overfitting.errors import InputError
from benign_overfitting.sweeps.folder import RESULTS, sweep


def run(**options: Any) -> int:
    if "data" not in options and "settings" not in options:
        raise InputError("give DATA: a table, abalone, wine, sphere or uci:ID")
    # Arrow's own allocator reserves a gigabyte at once, which a cluster's `ulimit -v` counts.
    pyarrow.set_memory_pool(pyarrow.system_memory_pool())
    name = re.sub(r"\W+", "-", Path(options.get("data", "again")).stem)
    out = options.setdefault("out", f"sweep-{name}")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("benign_overfitting").setLevel(logging.INFO)
    print(sweep(**options))
    print(f"Wrote {', '.join(RESULTS)} in {out}")
    return 0
