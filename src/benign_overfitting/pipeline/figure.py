"""A figure, as the workflow plans it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from benign_overfitting.sweeps.options import Options

Group = Literal["Paper", "Replication", "Lecture", "Own data"]


@dataclass(frozen=True)
class Figure:
    """Its table stacks ``cells`` (path → labels), or comes from ``sweep``; ``plot`` draws it."""

    name: str
    group: Group
    caption: str
    plot: str
    options: dict[str, Any]
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)
    tables: tuple[str, ...] = ()  # the raw tables behind it
    sweep: Options | None = None


@dataclass(frozen=True)
class Part:
    """One call of ``function`` in the module ``studies.<study>``, on the raw ``tables``."""

    study: str
    function: str
    settings: dict[str, Any]
    tables: tuple[str, ...] = ()
    largest_gram: int = 0  # the largest n whose kernel it factorises
