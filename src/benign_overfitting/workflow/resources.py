"""What a job asks of the machine, or of a cluster."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benign_overfitting.data.prepare import SPHERE_TEST_ROWS
from benign_overfitting.experiment import Experiment, FiniteWidth, Training
from benign_overfitting.models.limits import MAX_DENSE_SAMPLES
from benign_overfitting.studies import Part
from benign_overfitting.sweeps.options import Options

# Python with its libraries, and the two Snakemake processes that Slurm runs beside each job.
BASE_MB = 500 + 2 * 180


@dataclass(frozen=True)
class Resources:
    """``runtime`` is a cluster's time limit, in minutes."""

    threads: int = 1
    mem_mb: int = BASE_MB
    runtime: int = 30
    gpu: int = 0

    def on_device(self, training: Training | Options) -> Resources:
        """Add what PyTorch and a GPU take, if ``training`` asks for them."""
        if not Training.of(training).uses_torch:
            return self
        gpu = int(training.device.startswith("cuda"))
        mem_mb = self.mem_mb + 500 + 3000 * gpu
        return replace(self, mem_mb=mem_mb, runtime=10 * self.runtime, gpu=gpu)


def _kernel_mb(n: int) -> int:
    """A dense factorisation, or else the stored kernel or its approximation, with a basis."""
    return 32 * n * n // 10**6 if n <= MAX_DENSE_SAMPLES else 2500


def for_run(experiment: Experiment, cores: int) -> Resources:
    """With few ``cores``, runs side by side waste less time than threads within a run."""
    model, n = experiment.model, experiment.n
    if not isinstance(model, FiniteWidth):
        threads, runtime = (1, 30) if n <= MAX_DENSE_SAMPLES else (8, 120)
        return Resources(threads, BASE_MB + _kernel_mb(n), runtime).on_device(model.training)
    weights, iterations = (
        model.width * experiment.data.dim,
        model.max_iterations or model.iterations,
    )
    # A generous count of updates, at 5e9 pairs of a weight and a sample each second.
    leaps = min(iterations, 2000 + 3e8 / model.width)
    updates = iterations if model.training.method == "step" else leaps
    counts = n, experiment.data.test_rows or SPHERE_TEST_ROWS
    chains_mb = sum(min(model.width * count // 10**6, 800) for count in counts)
    return Resources(
        threads=min(max(1, cores // 8), 4) if weights * n > 1e8 else 1,
        mem_mb=BASE_MB + 100 + chains_mb + 80 * weights // 10**6 + min(n // 10, 2500),
        runtime=10 + math.ceil(updates * weights * n / 5e9 / 60),
    ).on_device(model.training)


def for_batch(experiments: Sequence[Experiment], cores: int) -> Resources:
    """Runs one after the other, each of which gets what the largest needs."""
    needs = max((for_run(one, cores) for one in experiments), key=lambda one: one.mem_mb)
    return replace(needs, runtime=len(experiments) * needs.runtime)


def for_part(part: Part) -> Resources:
    mem_mb = BASE_MB + 200 + _kernel_mb(part.largest_n)
    return Resources(mem_mb=mem_mb, runtime=60).on_device(part.training)


def for_sweep(options: Options) -> Resources:
    return Resources(threads=4, mem_mb=BASE_MB + 3500, runtime=240).on_device(options)
