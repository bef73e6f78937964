"""The theorems, the lemmas and the spectrum. docs/proofs.md has the proof behind each failure."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.assumptions import Assumptions, Condition
from benign_overfitting.analysis.bounds import network_bound, ridge_bound
from benign_overfitting.analysis.paper import THEOREM_CASE
from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import Claim, Outcome, at_most

_CASE = Assumptions(**THEOREM_CASE)
_EXACT = 1e-4
_Theory = partial(Claim, group="Theory")


def _named(table: pd.DataFrame, panel: str, start: str) -> pd.Series[float]:
    return next(line for name, line in lines(table, panel).items() if name.startswith(start))


def _needs(conditions: list[Condition], quantity: str, *names: str) -> Any:
    chosen = (c for c in conditions if c.quantity == quantity and (not names or c.name in names))
    return max(c.limit for c in chosen)


def _formula(table: pd.DataFrame, orders: list[int]) -> Outcome:
    """A formula that is off by one constant factor is a slip of the pen."""
    found = lines(table, "orders")
    ratios = [
        found[name][order] / found[name.replace("quadrature", "as printed")][order]
        for name, order in product(found, orders)
        if name.endswith("quadrature")
    ]
    if np.allclose(ratios, 1, _EXACT):
        return Outcome("holds", float(np.mean(ratios)))
    return Outcome("erratum" if np.allclose(ratios, ratios[0], _EXACT) else "fails", max(ratios))


def _odd_orders(table: pd.DataFrame) -> Outcome:
    rows = table[table["series"].str.endswith("quadrature")].query("x % 2 == 1 and x > 1")
    return at_most(rows["y"].abs().max().round(13), 0)


def _top_eigenvalue(table: pd.DataFrame) -> Outcome:
    tops = [4 * d * _named(table, "orders", f"d = {d}: quadrature").max() for d in (3, 7)]
    return Outcome("holds" if np.allclose(tops, 1, _EXACT) else "fails", max(tops))


def _lemma(table: pd.DataFrame, name: str) -> Outcome:
    return at_most(_named(table, "lemmas", name).max(), 1)


def _least_eigenvalue(divisor: int, diagonal: float) -> Callable[..., Outcome]:
    """No lower bound on an eigenvalue can pass the mean of the diagonal."""
    return lambda _: at_most(
        float(_needs(_CASE.ridge(), "n", "1(i)")) / divisor / _CASE.dim / diagonal, 1
    )


def _under(table: pd.DataFrame, panel: str, error: str, theorem: str) -> Outcome:
    ratios = _named(table, panel, error) / _named(table, panel, theorem).clip(lower=1e-100)
    return at_most(ratios.max(), 1)


def _too_small(
    conditions: Callable[[], list[Condition]], panel: str, error: str
) -> Callable[..., Outcome]:
    """A theorem about a sample far larger than ours. One that was large enough would be judged."""

    def test(table: pd.DataFrame) -> Outcome:
        needed, reached = _needs(conditions(), "n"), _named(table, "by size", "ridge").index.max()
        promised = math.sqrt(_CASE.epsilon) / (2 if error == "estimation" else 1)
        judged = at_most(_named(table, panel, error).min(), promised).verdict
        return Outcome(judged if reached >= needed else "untestable", math.log10(needed))

    return test


def _ridge_fits(names: tuple[str, ...]) -> Callable[..., Outcome]:
    """Labels of ±1 keep the risk below 1, so the promise would cap its mean at ε + δ."""
    gamma = next(float(c.limit) for c in _CASE.ridge() if c.quantity == "gamma")
    n = float(_needs(_CASE.ridge(gamma), "n", *names))
    return lambda _: at_most(ridge_bound(n, gamma), _CASE.epsilon + _CASE.delta)


def _network_fits(n: Callable[[], float]) -> Callable[..., Outcome]:
    return lambda _: at_most(network_bound(_CASE.dim, n(), float(_CASE.time)), _CASE.epsilon)


def _order_three(table: pd.DataFrame) -> Outcome:
    measured = (line for name, line in lines(table, "order 3").items() if name.startswith("n"))
    return at_most(min(line.min() for line in measured), _CASE.epsilon)


def _implies(quantity: str, strong: str, *weak: str) -> Outcome:
    """The most that the ``weak`` conditions demand, over the ``strong`` one's, in nine cases."""
    cases = [Assumptions(d, e, 0.1).network() for d, e in product((5, 20, 100), (0.9, 0.1, 0.001))]
    return at_most(
        max(float(_needs(c, quantity, *weak) / _needs(c, quantity, strong)) for c in cases), 1
    )


