"""Experiments beyond the paper's figures. Each folder here is one study, and makes one figure.

| File in the folder | Holds |
|---|---|
| ``__init__.py`` | The title and caption, as its docstring, and ``Settings``, a :class:`Study` |
| ``compute.py`` | ``table``, or the other functions that its parts name. Each returns a table |
| ``draw.py`` | ``draw(table, title)``, which returns the matplotlib figure |
| ``claims.py`` | Optionally ``CLAIMS``, which join the ledger |
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from benign_overfitting.experiment import Rows, Sphere, Training
from benign_overfitting.models.limits import require_dense, require_kernel_size, require_width
from benign_overfitting.validation import Count, Seed, Strict, Values, Whole

Width = Annotated[Whole, AfterValidator(lambda width: require_width(width, 1))]
# A sample size for ridge regression or infinite width.
KernelSize = Annotated[Count, AfterValidator(require_kernel_size)]
# A sample size whose whole spectrum is needed.
DenseSize = Annotated[Count, AfterValidator(require_dense)]


class Shared(Strict):
    """The settings at the top of the config, which hold for every figure."""

    seed: Seed
    training: Training
    abalone: Rows
    wine: Rows
    sphere: Sphere


class Part(Strict):
    """One job: ``function`` of compute.py, called with the ``tables``' values and ``arguments``.

    ``largest_n`` is that of its kernel methods, and sizes its request for memory. ``labels``
    become further columns of its rows.
    """

    arguments: dict[str, Any]
    function: str = "table"
    tables: tuple[str, ...] = ()
    largest_n: int = 0
    labels: dict[str, Any] = Field(default={})

    @property
    def title(self) -> str:
        return f"{self.function.replace('_', ' ')}, seed {self.arguments.get('seed')}"

    @property
    def training(self) -> Training:
        training: Training = self.arguments.get("training", Training())
        return training


class Study(Strict):
    """A study's entry in the config. If every field has a default, the entry may be left out."""

    # The figure's name, if it is not figure_FOLDER.
    figure: ClassVar[str | None] = None
    group: ClassVar[str] = "Replication"
    # The columns that tell its rows apart. The last one runs along a curve.
    key_columns: ClassVar[tuple[str, ...]] = ("panel", "series", "x")
    # Further subpackages and libraries that compute.py imports, so that their changes are seen.
    packages: ClassVar[tuple[str, ...]] = ()
    libraries: ClassVar[tuple[str, ...]] = ()

    def parts(self, shared: Shared) -> Iterator[Part]:
        """The jobs whose tables, one below the other, make the figure's. They run side by side."""
        yield Part(arguments=dict(self) | {"seed": shared.seed})

    def drawing_options(self, shared: Shared) -> dict[str, Any]:
        """The arguments of ``draw`` beside the table and the title."""
        return {}

    @classmethod
    def folder(cls) -> str:
        return cls.__module__.rpartition(".")[2]


class Repeated(Study):
    """A study that is run ``draws`` times, each with a seed of its own and a job of its own."""

    draws: Count = 5

    def arguments(self, shared: Shared) -> dict[str, Any]:
        """Those of ``table``, beside the seed."""
        return self.model_dump(exclude={"draws"})

    def parts(self, shared: Shared) -> Iterator[Part]:
        for draw in range(self.draws):
            arguments = self.arguments(shared) | {"seed": shared.seed + draw}
            yield Part(arguments=arguments, labels={"draw": draw})


class Draws(Strict):
    """Sample sizes, each drawn ``draws`` times."""

    sizes: Values[KernelSize]
    draws: Count


def find_studies() -> dict[str, type[Study]]:
    """Each study's ``Settings``, by the name of its figure."""
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    studies = [import_module(f"{__name__}.{folder}").Settings for folder in folders]
    return {study.figure or f"figure_{study.folder()}": study for study in studies}
