"""What Assumptions 1 to 3 demand, in arithmetic that cannot overflow.

The target is f*(x) = P_h(d; x_d), a spherical harmonic; order 1 is the paper's f* = x_d.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import mpmath as mp
import numpy as np
from scipy import special

from benign_overfitting.analysis.spectrum import multiplicity, ntk_eigenvalue
from benign_overfitting.arrays import positive_number, whole_number
from benign_overfitting.errors import InputError

MAX_DEPTH = 1_000_000
_DIGITS = 1e12


@dataclass(frozen=True)
class Condition:
    """``holds`` takes the ``quantity``. ``limit`` is its least value, or for γ its greatest."""

    name: str
    quantity: Literal["d", "n", "m", "gamma"]
    holds: Callable[[Any], bool]
    limit: Any  # an mpmath number, which may be past 1e308


def _least(holds: Callable[[Any], bool]) -> Any:
    """The least whole number from which on ``holds`` is true, to 12 digits."""
    low, high = mp.mpf(0), mp.mpf(2)
    while not holds(high):
        low, high = high, high**2
    while high - low > max(1, high / _DIGITS):
        middle = mp.floor(mp.sqrt(low * high) if high > 4 * low > 0 else (low + high) / 2)
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


@dataclass(frozen=True)
class Assumptions:
    """``constant`` is the absolute constant C, whose value the paper does not give."""

    dim: int
    epsilon: float
    delta: float
    order: int = 1
    constant: float = 1.0

    def __post_init__(self) -> None:
        for name in ("epsilon", "delta"):
            if positive_number(name, getattr(self, name)) >= 1:
                raise InputError(f"{name} must be below 1, not {getattr(self, name)}")
        positive_number("constant", self.constant)
        whole_number("dim", self.dim, 2)
        whole_number("order", self.order, 0)
        if self.eigenvalue == 0:
            raise InputError(
                f"a target of order {self.order} has eigenvalue zero: the network cannot learn it, "
                "and T_ε is infinite"
            )

    @cached_property
    def eigenvalue(self) -> float:
        """λ_ε (4.1): the target's eigenvalue, or the top one if the target may all be left out."""
        negligible = self._power <= self.epsilon / 16
        return ntk_eigenvalue(self.dim, 1 if negligible else self.order)

    @property
    def _power(self) -> Any:
        """‖f*‖² in L²."""
        return 1 / mp.mpf(multiplicity(self.dim, self.order))

    @cached_property
    def time(self) -> Any:
        """T_ε (4.2), in the time of gradient flow, which is learning rate × iterations."""
        return 2 / mp.mpf(self.eigenvalue) * mp.log(2 / mp.sqrt(self.epsilon))

    @cached_property
    def depth(self) -> int:
        """U_ε (4.3)."""
        base = 8 * self.time / self.dim
        if mp.e * base > MAX_DEPTH:
            raise InputError(
                f"U_ε is about {mp.nstr(mp.e * base, 3)}, past the limit of {MAX_DEPTH:,} terms"
            )
        return int(_least(lambda u: base**u / mp.factorial(u) <= self._slack))

    @property
    def _slack(self) -> Any:
        return mp.sqrt(self.epsilon) / 14

    @property
    def _squared_norm(self) -> Any:
        """The least ‖f_ε‖² in the kernel's space: f* shrunk as far as ‖f* − f_ε‖² ≤ ε/8 allows.

        That tolerance is the one that the proof of Theorem 3 uses.
        """
        share = 1 - mp.sqrt(self.epsilon / 8 / self._power)
        return share**2 * self._power / ntk_eigenvalue(self.dim, self.order) if share > 0 else 0

    def _series(self, base: Any, first: int, log_weights: Any = 0) -> Any:
        """Σ_{u = first}^{U_ε} base^u / u! · exp(log_weights)."""
        u = np.arange(first, self.depth + 1)
        terms = u * float(mp.log(base)) - special.gammaln(u + 1) + log_weights
        return mp.exp(special.logsumexp(terms))

    def _estimation_samples(self, n: Any) -> bool:
        if n < self.depth:
            return False
        u, log_n = np.arange(1, self.depth + 1), float(mp.log(n))
        log_groups = np.log(int(n) // u) if n < _DIGITS else log_n - np.log(u)
        weights = (np.log(log_n + np.log(u)) - log_groups) / 2
        return bool(8 / mp.sqrt(self.dim) * self._series(2 * self.time, 1, weights) <= self._slack)

    def ridge(self, gamma: float | None = None) -> list[Condition]:
        """Assumption 1. The demand on n is at ``gamma``, by default the greatest allowed."""
        d, eps, delta = self.dim, mp.mpf(self.epsilon), mp.mpf(self.delta)
        fits = mp.sqrt(eps) / (5 * d * (1 - mp.sqrt(eps)))
        approximates = eps / (8 * self._squared_norm) if self._squared_norm else mp.inf
        g = min(fits, approximates) if gamma is None else mp.mpf(positive_number("gamma", gamma))
        samples = 16 * (1 + 1 / g) ** 2 * mp.log(4 / delta) / (g**2 * eps)
        return [
            _at_least("1(i)", "d", lambda d: mp.exp(-d) <= delta / 4),
            _at_least("1(i)", "n", self._well_conditioned),
            Condition("1(i)", "gamma", lambda g: bool(g <= fits), fits),
            Condition("1(ii)", "gamma", lambda g: bool(g <= approximates), approximates),
            _at_least("1(iii)", "n", lambda n: n >= samples),
        ]

    def _well_conditioned(self, n: Any) -> bool:
        return bool(mp.sqrt(n) - self.constant * mp.sqrt(self.dim) >= 2 * mp.sqrt(n / 5))

    def network(self, n: float | None = None) -> list[Condition]:
        """Assumptions 2 and 3. 2(ii)'s demand on m is at ``n``, by default the least allowed."""
        d, delta, lam = self.dim, mp.mpf(self.delta), mp.mpf(self.eigenvalue)
        samples = [
            _at_least("2(ii)", "n", self._well_conditioned),
            _at_least("2(iii)", "n", lambda n: 2 * self.depth / n <= delta / 6),
            _at_least("3(iii)", "n", self._estimation_samples),
        ]
        size = max(c.limit for c in samples) if n is None else mp.mpf(n)
        series = self._series(self.time / d, 2)

        def approximates(m: Any) -> Any:
            drift = 2 / (mp.sqrt(m * d**3) * lam) * (3 * mp.sqrt(2) + mp.sqrt(mp.log(m)))
            return lam >= 10 * mp.sqrt(mp.log(2 * m) / (m * d)) + drift

        def estimates(m: Any) -> Any:
            return (6 + mp.sqrt(2 * mp.log(m))) / (mp.sqrt(m * d) * lam) * series <= self._slack

        def fits(m: Any) -> Any:
            return 4 * (34 + mp.sqrt(mp.log(m))) * mp.sqrt(d / m) <= 1 / 10 - 1 / 16

        conditions = [
            _at_least("2(i)", "d", lambda d: mp.exp(-d) <= delta / 12),
            *samples,
            _at_least("2(ii)", "m", lambda m: size / (mp.sqrt(2) * mp.e) ** (m / 40) <= delta / 6),
            _at_least("3(i)", "m", fits),
            _at_least("3(ii)", "m", approximates),
            _at_least("3(iv)", "m", estimates),
        ]
        # The numerals i to iv happen to sort as text.
        return sorted(conditions, key=lambda condition: condition.name)


def _at_least(name: str, quantity: Literal["d", "n", "m"], test: Callable[[Any], Any]) -> Condition:
    def holds(value: Any) -> bool:
        return bool(test(mp.mpf(value)))

    return Condition(name, quantity, holds, _least(holds))


def readable(number: Any) -> str:
    """A limit as text: whole up to 1e12, and beyond that in four digits, rounded up."""
    if mp.isinf(number):
        return "∞"
    if number < _DIGITS:
        return f"{int(number):,}" if number == int(number) else mp.nstr(number, 4)
    exponent = int(mp.floor(mp.log10(number)))
    return f"{float(mp.ceil(number / mp.mpf(10) ** (exponent - 3))) / 1000:.3f}e{exponent}"
