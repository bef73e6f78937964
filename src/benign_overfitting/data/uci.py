"""The two UCI tables: their columns, their pinned values and their bundled copies."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError
from benign_overfitting.files import BUNDLED
from benign_overfitting.validation import Count, Positive, Strict


class Service(Strict):
    """How UCI's service is asked. ``timeout`` is the longest silence, in seconds."""

    api_url: str | None = None
    timeout: Positive = 30
    attempts: Count = 3


@dataclass(frozen=True)
class UciTable:
    """``columns`` are the features and then the target, named as the UCI service names them."""

    title: str
    id: int
    rows: int
    distinct_rows: int
    columns: tuple[str, ...]
    digest: str
    files: tuple[str, ...]
    separator: str
    header_rows: int
    first_column: int

    @property
    def paths(self) -> list[Path]:
        """The bundled files, in the order in which their rows are joined."""
        return [BUNDLED / "data" / name for name in self.files]

    def read(self) -> Array:
        """The bundled table's values."""
        wanted = range(self.first_column, self.first_column + len(self.columns))
        origin = " and ".join(map(str, self.paths))
        try:
            parts = [
                np.loadtxt(
                    path, delimiter=self.separator, skiprows=self.header_rows, usecols=wanted
                )
                for path in self.paths
            ]
        except ValueError as error:
            raise InputError(f"{origin}: the {self.title} table is damaged: {error}") from error
        return self.checked(np.vstack(parts), origin)

    def write(self, path: Path, values: Array) -> None:
        """Store ``values`` as a CSV with a header, to the ten digits that are pinned."""
        np.savetxt(path, values, "%.10g", ",", header=",".join(self.columns), comments="")

    def checked(self, values: Array, origin: str) -> Array:
        """``values``, if they are the pinned ones."""
        if len(values) < self.rows or np.isnan(values[-1]).any():
            raise InputError(
                f"{origin}: the {self.title} table is truncated: it has "
                f"{np.isfinite(values).all(axis=1).sum():,} whole rows of {self.rows:,}"
            )
        # Ten digits: parsers may differ in a float's last bit.
        text = ",".join(f"{value:.10g}" for value in values.flat)
        if (digest := hashlib.sha256(text.encode()).hexdigest()) != self.digest:
            raise InputError(
                f"{origin}: the {self.title} table has changed: its {len(values):,} rows hash to "
                f"{digest[:12]}…, and the pinned {self.rows:,} rows to {self.digest[:12]}…"
            )
        return values


def read_stored(path: str | Path) -> Array:
    """The values that :meth:`UciTable.write` stored."""
    return np.loadtxt(path, delimiter=",", skiprows=1)


TABLES = {
    "abalone": UciTable(
        title="Abalone",
        id=1,
        rows=4177,
        distinct_rows=4177,
        columns=(
            "Length",
            "Diameter",
            "Height",
            "Whole_weight",
            "Shucked_weight",
            "Viscera_weight",
            "Shell_weight",
            "Rings",
        ),
        digest="453b745cd470db9a891323ca3d3711b737935fc946f4166b7348b081200b7f8d",
        files=("abalone.data",),
        separator=",",
        header_rows=0,
        first_column=1,  # after Sex
    ),
    "wine": UciTable(
        title="Wine Quality",
        id=186,
        rows=6497,
        distinct_rows=5318,
        columns=(
            "fixed_acidity",
            "volatile_acidity",
            "citric_acid",
            "residual_sugar",
            "chlorides",
            "free_sulfur_dioxide",
            "total_sulfur_dioxide",
            "density",
            "pH",
            "sulphates",
            "alcohol",
            "quality",
        ),
        digest="436df0ebe7b91ea1a9a251d4fb11016a24a5400ba13c0dd58898493bf8fe91ed",
        files=("winequality-red.csv", "winequality-white.csv"),
        separator=";",
        header_rows=1,
        first_column=0,
    ),
}
