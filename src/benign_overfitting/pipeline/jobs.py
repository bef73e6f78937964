"""For each rule, a function from its wildcards to its job: settings, inputs and resources."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benign_overfitting.data.uci import TABLES
from benign_overfitting.files import fingerprint, write_text
from benign_overfitting.imports import source_files
from benign_overfitting.models.passes import choose_backend
from benign_overfitting.pipeline import paths
from benign_overfitting.pipeline.plan import Plan
from benign_overfitting.pipeline.settings import Settings

_NUMBA = ("models.numba_passes", "models.kernels")
_TORCH = ("models.torch_passes",)


@dataclass(frozen=True)
class Job:
    """One run of ``pipeline.steps.<step>``. ``runtime`` is a cluster's time limit, in minutes."""

    step: str
    params: dict[str, Any]
    cached: list[str] = field(default_factory=list)
    originals: list[str] = field(default_factory=list)
    loads: tuple[str, ...] = ()  # modules that the step imports by name
    threads: int = 1
    mem_mb: int = 500
    runtime: int = 10
    gpu: int = 0

    def files(self) -> dict[str, list[str]]:
        """The rule's inputs. The source files are among them, so that an edit reruns the job."""
        unused = _NUMBA if _uses_torch(self.params) else _TORCH
        code = source_files(f"pipeline.steps.{self.step}", *self.loads, without=unused)
        originals = map(Path, self.originals)
        return {"cached": self.cached, "originals": _local(originals), "code": _local(code)}


def _local(files: Iterable[Path]) -> list[str]:
    """Paths from the working folder where they can be, so that moving a checkout reruns nothing."""
    here = Path.cwd()
    return [str(path.relative_to(here) if path.is_relative_to(here) else path) for path in files]


def _uses_torch(params: dict[str, Any]) -> bool:
    return bool(params.get("device", "cpu") != "cpu" or params.get("backend") == "torch")


def _on_device(job: Job) -> Job:
    """Add what PyTorch and a GPU take, if the job's settings ask for them."""
    if not _uses_torch(job.params):
        return job
    gpu = int(job.params["device"].startswith("cuda"))
    return replace(job, mem_mb=job.mem_mb + 500 + 3000 * gpu, runtime=10 * job.runtime, gpu=gpu)


def _gram_mb(n: int) -> int:
    return 500 + 32 * n * n // 10**6


def _watched(plan: Plan, name: str, job: Job) -> Job:
    """``job``, with its settings in a file among its inputs.

    A figure's path cannot hold its settings. This file changes when they do, so the job reruns
    even if Snakemake's own memory in .snakemake/ is gone.
    """
    folder = f"{plan.settings.output.name}-{fingerprint(str(plan.settings.output))}"
    path = Path(paths.SETTINGS.format(folder=folder, name=name))
    text = json.dumps({"params": job.params, "inputs": job.cached, "loads": job.loads}, indent=1)
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)
    return replace(job, originals=[*job.originals, str(path)])


def require_device(settings: Settings) -> None:
    """Refuse at once a device that this machine lacks."""
    choose_backend(settings.device, settings.backend)


def bundled_table(plan: Plan, table: str) -> Job:
    return Job("bundled", {"table": table}, originals=list(map(str, TABLES[table].paths)))


def download_table(plan: Plan, table: str) -> Job:
    return Job("download", {"table": table} | plan.settings.uci.model_dump())


def split(plan: Plan, dataset: str, n: str) -> Job:
    protocol = plan.settings.dataset(dataset.partition("-")[0]).model_dump()
    raw = [plan.raw(protocol.pop("table"))] if "table" in protocol else []
    return Job("split", protocol | {"n": int(n), "seed": plan.settings.seed}, raw)


def add_noise(plan: Plan, dataset: str, n: str, noise: str) -> Job:
    params = {"noise": float(noise), "seed": plan.settings.seed}
    return Job("noise", params, [paths.SPLIT.format(dataset=dataset, n=n)])


def train_network(plan: Plan, **cell: str) -> Job:
    device, _, backend = cell["on"].partition("+")
    n, width, most = int(cell["n"]), int(cell["width"]), int(cell["most"])
    params = {
        "width": width, "seed": int(cell["seed"]), "learning_rate": float(cell["rate"]),
        "iterations": int(cell["least"]), "max_iterations": most, "method": cell["method"],
        "device": device, "backend": backend or None,
    }  # fmt: skip
    weights = width * plan.settings.dim(cell["dataset"].partition("-")[0])
    # A generous count of updates, at 5e9 weight-sample pairs a second.
    updates = most if cell["method"] == "step" else min(most, 2000 + 3e8 / width)
    job = Job(
        "network",
        params,
        [paths.NOISY_SPLIT.format(**cell)],
        threads=2 if weights * n > 1e8 else 1,
        mem_mb=600 + 80 * weights // 10**6 + min(n // 10, 2500),
        runtime=10 + math.ceil(updates * weights * n / 5e9 / 60),
    )
    return _on_device(job)


def fit_ridge(plan: Plan, smallest: str, largest: str, **data: str) -> Job:
    params = {"smallest": float(smallest), "largest": float(largest)}
    cached = [paths.NOISY_SPLIT.format(**data)]
    return Job("ridge", params, cached, mem_mb=_gram_mb(int(data["n"])), runtime=30)


def study(plan: Plan, **wildcards: str) -> Job:
    part = plan.parts[paths.STUDY.format(**wildcards)]
    job = Job(
        "study",
        {"study": part.study, "function": part.function} | part.settings,
        [plan.raw(table) for table in part.tables],
        loads=(f"studies.{part.study}",),
        mem_mb=200 + _gram_mb(part.largest_gram),
        runtime=60,
    )
    return _on_device(job)


def figure_table(plan: Plan, name: str) -> Job:
    figure = plan.figures[name]
    if figure.sweep is None:
        params = {"labels": list(figure.cells.values()), "crossings": figure.plot == "crossings"}
        job = Job("gather", params, list(figure.cells))
    else:
        params = figure.sweep.model_dump(mode="json") | {"cache": paths.OWN_DATA_CACHE}
        files = list(map(str, figure.sweep.files))
        job = _on_device(Job("own_data", params, [], files, threads=4, mem_mb=4000, runtime=240))
    return _watched(plan, f"{name}_table", job)


def figure_picture(plan: Plan, name: str) -> Job:
    figure = plan.figures[name]
    params = {"plot": figure.plot, "options": figure.options}
    job = Job("draw", params, [plan.output(name, "csv")], loads=(f"plots.{figure.plot}",))
    return _watched(plan, f"{name}_picture", job)


def claims_table(plan: Plan) -> Job:
    names = [name for name, figure in plan.figures.items() if figure.sweep is None]
    return Job("ledger", {}, [plan.output(name, "csv") for name in names])
