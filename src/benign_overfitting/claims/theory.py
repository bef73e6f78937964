"""Theorems 2 to 11, Lemmas 16 and 17, and the spectrum."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benign_overfitting.analysis.assumptions import Assumptions, Condition, readable
from benign_overfitting.analysis.paper import THEOREM_CASE
from benign_overfitting.analysis.series import lines
from benign_overfitting.claims.criteria import (
    Basis,
    Claim,
    Outcome,
    bounded,
    near,
    numbers,
    share,
    within_reach,
)

_CASE = Assumptions(**THEOREM_CASE)


def _named(table: pd.DataFrame, panel: str, start: str) -> "pd.Series[float]":
    return next(line for name, line in lines(table, panel).items() if name.startswith(start))


def _needs(conditions: list[Condition], quantity: str) -> Any:
    return max(c.limit for c in conditions if c.quantity == quantity)


def _formula(table: pd.DataFrame, orders: list[int]) -> Outcome:
    found = lines(table, "orders")
    ratios = [
        found[name][order] / found[name.replace("quadrature", "as printed")][order]
        for name in found
        if name.endswith("quadrature")
        for order in orders
    ]
    text = f"true over printed: {min(ratios):.4f} to {max(ratios):.4f}"
    return Outcome(text, share(near(ratios, 1, 1.0001)))


def _odd_orders(table: pd.DataFrame) -> Outcome:
    rows = table[
        table["series"].str.endswith("quadrature") & (table["x"] % 2 == 1) & (table["x"] > 1)
    ]
    small = rows["y"].abs() < 1e-13
    return Outcome(f"{small.sum()} of {len(small)} are zero", share(small))


def _top_eigenvalue(table: pd.DataFrame) -> Outcome:
    found = _named(table, "orders", "d = 3: quadrature")
    checks = [found.idxmax() == 1, *near(found.max(), 1 / 12, 1.0001)]
    return Outcome(f"{found.max():.5f}, at order {found.idxmax():.0f}", share(checks))


def _lemma(table: pd.DataFrame, name: str) -> Outcome:
    ratios = _named(table, "lemmas", name)
    return Outcome(f"at most {numbers(ratios.max())} of the bound", bounded(ratios, 1))


def _least_eigenvalue(table: pd.DataFrame) -> Outcome:
    least, floor = (_named(table, "least", f"d = 5: {name}") for name in ("measured", "Lemma"))
    n = least.index.max()
    text = f"{numbers(least[n])} against a floor of {numbers(floor[n])}, at n = {n:,.0f}"
    return Outcome(text, bounded(floor[n], least[n]))


def _fits_noise(table: pd.DataFrame, model: str) -> Outcome:
    risks = _named(table, "by size", model)
    text = f"best draw {numbers(risks)} for n = {numbers(risks.index)}"
    return Outcome(text, bounded(risks.iloc[-1], _CASE.epsilon))


def _under(table: pd.DataFrame, panel: str, error: str, theorem: str) -> Outcome:
    ratios = (
        _named(table, panel, error) / _named(table, panel, theorem).clip(lower=1e-100)
    ).dropna()
    return Outcome(f"at most {numbers(ratios.max())} of the bound", bounded(ratios, 1))


def _largest_n(table: pd.DataFrame) -> float:
    return float(_named(table, "by size", "ridge").index.max())


def _out_of_reach(table: pd.DataFrame, model: str, error: str) -> Outcome:
    """The error at the theorem's γ or time is reported, though the run is far too small."""
    if model == "ridge":
        conditions = _CASE.ridge()
        at = 1 / min(float(c.limit) for c in conditions if c.quantity == "gamma")
    else:
        conditions, at = _CASE.network(), float(_CASE.time)
    line = _named(table, f"{model} split", error)
    value, n, needed = np.interp(at, line.index, line), _largest_n(table), _needs(conditions, "n")
    text = f"needs n ≥ {readable(needed)}; at n = {n:,.0f} the {error} error is {numbers(value)}"
    promised = np.sqrt(_CASE.epsilon) / (2 if error == "estimation" else 1)
    return Outcome(text, within_reach(needed, n, bounded(value, promised)))


