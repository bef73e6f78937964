"""From options to a sweep that can run: load the data, and choose what was left open."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from benign_overfitting.arrays import Array
from benign_overfitting.data.download import fetch
from benign_overfitting.data.prepare import SPHERE_TEST_ROWS, require_rows
from benign_overfitting.data.reading import read_table
from benign_overfitting.data.selection import Selection, select
from benign_overfitting.data.split import Split
from benign_overfitting.data.table import Table
from benign_overfitting.data.uci import TABLES, Service
from benign_overfitting.errors import InputError
from benign_overfitting.experiment import Experiment, Rows, Sphere
from benign_overfitting.models.limits import require_kernel_size, require_width
from benign_overfitting.models.ntk import PAPER_RATE, stable_rate
from benign_overfitting.models.passes import choose_backend
from benign_overfitting.sweeps.options import Options

log = logging.getLogger(__name__)

_FEWEST_ROWS, _MAX_TEST_ROWS = 10, 5_000
# Default sizes stop here, so that a default sweep takes minutes at most.
_LARGEST_N, _LARGEST_SPHERE_N = 50_000, 200
_ITERATIONS, _MAX_ITERATIONS, _EXACT_ITERATIONS = 10_000, 100_000, 10_000_000
# The default number of draws is one less for each of these limits that a draw's work passes. The
# work is n² for a kernel method, and weights × n for a network.
_DRAWS, _DEAR_KERNEL, _DEAR_NETWORK = 3, (2e8, 4e8), (5e8, 2e9)


@dataclass(frozen=True)
class Prepared:
    """``options`` with every choice made, and the names of those that the sweep has ``chosen``.

    ``data`` divides the table's ``values``, if there is a table. ``file`` is where it came from.
    """

    options: Options
    chosen: list[str]
    file: Path | None
    data: Sphere | Rows
    values: tuple[Array, ...]
    data_hash: str
    notes: list[str]

    def experiment(self, n: int, noise: float, initialisation: int, draw: int) -> Experiment:
        options = self.options
        model, seed = options.model_for(initialisation + draw), options.seed + draw
        return Experiment(
            data=self.data, n=n, noise=noise, seed=seed, model=model, bias=bool(options.bias)
        )


def prepare(
    options: Options, frame: pd.DataFrame | None = None, service: Service | None = None
) -> Prepared:
    """Refuse what cannot run, before any training. ``frame`` stands in for ``options.data``."""
    choose_backend(options.device, options.backend)
    options.drawing_options  # noqa: B018  (reads the style file)
    data: Sphere | Rows
    values: tuple[Array, ...] = ()
    if options.data == "sphere" and frame is None:
        if options.target or options.features or options.exclude or options.categorical:
            raise InputError("the sphere has no columns: its target is the last coordinate")
        test_rows = options.test_rows or SPHERE_TEST_ROWS
        data = Sphere(dim=options.dim or 3, test_rows=test_rows)
        chosen: dict[str, Any] = {"test_rows": test_rows}
        largest, data_hash, notes = _LARGEST_SPHERE_N, "sphere", []
    else:
        table = _load(options, frame, service or Service())
        rows = len(table.values)
        if rows < _FEWEST_ROWS:
            raise InputError(f"the table has {rows} usable rows; a sweep needs {_FEWEST_ROWS}")
        test_rows = options.test_rows or _default_test_rows(rows)
        require_rows(max(options.sizes or [2]), rows, test_rows)
        data = Rows(table=table.sha256, shuffle=True, test_rows=test_rows, standardise="train")
        values = (table.values,)
        chosen = {
            "target": table.target,
            "features": table.features,
            "categorical": table.categorical,
            "test_rows": test_rows,
        }
        largest = min(rows - test_rows, _LARGEST_N)
        data_hash, notes = table.sha256, table.notes

    bias = chosen["bias"] = bool(values) if options.bias is None else options.bias

    def split(n: int, draw: int = 0) -> Split:
        clean = data.split(*values, n=n, seed=options.seed + draw)
        return clean.with_bias() if bias else clean

    sizes = chosen["sizes"] = options.sizes or _halvings(largest)
    if options.exact:
        work, limits = require_kernel_size(max(sizes)) ** 2, _DEAR_KERNEL
    else:
        dim = split(min(sizes)).dim
        work, limits = require_width(int(options.width), dim) * dim * max(sizes), _DEAR_NETWORK
    affordable = _DRAWS - sum(work > limit for limit in limits)
    draws = chosen["draws"] = options.draws or (1 if options.seeds > 1 else affordable)
    if options.model == "network":
        chosen |= _horizon(options)
        rates = (stable_rate(split(n, draw).x_train) for n in sizes for draw in range(draws))
        chosen["learning_rate"] = options.learning_rate or min(rates)
    if repeats := _repeated_rows(split(max(sizes))):
        notes.append(
            f"{repeats:,} of the {test_rows:,} test rows repeat a training row at n = "
            f"{max(sizes):,}, so the test risk may be too low"
        )
    for note in notes:
        log.warning("Note: %s.", note)
    left_open = [name for name in chosen if getattr(options, name) is None]
    for name in left_open:
        if value := chosen[name]:
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            log.info("Chose %s: %s", name.replace("_", " "), shown)
    file = options.file if frame is None else None
    return Prepared(
        options.model_copy(update=chosen), left_open, file, data, values, data_hash, notes
    )


def _repeated_rows(data: Split) -> int:
    """How many test samples equal a training sample, in every feature and in the target."""
    train, test = (
        pd.util.hash_pandas_object(pd.DataFrame(x).assign(y=y), index=False)
        for x, y in ((data.x_train, data.y_train), (data.x_test, data.y_test))
    )
    return int(test.isin(train).sum())


def _load(options: Options, frame: pd.DataFrame | None, service: Service) -> Selection:
    target = options.target
    if frame is not None:
        table = Table.of(frame, first_row=0)
    elif options.file:
        table = read_table(options.file, target, options.sheet, options.header)
    elif options.data in TABLES:
        bundled = TABLES[options.data]
        table = Table(pd.DataFrame(bundled.read(), columns=bundled.columns))
        target = target or bundled.columns[-1]
    else:
        table, target = _from_uci(options, service)
    return select(
        table,
        target,
        options.features,
        options.decimal,
        options.drop_incomplete,
        exclude=options.exclude,
        categorical=options.categorical,
    )


def _from_uci(options: Options, service: Service) -> tuple[Table, str | None]:
    number = options.data.removeprefix("uci:")
    if not number.isdecimal() or int(number) == 0:
        raise InputError(f"{options.data!r} is no UCI id: write it as in uci:186")
    data = fetch(int(number), **dict(service))
    targets = [] if data.targets is None else list(data.targets)
    features = [] if data.features is None else list(data.features)
    # An identifier is no feature, and a second target could give the answer away.
    others = [name for name in data.original if name not in features]
    unfit = dict.fromkeys(others, "is not listed by UCI as a feature")
    table = replace(Table.of(data.original, first_row=1), unfit=unfit)
    return table, options.target or (targets[0] if len(targets) == 1 else None)


def _default_test_rows(rows: int) -> int:
    return min(rows // 5, _MAX_TEST_ROWS)


def _halvings(largest: int) -> list[int]:
    return sorted({max(2, largest >> k) for k in range(4)})


def as_by_default(options: Options) -> list[str]:
    """The options whose value release 0.1.0 would have chosen, judged without the data."""
    horizon, largest = _default_horizon(options.exact), max(options.sizes or [0])
    names = list(horizon) if options.model_dump(include=set(horizon)) == horizon else []
    all_rows = _default_test_rows(largest + (options.test_rows or 0)) == options.test_rows
    cap = 4_000 if options.exact else _LARGEST_N
    capped = largest == (_LARGEST_SPHERE_N if options.data == "sphere" else cap)
    if options.sizes == _halvings(largest) and (all_rows or capped):
        names.append("sizes")
    if options.learning_rate == PAPER_RATE:
        names.append("learning_rate")
    return names


def _default_horizon(exact: bool) -> dict[str, int]:
    shortest, longest = (_EXACT_ITERATIONS,) * 2 if exact else (_ITERATIONS, _MAX_ITERATIONS)
    return {"iterations": shortest, "max_iterations": longest}


def _horizon(options: Options) -> dict[str, int]:
    """A given number of iterations is exact, unless a greater limit comes with it."""
    shortest, longest = _default_horizon(options.exact).values()
    longest = options.max_iterations or options.iterations or longest
    shortest = options.iterations or min(shortest, longest)
    if longest < shortest:
        raise InputError(f"max_iterations ({longest:,}) is less than iterations ({shortest:,})")
    return {"iterations": shortest, "max_iterations": longest}
