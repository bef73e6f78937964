"""Keeping the fixed paths under figures/ equal to the results that today's keys name."""

import os
import shutil
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from benign_overfitting.errors import ArtifactError
from benign_overfitting.files import write_text
from benign_overfitting.identity import Code, key
from benign_overfitting.provenance import history, recorded
from benign_overfitting.workflow.commit import commit


def publish(rule: str, results: Sequence[str], copies: Sequence[str]) -> None:
    """Copy each result, and add the git commit to its record."""
    paths = list(map(Path, copies)), list(map(Path, results))
    with recorded(rule, {"commit": commit()}, Code.of([], []), *paths) as scratch:
        for result, copy in zip(results, scratch, strict=True):
            shutil.copyfile(result, copy)


def is_current(copies: Mapping[str, str]) -> bool:
    """Whether each published file is an intact copy of the result that it maps to."""
    try:
        return all(result in history(Path(copy))[-1]["inputs"] for copy, result in copies.items())
    except ArtifactError, OSError:
        return False


def outdate(copies: Mapping[str, str]) -> str:
    """Write a stamp that is newer than the published files, and like no earlier one.

    As an input of their rule, it makes Snakemake publish them again, whatever it remembers.
    """
    stamp = f"results/outdated/{key(list(copies))}"
    write_text(Path(stamp), uuid.uuid4().hex)
    now = Path(stamp).stat().st_mtime
    for copy in map(Path, copies):
        if copy.exists() and copy.stat().st_mtime >= now:
            os.utime(copy, (now - 2, now - 2))
    return stamp
