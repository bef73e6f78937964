"""The kinds of criterion by which a claim is judged."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Verdict = Literal["holds", "partly", "fails", "untestable"]
# A change of risk counts from twice the trainer's accuracy.
MARGIN = 0.01


class Basis(StrEnum):
    """What a verdict rests on. A counterexample, a gap and mere evidence are different things."""

    EXPERIMENT = "Experiment"
    WITHIN = "Within the assumptions"
    OUTSIDE = "Outside the assumptions"
    PROOF = "Gap in a proof"
    FORMULA = "Formula"


@dataclass(frozen=True)
class Outcome:
    measured: str
    verdict: Verdict


@dataclass(frozen=True)
class Claim:
    """``test`` takes the table of the figure that ``rule`` builds, and then those of ``also``."""

    claim: str
    source: str
    paper: str
    basis: Basis
    criterion: str
    rule: str
    test: Callable[..., Outcome]
    also: tuple[str, ...] = ()

    def decide(self, tables: Mapping[str, pd.DataFrame]) -> Outcome:
        """The outcome on these figures' tables."""
        return self.test(*(tables[name] for name in (self.rule, *self.also)))


def share(checks: Iterable[Any]) -> Verdict:
    """``holds`` if all checks pass, ``fails`` if none does, ``untestable`` if there are none."""
    passed = [bool(check) for check in checks]
    if not passed:
        return "untestable"
    return "holds" if all(passed) else "partly" if any(passed) else "fails"


def rises(values: ArrayLike) -> list[bool]:
    """For each step, whether it goes up by the margin. A step with a missing end does not."""
    v = np.asarray(values, float)
    return list(v[1:] > v[:-1] + MARGIN * np.abs(v[:-1]))


def falls(values: ArrayLike) -> list[bool]:
    """For each step, whether it goes down by the margin."""
    return rises(-np.asarray(values, float))


def near(measured: ArrayLike, expected: ArrayLike, factor: float) -> list[bool]:
    """For each value, whether it is within ``factor`` of what was expected, either way."""
    ratio = np.atleast_1d(np.divide(measured, expected))
    return list((ratio <= factor) & (ratio >= 1 / factor))


def bounded(values: ArrayLike, bounds: ArrayLike) -> Verdict:
    """One value past its bound refutes a bound."""
    return "holds" if np.all(np.less_equal(values, bounds)) else "fails"


def within_reach(needed: Any, reached: float, verdict: Verdict) -> Verdict:
    """``verdict`` counts only from a run as large as the theorem demands."""
    return verdict if reached >= needed else "untestable"


def numbers(values: ArrayLike, joint: str = " → ") -> str:
    """Values as text: three digits, or whole numbers from 100."""

    def one(value: float) -> str:
        return (
            "none" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        )

    return joint.join(map(one, np.atleast_1d(np.asarray(values, float))))
