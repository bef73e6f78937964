"""The cells, titles and captions of the paper's figures."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from benign_overfitting.data.uci import TABLES
from benign_overfitting.files import fingerprint
from benign_overfitting.pipeline import paths
from benign_overfitting.pipeline.figure import Figure
from benign_overfitting.pipeline.settings import Repeats, Settings, Sphere, Sweep, Table

_CURVES = (
    "Empirical (dashed) and excess (solid) risk against {axis}, a colour for each n. A star marks "
    "the point from which the excess risk stays above."
)
_REAL = " On real data the solid curve is the test error, which also holds the Bayes risk."


def paper_figures(settings: Settings) -> Iterator[Figure]:
    """Figures 2 and 4 to 8, then the ridge regression figure."""
    for name, figure in settings:
        if isinstance(figure, Sweep):
            yield _curves(settings, name, figure)
        elif isinstance(figure, Repeats):
            yield _crossings(settings, name, figure)
    yield _ridge(settings)


def _dataset_key(settings: Settings, name: str) -> str:
    return f"{name}-{fingerprint([settings.dataset(name).model_dump(), settings.seed])}"


def _cell(settings: Settings, sweep: Sweep, n: int, noise: float, seed: int) -> str:
    on = settings.device if settings.backend is None else f"{settings.device}+{settings.backend}"
    return paths.NETWORK.format(
        dataset=_dataset_key(settings, sweep.data), n=n, noise=noise, width=sweep.width, seed=seed,
        rate=settings.learning_rate, least=sweep.iterations, most=sweep.max_iterations,
        method=settings.method, on=on,
    )  # fmt: skip


def _title(data: Table | Sphere) -> str:
    return f"Sphere, d = {data.dim}" if isinstance(data, Sphere) else TABLES[data.table].title


def _tables(settings: Settings, *names: str) -> tuple[str, ...]:
    return tuple(data.table for data in map(settings.dataset, names) if isinstance(data, Table))


def _setting(settings: Settings, sweep: Sweep) -> str:
    noise = f", noise σ = {sweep.noise[0]}" if len(sweep.noise) == 1 else ""
    return f"{_title(settings.dataset(sweep.data))}, width m = {sweep.width:,}{noise}"


def _curves(settings: Settings, name: str, sweep: Sweep) -> Figure:
    by_noise = name == "figure6" or len(sweep.noise) > 1
    cells: dict[str, dict[str, Any]] = {
        _cell(settings, sweep, n, noise, settings.seed): (
            {"noise": noise, "n": n} if by_noise else {"n": n}
        )
        for noise, n in product(sweep.noise, sweep.sizes)
    }
    title, tables = _setting(settings, sweep), _tables(settings, sweep.data)
    printed = name == "figure2" and tables == ("abalone",)
    caption = f"{title}. {_CURVES.format(axis='iterations')}{_REAL if tables else ''}"
    caption += " Diamonds are the two crossings that the paper prints." if printed else ""
    options = {"title": title, "synthetic": not tables, "paper_points": printed}
    return Figure(name, "Paper", caption, "curves", options, cells, tables)


def _crossings(settings: Settings, name: str, repeats: Repeats) -> Figure:
    sweep: Sweep = getattr(settings, repeats.repeats)
    seeds = range(settings.seed, settings.seed + repeats.seeds)
    cells = {
        _cell(settings, sweep, n, sweep.noise[0], seed): {"n": n, "seed": seed}
        for n, seed in product(sweep.sizes, seeds)
    }
    title = f"{_setting(settings, sweep)}, {repeats.seeds} initialisations"
    caption = (
        f"{title}. The mean crossing for each n, with the standard deviation of its iteration. "
        "Data and noise stay fixed. The legend counts any run without a confirmed crossing."
    )
    tables = _tables(settings, sweep.data)
    return Figure(name, "Paper", caption, "crossings", {"title": title}, cells, tables)


def _ridge(settings: Settings) -> Figure:
    ridge = settings.figure_krr
    cells = {
        paths.RIDGE.format(
            dataset=_dataset_key(settings, name), n=n, noise=ridge.noise,
            smallest=ridge.smallest_gamma, largest=ridge.largest_gamma,
        ): {"data": _title(settings.dataset(name)), "n": n}
        for name, sizes in ridge.sizes.items()
        for n in sizes
    }  # fmt: skip
    title = f"Kernel ridge regression with the NTK, noise σ = {ridge.noise}"
    caption = f"{title}. {_CURVES.format(axis='1/γ')}{_REAL}"
    options = {"title": title, "synthetic": [_title(settings.datasets.sphere)]}
    tables = _tables(settings, *ridge.sizes)
    return Figure("figure_krr", "Paper", caption, "curves", options, cells, tables)
