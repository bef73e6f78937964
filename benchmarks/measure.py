"""The problems that the benchmarks use, and how they are timed."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import benign_overfitting as bo
from benign_overfitting.data.prepare import sphere, split_table
from benign_overfitting.data.uci import TABLES

ROOT = Path(__file__).parents[1]


def problem(data, n, width, seed=0):
    """``data`` is a bundled table's name, or the dimension of a sphere."""
    if data in TABLES:
        protocol = {"shuffle": data == "wine", "test_rows": None, "standardise": "table"}
        split = split_table(TABLES[data].read(), n, seed=seed, **protocol)
    else:
        split = sphere(n, data, seed, test_rows=min(n, 1000))
    return bo.Network.antisymmetric(width, split.dim, seed), split.with_noise(0.2, seed)


def seconds(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best(work, budget=0.3):
    """The fastest call within ``budget`` seconds, after one that warms up."""
    work()
    times = [seconds(work)[0]]
    while sum(times) < budget:
        times.append(seconds(work)[0])
    return min(times)


def fresh(data, n, width, iterations, method="leap", **environment):
    """(seconds, updates, peak MB) of ``train`` in a new process, the kernels' loading included."""
    command = [sys.executable, __file__, json.dumps([data, n, width, iterations, method])]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


@contextmanager
def release(commit="8bfed54"):
    """A folder with the files of release 0.1.0, and an environment in which Python imports them."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield (
            Path(folder),
            os.environ | {"PYTHONPATH": f"{folder}/src:{os.environ.get('PYTHONPATH', '')}"},
        )


def watched(command, folder, env=None):
    """(seconds, peak MB) of a command, with the memory of all its processes added up."""
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=folder, env=env, **quiet)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6


def table(header, rows):
    print(
        "\n"
        + "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header)))
    )
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def main(sections, description):
    """Run the ``sections`` that the command line names, by default all."""
    sections = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    for name in parser.parse_args().sections or sections:
        print(f"\n## {sections[name].__doc__}", flush=True)
        sections[name]()


if __name__ == "__main__":
    *case, iterations, method = json.loads(sys.argv[1])
    train, (network, split) = bo.train, problem(*case)
    elapsed, run = seconds(lambda: train(network, split, iterations, method=method))
    # ru_maxrss would inherit the peak of the process that started this one.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([elapsed, run.updates, int(peak) * 1024 / 1e6]))
