"""The kinds of criterion by which a claim is judged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from benign_overfitting.claims.estimates import Estimate

Verdict = Literal["holds", "fails", "inconclusive", "untestable", "erratum"]
Group = Literal["Experiments", "Theory", "Lecture"]
# The least effect that counts, on a log scale. It is twice the accuracy of the training.
MARGIN = 0.01
MIN_DRAWS = 5


@dataclass(frozen=True)
class Outcome:
    """A verdict with its number. Over ``draws`` that is a mean, with its 95% interval."""

    verdict: Verdict
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    draws: float = math.nan


@dataclass(frozen=True)
class Claim:
    """``test`` takes the table of the figure that ``rule`` builds.

    ``quantity`` says what its number is, and ``criterion`` when the claim holds. ``if_true`` and
    ``if_false`` are the finding for each of the two clear outcomes.
    """

    claim: str
    source: str
    quantity: str
    criterion: str
    if_true: str
    if_false: str
    rule: str
    test: Callable[..., Outcome]
    group: Group = "Experiments"
    basis: Literal["measured", "calculated", "proved"] = "measured"

    def finding(self, verdict: Verdict) -> str:
        undecided = {
            "inconclusive": "The draws cannot tell.",
            "untestable": "No run here meets the claim's conditions.",
        }
        return self.if_true if verdict == "holds" else undecided.get(verdict, self.if_false)


def within(values: ArrayLike, low: float = -math.inf, high: float = math.inf) -> Outcome:
    """Judge the mean of ``values``, one for each draw, against a range.

    The claim holds if the mean's whole interval is inside the range, and fails if none of it is.
    """
    return estimate_within(Estimate.of(values), low, high)


def estimate_within(found: Estimate, low: float = -math.inf, high: float = math.inf) -> Outcome:
    """The same for a mean whose interval is known."""
    verdict: Verdict = "inconclusive" if found.draws else "untestable"
    if found.draws >= MIN_DRAWS:
        if low < found.low and found.high < high:
            verdict = "holds"
        elif found.high <= low or high <= found.low:
            verdict = "fails"
    return Outcome(verdict, found.mean, found.low, found.high, found.draws)


def rises(slopes: ArrayLike) -> Outcome:
    return within(slopes, low=MARGIN)


def falls(slopes: ArrayLike) -> Outcome:
    return within(slopes, high=-MARGIN)


def at_most(value: float, bound: float) -> Outcome:
    """One value past its bound refutes a bound."""
    return Outcome("holds" if value <= bound else "fails", float(value))
