"""``benign figures``."""

import subprocess
import sys

from benign_overfitting.files import BUNDLED


def run(quick: bool, snakemake: list[str]) -> int:
    command = [sys.executable, "-m", "snakemake", *snakemake, "--snakefile", BUNDLED / "Snakefile"]
    if not any(word.startswith(("--cores", "-c", "--profile")) for word in snakemake):
        command += ["--cores", "all"]
    if quick:
        # Snakemake keeps only the last --configfile, so the user's own files must join ours.
        config = BUNDLED / "workflow" / "config" / "quick.yaml"
        if "--configfile" in command:
            command.insert(command.index("--configfile") + 1, config)
        else:
            command += ["--configfile", config]
    return subprocess.run(list(map(str, command)), check=False).returncode