def _samples_imply(_: pd.DataFrame) -> Outcome:
    outcome = _implies("n", "3(iii)", "2(ii)", "2(iii)")
    return replace(outcome, verdict="erratum") if outcome.verdict == "holds" else outcome


def _well_specified(table: pd.DataFrame) -> Outcome:
    runs = table[table["regime"] == "linear"]
    best = runs.loc[runs.groupby("n")["test_risk"].idxmin()]
    if len(best) < 2:
        return Outcome("untestable")
    trends = (
        best["train_risk"].is_monotonic_increasing and best["test_risk"].is_monotonic_decreasing
    )
    sizes = best["iteration"].nunique()
    return Outcome("holds" if trends and sizes == 1 else "fails", sizes)


_QUADRATURE = "quadrature over the printed formula, at d = 3 and 7"
_OF_BOUND, _NEVER_PAST = "largest value over its bound", "at most 1"
_TRACE = "claimed bound over the mean of the diagonal, at the least n allowed"
_NEEDED, _LARGE_ENOUGH = "log₁₀ of the n that it demands", "a run of that size meets the bound"
_RIDGE_BOUND = "proved lower bound on the mean training risk on pure noise, at the least n allowed"
_FAILS_TO_FIT = "On labels that are pure noise, the training risk tends to 1 as n grows."

