"""``benign diff``."""

from pathlib import Path

from benign_overfitting.checks.diff import compare
from benign_overfitting.checks.page import page as html
from benign_overfitting.files import write_text


def run(
    built: Path, reference: Path, only: list[str] | None, numbers_only: bool, page: Path | None
) -> int:
    failures = []
    for figure in compare(built, reference, only, numbers_only):
        for problem in figure.problems:
            print(f"FAIL {figure.name}: {problem}", flush=True)
        if figure.problems:
            failures.append(figure)
        else:
            print(f"ok   {figure.name}", flush=True)
    if not failures:
        (built / "diff.html").unlink(missing_ok=True)
        return 0
    page = page or built / "diff.html"
    write_text(page, html(failures))
    print(f"Figures that differ: {len(failures)}. See {page}")
    return 1