def _ridge_at_its_own_n(table: pd.DataFrame) -> Outcome:
    """K/n has mean eigenvalue 1/2n: by Jensen, ±1 noise leaves a mean risk ≥ (γ/(γ + 1/2n))²."""
    gamma = next(float(c.limit) for c in _CASE.ridge() if c.quantity == "gamma")
    n, needed = _largest_n(table), _needs(_CASE.ridge(gamma), "n")
    best = _named(table, "by size", "ridge")[n]
    floor, small = ((gamma / (gamma + 0.5 / float(size))) ** 2 for size in (needed, n))
    shown = np.floor(floor * 1e4) / 1e4
    text = (
        f"mean training risk ≥ {shown} at n = {readable(needed)}; at n = {n:,.0f} that "
        f"floor is {numbers(small)} and the best draw {numbers(best)}"
    )
    # Labels of ±1 keep the risk below 1, so the promise would cap its mean at ε + δ.
    return Outcome(text, bounded(floor, _CASE.epsilon + _CASE.delta))


def _rests_on_lemma(table: pd.DataFrame) -> Outcome:
    verdict = _least_eigenvalue(table).verdict
    return Outcome(f"Lemma 17(ii) {verdict}", verdict)


def _dense(table: pd.DataFrame) -> Outcome:
    least = min(
        line.min() for name, line in lines(table, "order 3").items() if name.startswith("n")
    )
    return Outcome(f"least excess risk {numbers(least)}", bounded(least, _CASE.epsilon))


_SETTING = "d = 5, ε = δ = 0.1"
_REACH = f"{_SETTING}, f* = x_d: a verdict needs a run as large as the assumptions demand"

