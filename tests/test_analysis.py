import math

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benign_overfitting.analysis.assumptions import Assumptions
from benign_overfitting.analysis.crossings import find_crossing, find_trough
from benign_overfitting.analysis.spectrum import ntk_eigenvalue
from benign_overfitting.analysis.summaries import least_larger_risk, summarise

TIMES = [1, 10, 100, 1000]


def curves(gaps, times=TIMES):
    return pd.DataFrame({"iteration": times, "train_risk": 2.0, "test_risk": 2 + np.array(gaps)})


@pytest.mark.parametrize(
    ("gaps", "status", "iteration"),
    [
        ([-1, 1, 1, 1], "crossed", 10**0.5),
        ([-1, 1, -1, 3], "crossed", 10**2.25),
        ([1, -1, 0, 0], "crossed", 100),
        ([-1, -1, -3, 1], "unconfirmed", 10**2.75),
        ([-1, -1, -11, 9], "unconfirmed", 10**2.55),
        ([-1, -1, -1, 1], "crossed", 10**2.5),
        ([0, 1, 1, 1], "from_start", math.nan),
        ([1, 1, 1, -1], "never", math.nan),
    ],
)
def test_the_four_statuses(gaps, status, iteration):
    crossing = find_crossing(curves(gaps))
    assert crossing.status == status
    assert crossing.iteration == pytest.approx(iteration, nan_ok=True)


def test_the_risk_at_a_crossing_lies_on_both_curves():
    run = pd.DataFrame({"iteration": [1, 16], "train_risk": [5.0, 1.0], "test_risk": [4.0, 4.0]})
    assert (find_crossing(run).iteration, find_crossing(run).risk) == (2, 4)


def test_a_crossing_in_the_first_step_and_on_a_ridge_path():
    assert find_crossing(curves([-1, 3, 3, 3], [0, 1, 2, 3])).status == "from_start"
    assert find_crossing(curves([-1, -1, 1, 1], [0, 1, 2, 9])).iteration == 2**0.5
    path = curves([1, 1, 1, -1], [0.001, 0.01, 0.1, 1]).rename(columns={"iteration": "gamma"})
    assert find_crossing(path).iteration == pytest.approx(10**0.5)


@given(st.lists(st.integers(-3, 3), min_size=4, max_size=4))
def test_the_test_risk_stays_above_after_a_crossing(gaps):
    run, crossing = curves(gaps), find_crossing(curves(gaps))
    later = run[run.iteration > crossing.iteration]
    assert (later.test_risk >= later.train_risk).all()
    assert find_trough(run).test_risk == 2 + min(gaps)
    assert least_larger_risk(run) == 2 + max(0, min(gaps))


def test_no_run_leaves_a_mean_unreported():
    statuses = ["crossed", "crossed", "unconfirmed", "never"]
    runs = pd.DataFrame({"n": 5, "iteration": [1, 3, 900, np.nan], "risk": 1.0, "status": statuses})
    row = summarise(runs).iloc[0]
    assert (row.iteration, row.iteration_sd) == (2, pytest.approx(2**0.5))
    assert (row.crossed, row.unconfirmed, row.never, row.from_start) == (2, 1, 1, 0)


