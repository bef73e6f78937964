"""Each artifact's record: its hash, and the chain of jobs that made it.

The record of ``folder/name`` is ``folder/provenance/name.json``. It holds the jobs behind its
inputs as well, so one file tells a figure's whole story.
"""

import json
import platform
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from benign_overfitting.errors import ArtifactError
from benign_overfitting.files import atomic, sha256, write_json

_LIBRARIES = (
    "numpy", "scipy", "pandas", "numba", "llvmlite", "torch", "matplotlib", "seaborn", "ucimlrepo",
)  # fmt: skip


def record_path(artifact: Path) -> Path:
    """Where the record of ``artifact`` is kept."""
    return artifact.parent / "provenance" / f"{artifact.name}.json"


def history(artifact: Path) -> list[dict[str, Any]]:
    """The jobs behind ``artifact``, its own last. Refuses a file that its job did not write."""
    remedy = "Delete it and run the workflow again"
    try:
        record = json.loads(record_path(artifact).read_bytes())
        expected, jobs = record["sha256"], list(record["jobs"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ArtifactError(
            f"{artifact} cannot be trusted: its record {record_path(artifact)} is missing or "
            f"damaged. {remedy}"
        ) from error
    if sha256(artifact) != expected:
        raise ArtifactError(
            f"{artifact} is damaged: it is not what rule {jobs[-1]['rule']} wrote. {remedy}"
        )
    return jobs


def run_job(
    step: Callable[..., None],
    rule: str,
    params: dict[str, Any],
    *,
    inputs: Sequence[Path],
    originals: Sequence[Path],
    code: Sequence[Path],
    outputs: Sequence[Path],
) -> None:
    """Check the cached ``inputs``, run ``step`` on scratch files, then record and reveal them.

    ``originals`` are data files that no rule makes.
    """
    earlier = {json.dumps(job): job for path in inputs for job in history(path)}
    job = {
        "rule": rule,
        "params": params,
        "inputs": {str(path): sha256(path) for path in (*originals, *inputs)},
        "code": {"/".join(path.parts[-2:]): sha256(path)[:12] for path in code},
    }
    with ExitStack() as stack:
        scratch = [stack.enter_context(atomic(path)) for path in outputs]
        step(inputs, scratch, **params)
        hashes = {str(path): sha256(new) for path, new in zip(outputs, scratch, strict=True)}
        jobs = [*earlier.values(), job | {"outputs": hashes, "versions": versions()}]
        # Records go first, so that an artifact never exists without its own.
        for path in outputs:
            write_json(record_path(path), {"sha256": hashes[str(path)], "jobs": jobs})


def versions() -> dict[str, str]:
    """The versions of Python, of this package and of the libraries that this process loaded."""
    found = {"python": platform.python_version()}
    with suppress(metadata.PackageNotFoundError):
        found["benign-overfitting"] = metadata.version("benign-overfitting")
    return found | {name: metadata.version(name) for name in _LIBRARIES if name in sys.modules}
