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
QUICK = "workflow/config/quick.yaml"


class Project:
    def __init__(self, root, original=ROOT):
        self.root = root
        for folder in ("src", "workflow", "profiles", "data"):
            shutil.copytree(original / folder, root / folder)
        shutil.copy(original / "Snakefile", root)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = os.environ | {"PYTHONPATH": str(root / "src"), "PATH": path}
        self.env["MPLBACKEND"] = "a_notebooks_backend"

    def command(self, *arguments, cores=2):
        more = ("--configfile", QUICK, "--cores", str(cores))
        return [sys.executable, "-m", "snakemake", *arguments, *more]

    def run(self, command, succeeds=True, **more):
        """All that the command printed."""
        merged = {"text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, cwd=self.root, env=self.env, check=False, **merged, **more)
        assert (done.returncode == 0) == succeeds, done.stdout[-3000:]
        return done.stdout

    def snakemake(self, *arguments, succeeds=True, cores=2):
        return self.run(self.command(*arguments, cores=cores), succeeds)

    def start(self, *arguments):
        """A build in the background, once its first run has begun."""
        merged = {"text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = self.command(*arguments, cores=1)
        run = subprocess.Popen(
            command, cwd=self.root, env=self.env, start_new_session=True, **merged
        )
        assert any("Training on" in line for line in run.stdout)
        return run

    def pending(self, *arguments):
        """How many jobs of each rule a dry run lists, targets aside."""
        counts = re.findall(r"^(\w+) +(\d+)$", self.snakemake(*arguments, "-n"), re.M)
        targets = re.compile(r"total|all|paper|lecture|claims|figure(?!_table)\w+")
        return Counter({rule: int(n) for rule, n in counts if not targets.fullmatch(rule)})

    def figures(self, pattern="*.*"):
        return {p.name: p.read_bytes() for p in self.root.glob(f"figures/quick/{pattern}")}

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

    def edit(self, name, old, new, keep_date=False):
        path = self.root / name
        text, before = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new, 1))
        if keep_date:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    @contextmanager
    def edited(self, name, old, new):
        """An edit that keeps the file's date, as `cp -p` can."""
        with self.kept(name):
            self.edit(name, old, new, keep_date=True)
            yield
