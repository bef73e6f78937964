"""``benign assumptions``."""

from typing import Any

from benign_overfitting.analysis.assumptions import Assumptions, readable
from benign_overfitting.arrays import whole_number


def run(n: float | None, width: float | None, gamma: float | None, **problem: Any) -> int:
    case = Assumptions(**problem)
    for name, size in (("n", n), ("width", width)):
        if size is not None:
            whole_number(name, size, 1)
    given = {"d": case.dim, "n": n, "m": width, "gamma": gamma}
    sections = {
        "Kernel ridge regression (Assumption 1)": case.ridge(gamma),
        "The network (Assumptions 2 and 3)": case.network(n),
    }
    print(f"Target of order {case.order}, C = {case.constant:g}")
    print(f"λ_ε = {case.eigenvalue:.6g}\nT_ε = {float(case.time):.6g}\nU_ε = {case.depth:,}")
    for title, conditions in sections.items():
        print(f"\n{title}")
        for c in conditions:
            demand = f"{'γ ≤' if c.quantity == 'gamma' else f'{c.quantity} ≥'} {readable(c.limit)}"
            value = given[c.quantity]
            verdict = (
                "" if value is None else f"{'met' if c.holds(value) else 'NOT met'} by {value:g}"
            )
            print(f"  {c.name:7}{demand:24}{verdict}".rstrip())
    print(f"\n1(iii) is at {'the given' if gamma else 'the greatest allowed'} γ,", end=" ")
    print(f"and 2(ii)'s m at {'the given' if n else 'the least allowed'} n.")
    return 0
