"""``benign provenance``."""

from json import dumps
from pathlib import Path

from benign_overfitting.errors import InputError
from benign_overfitting.provenance import history, summary


def run(figure: Path, json: bool) -> int:
    places = (
        figure,
        figure.with_suffix(".png"),
        *(Path(f"figures/{figure}.{s}") for s in ("png", "csv")),
    )
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        raise InputError(f"there is no built figure {figure}")
    jobs = history(path)
    if json:
        print(dumps(jobs, indent=1, ensure_ascii=False))
        return 0
    print(*summary(path, jobs), sep="\n")
    for job in jobs:
        print(f"\nrule {job['rule']}")
        print(f"  with  {dumps(job['params'], ensure_ascii=False)}")
        for verb, files in (("reads", job["inputs"]), ("makes", job["outputs"])):
            for name, digest in files.items():
                print(f"  {verb} {name}  sha256:{digest}")
        print(
            f"  using {', '.join(f'{name} {number}' for name, number in job['versions'].items())}"
        )
    return 0
