"""What every script in workflow/scripts/ does around its work."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benign_overfitting.errors import ArtifactError, BenignError
from benign_overfitting.files import PACKAGE, sha256
from benign_overfitting.identity import Code
from benign_overfitting.provenance import recorded
from benign_overfitting.workflow import collect_garbage_seldom

log = logging.getLogger(__name__)


@contextmanager
def job(snakemake: Any) -> Iterator[list[Path]]:
    """Scratch paths for the rule's outputs, which appear with their records if all goes well.

    The outputs' names promise ``params.code``, and the data files whose hashes are in
    ``params.originals``. The job fails if it cannot keep that promise.
    """
    # Snakemake sets the BLAS and OpenMP thread counts, but not Numba's.
    os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    params, outputs = dict(snakemake.params.items()), list(map(Path, snakemake.output))
    code, originals = params.pop("code"), params.pop("originals", {})
    inputs = [Path(path) for path in snakemake.input if path not in originals]
    files = outputs, inputs, list(map(Path, originals))
    with logged(snakemake), recorded(snakemake.rule, params, code, *files) as scratch:
        log.info("Settings: %s", params)
        require_unchanged(code, originals)
        yield scratch
        require_unchanged(code, originals)
        _require_declared(code)


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """Write what the job does to its log. An expected failure is one line, not a traceback."""
    collect_garbage_seldom()
    _log_to(snakemake.log[0])
    log.info("Rule %s reads %s", snakemake.rule, ", ".join(snakemake.input) or "no file")
    start, first = time.perf_counter(), snakemake.output[0]
    try:
        yield
    except (BenignError, OSError, MemoryError) as error:
        log.error("Error while making %s: %s", first, str(error) or "out of memory")
        sys.exit(2)
    except Exception:
        log.exception("Error while making %s", first)
        sys.exit(1)
    log.info("Wrote %s in %.1f s", ", ".join(snakemake.output), time.perf_counter() - start)


def _log_to(path: str) -> None:
    """Everything goes to the log, and warnings and errors to the screen as well."""
    file, screen = logging.FileHandler(path, "w", encoding="utf-8"), logging.StreamHandler()
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    screen.setLevel(logging.WARNING)
    logging.basicConfig(format="%(message)s", handlers=[file, screen])
    logging.getLogger(PACKAGE.name).setLevel(logging.INFO)
    logging.captureWarnings(True)


def require_unchanged(code: Code, originals: dict[str, str]) -> None:
    """Refuse to go on if a source or data file was saved after the build was planned."""
    code.require_unchanged()
    for path, digest in originals.items():
        if sha256(Path(path)) != digest:
            raise ArtifactError(f"{path} changed during the build. Run it again")


def _require_declared(code: Code) -> None:
    """Refuse a result that may depend on a module whose changes would go unseen."""
    for name, module in list(sys.modules.items()):
        ours = name.startswith(f"{PACKAGE.name}.") and not name.startswith(str(__package__))
        if ours and module.__file__ and Path(module.__file__) not in code.files:
            raise ArtifactError(
                f"it imports {name}, which its rule does not list as code. A study lists further "
                "subpackages in its Settings, as `packages`"
            )
