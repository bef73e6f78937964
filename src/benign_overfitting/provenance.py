"""Each result's record: its hash, and the chain of jobs that made it.

The record of ``folder/name`` is ``folder/provenance/name.json``. It holds the jobs behind its
inputs as well, so one file tells a figure's whole story.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from benign_overfitting.errors import ArtifactError
from benign_overfitting.files import atomic, sha256, write_json
from benign_overfitting.identity import Code

Job = dict[str, Any]


def record_path(result: Path) -> Path:
    """Where the record of ``result`` is kept."""
    return result.parent / "provenance" / f"{result.name}.json"


def history(result: Path) -> list[Job]:
    """The jobs behind ``result``, its own last. Refuses a file that its job did not write."""
    remedy = "Delete it and run the workflow again"
    try:
        record = json.loads(record_path(result).read_bytes())
        expected, jobs = record["sha256"], list(record["jobs"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ArtifactError(
            f"{result} cannot be trusted: its record {record_path(result)} is missing or "
            f"damaged. {remedy}"
        ) from error
    if sha256(result) != expected:
        raise ArtifactError(
            f"{result} is damaged: it is not what rule {jobs[-1]['rule']} wrote. {remedy}"
        )
    return jobs


@contextmanager
def recorded(
    rule: str,
    params: Mapping[str, Any],
    code: Code,
    outputs: Sequence[Path],
    inputs: Sequence[Path] = (),
    originals: Sequence[Path] = (),
) -> Iterator[list[Path]]:
    """Scratch files that become ``outputs``, each with its record, if the block succeeds.

    ``inputs`` are results of other jobs, which are checked against their records. ``originals``
    are data files that no job makes.
    """
    earlier = {json.dumps(job): job for path in inputs for job in history(path)}
    job = {
        "rule": rule,
        "params": to_jsonable_python(params),
        "inputs": {str(path): sha256(path) for path in (*originals, *inputs)},
        "code": {"/".join(path.parts[-2:]): digest for path, digest in code.files.items()},
        "versions": code.versions,
    }
    with ExitStack() as stack:
        scratch = [stack.enter_context(atomic(path)) for path in outputs]
        yield scratch
        hashes = {str(path): sha256(new) for path, new in zip(outputs, scratch, strict=True)}
        jobs = [*earlier.values(), job | {"outputs": hashes}]
        # Records go first, so that a result never exists without its own.
        for path in outputs:
            record = {"summary": summary(path, jobs), "sha256": hashes[str(path)], "jobs": jobs}
            write_json(record_path(path), record)


def summary(result: Path, jobs: Sequence[Job]) -> list[str]:
    """Five lines: the file, its git commit, its rules, its data and its libraries."""
    made = {name for job in jobs for name in job["outputs"]}
    data = {name: h for job in jobs for name, h in job["inputs"].items() if name not in made}
    rules = [job["rule"] for job in jobs]
    versions = {name: number for job in jobs for name, number in job["versions"].items()}
    lines = {
        "File": [str(result)],
        "Commit": [jobs[-1]["params"].get("commit", "not recorded")],
        "Rules": [f"{rule} × {rules.count(rule)}" for rule in dict.fromkeys(rules)],
        "Data": [f"{name} (sha256:{digest[:12]})" for name, digest in data.items()] or ["no file"],
        "Using": [f"{name} {number}" for name, number in versions.items()],
    }
    return [f"{label + ':':8}{', '.join(parts)}" for label, parts in lines.items()]
