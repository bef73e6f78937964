"""A private copy of the checkout, in which tests run the real workflow and edit what they like."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = "src/benign_overfitting"


class Project:
    def __init__(self, root):
        self.root = root
        for folder in ("src", "workflow", "profiles", "data"):
            shutil.copytree(ROOT / folder, root / folder)
        for name in ("Snakefile", "environment.yml"):
            shutil.copy(ROOT / name, root)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = os.environ | {"PYTHONPATH": str(root / "src"), "PATH": path}

    def command(self, *arguments, cores=2):
        quick = ("--configfile", "workflow/config/quick.yaml")
        return [sys.executable, "-m", "snakemake", *arguments, *quick, "--cores", str(cores)]

    def run(self, command, succeeds=True, **more):
        """All that the command printed."""
        done = subprocess.run(
            command, cwd=self.root, env=self.env, text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, check=False, **more,
        )  # fmt: skip
        assert (done.returncode == 0) == succeeds, done.stdout[-3000:]
        return done.stdout

    def snakemake(self, *arguments, succeeds=True, cores=2):
        return self.run(self.command(*arguments, cores=cores), succeeds)

    def pending(self, *arguments):
        """How many jobs of each rule a dry run lists, targets aside."""
        with self.kept("results/settings"):
            rules = re.findall(r"^(?:local)?rule (\w+):", self.snakemake(*arguments, "-n"), re.M)
        targets = re.compile(r"all|paper|lecture|figure\w*(?<!_table)(?<!_picture)")
        return Counter(rule for rule in rules if not targets.fullmatch(rule))

    @contextmanager
    def kept(self, *names):
        """Put these files or folders back afterwards, with their times."""
        backup = self.root / f".backup-{len(list(self.root.glob('.backup-*')))}"
        backup.mkdir()
        for at, name in enumerate(names):
            subprocess.run(["cp", "-pR", self.root / name, backup / str(at)], check=True)
        try:
            yield
        finally:
            for at, name in enumerate(names):
                self.remove(name)
                (backup / str(at)).rename(self.root / name)
            backup.rmdir()

    def remove(self, name):
        path = self.root / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    @contextmanager
    def edited(self, name, old, new):
        with self.kept(name):
            text = (self.root / name).read_text()
            assert old in text
            (self.root / name).write_text(text.replace(old, new, 1))
            yield