def inequalities(case, gamma, n):
    """Assumptions 1 to 3 as the paper writes them, term by term, for f* = x_d."""
    d, e, delta, c = case.dim, mp.mpf(case.epsilon), mp.mpf(case.delta), case.constant
    lam, log, root = mp.mpf(1) / (4 * d), mp.log, mp.sqrt
    t = 2 / lam * log(2 / root(e))
    depth = next(u for u in range(1, 9999) if (8 * t / d) ** u / mp.factorial(u) <= root(e) / 14)
    assert (case.time, case.depth) == (pytest.approx(t), depth)
    conditioned = lambda n: root(n) - c * root(d) >= 2 / root(5) * root(n)  # noqa: E731
    return {
        ("1(i)", "d"): lambda d: mp.exp(-d) <= delta / 4,
        ("1(i)", "n"): conditioned,
        ("1(i)", "gamma"): lambda g: (g / (g + mp.mpf(1) / (5 * d))) ** 2 <= e,
        ("1(ii)", "gamma"): lambda g: g * 4 * max(0, 1 - root(e * d / 8)) ** 2 <= e / 8,
        ("1(iii)", "n"): lambda n: n >= 16 * (1 + 1 / gamma) ** 2 * log(4 / delta) / gamma**2 / e,
        ("2(i)", "d"): lambda d: mp.exp(-d) <= delta / 12,
        ("2(ii)", "n"): conditioned,
        ("2(ii)", "m"): lambda m: n * (root(2) * mp.e) ** (-m / 40) <= delta / 6,
        ("2(iii)", "n"): lambda n: 2 * depth / n <= delta / 6,
        ("3(i)", "m"): lambda m: 4 * (34 + root(log(m))) * root(d / m) <= 1 / 10 - 1 / 16,
        ("3(ii)", "m"): lambda m: (
            lam
            >= 10 * root(log(2 * m) / (m * d))
            + 2 / (root(m * d**3) * lam) * (3 * root(2) + root(log(m)))
        ),
        ("3(iii)", "n"): lambda n: (
            8
            / root(d)
            * mp.fsum(
                (2 * t) ** u / mp.factorial(u) * root(log(n * u) / mp.floor(n / u))
                for u in range(1, depth + 1)
            )
            <= root(e) / 14
        ),
        ("3(iv)", "m"): lambda m: (
            (6 + root(2 * log(m)))
            / (root(m * d) * lam)
            * mp.fsum((t / d) ** u / mp.factorial(u) for u in range(2, depth + 1))
            <= root(e) / 14
        ),
    }


@pytest.mark.parametrize(
    "case",
    [Assumptions(3, 0.1, 0.1), Assumptions(5, 0.5, 0.01, constant=2), Assumptions(50, 1e-3, 1e-6)],
)
def test_each_limit_meets_its_inequality_and_one_percent_less_does_not(case):
    written = inequalities(case, mp.mpf(0.002), 5000)
    conditions = [*case.ridge(0.002), *case.network(5000)]
    assert {(c.name, c.quantity) for c in conditions} == set(written)
    for c in conditions:
        inside, outside = (1 - 1e-9, 1.01) if c.quantity == "gamma" else (1 + 1e-9, 0.99)
        holds = written[c.name, c.quantity]
        assert holds(c.limit * inside), c
        assert not holds(
            c.limit * outside if c.quantity == "gamma" else mp.floor(c.limit * 0.99)
        ), c


def test_the_calculator_says_which_conditions_a_run_meets(benign):
    arguments = ("assumptions", "--epsilon", 0.1, "--delta", 0.1)
    status, text = benign(*arguments, "--dim", 3, "--n", 400, "--width", 750_000)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert status == 0
    assert {"T_ε = 44.2666", "U_ε = 321", "2(i) d ≥ 5 NOT met by 3"} <= set(lines)
    assert "2(ii) n ≥ 270 met by 400" in lines
    assert benign(*arguments, "--dim", 500)[0] == 0
    assert "cannot learn" in benign(*arguments, "--dim", 3, "--order", 3)[1]
    # Here the target's whole norm is within the tolerance of (4.1).
    assert "λ_ε = 0.025\n" in benign(*arguments, "--dim", 10, "--order", 3)[1]
    tiny = ("assumptions", "--epsilon", 1e-12, "--delta", 0.1, "--dim", 50, "--order", 8)
    assert "past the limit" in benign(*tiny)[1]


@pytest.mark.parametrize(("dim", "order"), [(10**12, 2), (10**18, 4), (3, 10**12), (1000, 100)])
def test_eigenvalues_keep_their_digits_at_a_large_dimension_or_order(dim, order):
    with mp.workdps(60):
        d, h = mp.mpf(dim), mp.mpf(order)
        ratio = mp.gammaprod([d / 2, (h - 1) / 2], [(h + d + 1) / 2])
        expected = float((h**2 + (d - 2) * h + 1) * (ratio / (4 * mp.pi)) ** 2)
    np.testing.assert_allclose(ntk_eigenvalue(dim, order), expected, rtol=1e-9)
