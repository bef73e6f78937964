"""``benign accept``."""

from pathlib import Path

from benign_overfitting.checks.diff import accept


def run(built: Path, reference: Path, page: Path | None) -> int:
    print(f"Copied {len(accept(built, reference, page))} files to {reference}")
    return 0
