"""``benign figures``."""

import os
from pathlib import Path

lazy from snakemake import cli

from benign_overfitting.files import BUNDLED
from benign_overfitting.workflow import collect_garbage_seldom


def run(quick: bool, snakemake: list[str]) -> int:
    collect_garbage_seldom()
    # Snakemake keeps its copies of the rules in the home folder, which a container may not have.
    os.environ.setdefault("XDG_CACHE_HOME", str(Path.cwd() / ".snakemake/cache"))
    given = cli.get_argument_parser().parse_args(snakemake)
    arguments = ["--snakefile", str(BUNDLED / "Snakefile")]
    if not (given.cores or given.jobs or given.profile):
        arguments += ["--cores", "all"]
    if quick:
        # Snakemake keeps only the last --configfile, so the user's own files must join ours.
        files = BUNDLED / "workflow/config/quick.yaml", *(given.configfile or ())
        arguments += ["--configfile", *map(str, files)]
    # Whatever follows `--` is a target.
    end = snakemake.index("--") if "--" in snakemake else len(snakemake)
    cli.main([*snakemake[:end], *arguments, *snakemake[end:]])
    return 0