CLAIMS = [
    _Theory(
        "Eigenvalues of orders 0, 1 and 2",
        "Appendix D.2.3",
        _QUADRATURE,
        "within 0.01% of 1",
        "The three formulas are right.",
        "A formula is wrong.",
        "figure_spectrum",
        partial(_formula, orders=[0, 1, 2]),
        basis="calculated",
    ),
    _Theory(
        "Eigenvalues of odd order from 3 are zero",
        "Appendix D.2.3",
        "largest such eigenvalue by quadrature",
        "zero to 13 places",
        "They are zero.",
        "Some are not zero.",
        "figure_spectrum",
        _odd_orders,
        basis="calculated",
    ),
    _Theory(
        "Eigenvalues of even order from 4",
        "Appendix D.2.3",
        _QUADRATURE,
        "within 0.01% of 1",
        "The series is right.",
        "The summary's series is off by a constant factor, which the derivation above it has "
        "right.",
        "figure_spectrum",
        partial(_formula, orders=[4, 6, 8]),
        basis="calculated",
    ),
    _Theory(
        "The top eigenvalue is 1/4d",
        "Lemma 15(i)",
        "4d times the top eigenvalue, at d = 3 and 7",
        "within 0.01% of 1",
        "The top eigenvalue is 1/4d.",
        "The top eigenvalue is another.",
        "figure_spectrum",
        _top_eigenvalue,
        basis="calculated",
    ),
    *(
        _Theory(
            claim,
            f"Lemma {name}",
            _OF_BOUND,
            _NEVER_PAST,
            "No draw passes the bound.",
            "A draw passes the bound.",
            "figure_spectrum",
            partial(_lemma, name=f"{name}:"),
        )
        for name, claim in {
            "15(ii)": "A network's own kernel has norm at most 1/2d",
            "16(i)": "No initial neuron is long",
            "16(ii)": "The initial kernel is near its limit",
            "17(i)": "The data matrix has a small norm",
        }.items()
    ),
    *(
        _Theory(
            f"The least eigenvalue of {matrix} is at least n/{divisor}d",
            f"Lemma {name}",
            _TRACE,
            _NEVER_PAST,
            "The trace leaves room for this bound.",
            "The least eigenvalue cannot pass the mean of the diagonal, which does not grow "
            "with n.",
            "figure_spectrum",
            _least_eigenvalue(divisor, diagonal),
            basis="proved",
        )
        for name, matrix, divisor, diagonal in (
            ("17(ii)", "the Gram matrix", 5, 0.5),
            ("18(i)", "the initial kernel", 10, 1),
            ("20(ii)", "the kernel in training", 16, 1),
        )
    ),
    _Theory(
        "Any bounded target can be learnt",
        "Sections 1, 3 and 4.2",
        "least excess risk for f* = P₃(x₃), at any n and time",
        "at most 0.1",
        "This target is learnt.",
        "Without biases f(x) − f(−x) is linear, so neither the network nor its kernel learns "
        "an odd target of higher order.",
        "figure_bounds",
        _order_three,
        basis="proved",
    ),
    _Theory(
        "Ridge regression fits the training labels",
        "Theorem 2",
        _RIDGE_BOUND,
        "at most ε + δ = 0.2",
        "Our bound leaves room for the theorem.",
        _FAILS_TO_FIT,
        "figure_bounds",
        _ridge_fits(("1(i)",)),
        basis="proved",
    ),
    _Theory(
        "Ridge regression's approximation error is small",
        "Theorem 3",
        _OF_BOUND,
        _NEVER_PAST,
        "The error is within the bound at every γ.",
        "The error passes the bound.",
        "figure_bounds",
        partial(_under, panel="ridge split", error="approximation", theorem="Theorem 3"),
        basis="calculated",
    ),
    _Theory(
        "Ridge regression's estimation error is small",
        "Theorem 4",
        _OF_BOUND,
        _NEVER_PAST,
        "The error is within the bound at every γ.",
        "The error passes the bound.",
        "figure_bounds",
        partial(_under, panel="ridge split", error="estimation", theorem="Theorem 4"),
    ),
    _Theory(
        "Ridge regression generalises",
        "Theorem 5",
        _NEEDED,
        _LARGE_ENOUGH,
        "It does.",
        "It does not.",
        "figure_bounds",
        _too_small(_CASE.ridge, "ridge split", "total"),
    ),
    _Theory(
        "Ridge regression overfits benignly",
        "Theorem 6",
        _RIDGE_BOUND,
        "at most ε + δ = 0.2",
        "Our bound leaves room for the theorem.",
        "Its half about the training risk is Theorem 2, and fails at the far larger n "
        "demanded here too.",
        "figure_bounds",
        _ridge_fits(()),
        basis="proved",
    ),
    _Theory(
        "The network fits the training labels by time T_ε",
        "Theorem 7",
        "proved lower bound on the training risk on pure noise, at n = 1,000,000",
        "at most ε = 0.1",
        "Our bound leaves room for the theorem.",
        "On labels that are pure noise, the training risk at T_ε tends to 1 as n grows, at "
        "every width.",
        "figure_bounds",
        _network_fits(lambda: 1e6),
        basis="proved",
    ),
    _Theory(
        "The population flow's approximation error decays",
        "Theorem 8",
        f"{_OF_BOUND}, at infinite width",
        _NEVER_PAST,
        "The error is within the bound at every time.",
        "The error passes the bound.",
        "figure_bounds",
        partial(_under, panel="flow split", error="approximation", theorem="Theorem 8"),
        basis="calculated",
    ),
    _Theory(
        "The network's estimation error is small (its proof uses Lemma 20)",
        "Theorem 9",
        _NEEDED,
        _LARGE_ENOUGH,
        "It is.",
        "It is not.",
        "figure_bounds",
        _too_small(_CASE.network, "flow split", "estimation"),
    ),
    _Theory(
        "The network generalises (its proof uses Theorem 9)",
        "Theorem 10",
        _NEEDED,
        _LARGE_ENOUGH,
        "It does.",
        "It does not.",
        "figure_bounds",
        _too_small(_CASE.network, "flow split", "total"),
    ),
    _Theory(
        "The network overfits benignly",
        "Theorem 11",
        "proved lower bound on the training risk on pure noise, at the least n allowed",
        "at most ε = 0.1",
        "Our bound leaves room for the theorem.",
        "Its half about the training risk is Theorem 7, and fails at the far larger n "
        "demanded here too.",
        "figure_bounds",
        _network_fits(lambda: float(_needs(_CASE.network(), "n"))),
        basis="proved",
    ),
    _Theory(
        "Assumption 3(iv) implies 3(i) and 3(ii)",
        "Section 4.1",
        "the width that those demand over 3(iv)'s, in nine cases",
        _NEVER_PAST,
        "It demands the greater width in every case.",
        "It does not always demand the greater width.",
        "figure_bounds",
        lambda _: _implies("m", "3(iv)", "3(i)", "3(ii)"),
        basis="calculated",
    ),
    _Theory(
        "Assumption 3(iii) implies (ii)",
        "Section 4.1",
        "the n that Assumption 2 demands over 3(iii)'s, in nine cases",
        _NEVER_PAST,
        "It does.",
        "It bounds only n, while 2(ii) and 3(ii) both bound m. The sentence can only mean "
        "the demands on n.",
        "figure_bounds",
        _samples_imply,
        basis="calculated",
    ),
    _Theory(
        "In a well-specified model the trough stays, and its training risk rises",
        "Section 2, Figure 1(c)",
        "number of model sizes that are best for some n, in means of 200 draws",
        "one, with a rising training risk and a falling excess risk",
        "One model size is best at every n, and its training risk rises towards the noise.",
        "The best model size changes with n, or its risks do not move as claimed.",
        "figure1",
        _well_specified,
    ),
]