CLAIMS = [
    Claim(
        "Eigenvalues of orders 0, 1 and 2",
        "Appendix D.2.3",
        "three formulas",
        Basis.FORMULA,
        "within 0.01% of quadrature, at d = 3 and 7",
        "figure_spectrum",
        partial(_formula, orders=[0, 1, 2]),
    ),
    Claim(
        "Eigenvalues of odd order from 3 are zero",
        "Appendix D.2.3",
        "0",
        Basis.FORMULA,
        "quadrature gives less than 1e-13",
        "figure_spectrum",
        _odd_orders,
    ),
    Claim(
        "Eigenvalues of even order from 4",
        "Appendix D.2.3, summary",
        "a series",
        Basis.FORMULA,
        "within 0.01% of quadrature, at d = 3 and 7",
        "figure_spectrum",
        partial(_formula, orders=[4, 6, 8]),
    ),
    Claim(
        "x₃ is a top eigenfunction at d = 3",
        "Appendix D.8",
        "λ_ε = 1/12",
        Basis.FORMULA,
        "quadrature peaks at order 1, within 0.01% of 1/12",
        "figure_spectrum",
        _top_eigenvalue,
    ),
    *(
        Claim(
            claim,
            f"Lemma {name}",
            bound,
            Basis.WITHIN,
            f"{how}no draw passes the bound, at d = 5",
            "figure_spectrum",
            partial(_lemma, name=f"{name}:"),
        )
        for name, claim, bound, how in (
            ("16(i)", "No initial neuron is long", "√(5d + 4 log m)", ""),
            (
                "16(ii)",
                "The initial kernel is near its limit",
                "2.5 √(log 2m / dm)",
                "with operators taken on a sample, ",
            ),
            ("17(i)", "The data matrix has a small norm", "2 √(n/d)", ""),
        )
    ),
    Claim(
        "The Gram matrix's least eigenvalue grows with n",
        "Lemma 17(ii)",
        "λ_min ≥ n/5d",
        Basis.WITHIN,
        "the floor holds at the largest n, at d = 5",
        "figure_spectrum",
        _least_eigenvalue,
    ),
    Claim(
        "The kernel can approximate any bounded target",
        "Section 3, equation (4.1)",
        "its space is dense in L²",
        Basis.WITHIN,
        "some n and time bring the excess risk for f* = P₃(x₃) to 0.1",
        "figure_bounds",
        _dense,
    ),
    Claim(
        "Ridge regression fits the training labels",
        "Theorem 2",
        "risk ≤ 0.1",
        Basis.WITHIN,
        f"{_SETTING}, labels ±1: some draw at the largest n has a risk of at most ε",
        "figure_bounds",
        partial(_fits_noise, model="ridge"),
    ),
    Claim(
        "Ridge regression's approximation error is small",
        "Theorem 3",
        "≤ √ε / 2",
        Basis.WITHIN,
        "at each γ, for the least ε that 1(ii) admits",
        "figure_bounds",
        partial(_under, panel="ridge split", error="approximation", theorem="Theorem 3"),
    ),
    Claim(
        "Ridge regression's estimation error is small",
        "Theorem 4",
        "≤ √ε / 2",
        Basis.WITHIN,
        "at each γ, for the least ε that 1(iii) admits",
        "figure_bounds",
        partial(_under, panel="ridge split", error="estimation", theorem="Theorem 4"),
    ),
    Claim(
        "Ridge regression generalises",
        "Theorem 5",
        "excess risk ≤ 0.1",
        Basis.OUTSIDE,
        _REACH,
        "figure_bounds",
        partial(_out_of_reach, model="ridge", error="total"),
    ),
    Claim(
        "Ridge regression overfits benignly",
        "Theorem 6",
        "both risks ≤ 0.1",
        Basis.WITHIN,
        f"{_SETTING}, labels ±1: the trace's floor on the mean training risk, at the n that "
        "Assumption 1 demands, is at most ε + δ",
        "figure_bounds",
        _ridge_at_its_own_n,
    ),
    Claim(
        "The infinitely wide network fits the training labels by time T_ε",
        "Theorem 7",
        "risk ≤ 0.1",
        Basis.OUTSIDE,
        f"{_SETTING}, labels ±1, in the limit of infinite width: "
        "some draw at the largest n has a risk of at most ε",
        "figure_bounds",
        partial(_fits_noise, model="flow"),
    ),
    Claim(
        "The proofs that the network fits the training labels are sound",
        "Theorems 7 and 11",
        "by Lemma 17(ii)",
        Basis.PROOF,
        "the lemma that they use holds",
        "figure_spectrum",
        _rests_on_lemma,
    ),
    Claim(
        "The population flow's approximation error decays",
        "Theorem 8",
        "≤ exp(−λ_ε t / 2)",
        Basis.OUTSIDE,
        "at each time, in the limit of infinite width",
        "figure_bounds",
        partial(_under, panel="flow split", error="approximation", theorem="Theorem 8"),
    ),
    Claim(
        "The network's estimation error is small",
        "Theorem 9",
        "≤ √ε / 2",
        Basis.OUTSIDE,
        _REACH,
        "figure_bounds",
        partial(_out_of_reach, model="flow", error="estimation"),
    ),
    Claim(
        "The network generalises",
        "Theorem 10",
        "excess risk ≤ 0.1",
        Basis.OUTSIDE,
        _REACH,
        "figure_bounds",
        partial(_out_of_reach, model="flow", error="total"),
    ),
    Claim(
        "The infinitely wide network overfits benignly",
        "Theorem 11",
        "both risks ≤ 0.1",
        Basis.OUTSIDE,
        "its empirical half, as for Theorem 7, on samples far smaller than it demands",
        "figure_bounds",
        partial(_fits_noise, model="flow"),
    ),
]
