"""``benign accept``."""

from pathlib import Path

from benign_overfitting.checks.diff import accept


def run(built: Path, reference: Path, only: list[str] | None, page: Path | None) -> int:
    print(f"Copied {len(accept(built, reference, only, page))} files to {reference}")
    return 0
