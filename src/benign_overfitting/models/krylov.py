"""Both risks along a whole path, from products with the Gram matrix. See docs/kernel-methods.md."""

import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.models import gram
from benign_overfitting.models.accuracy import absolute_error
from benign_overfitting.models.filters import Filter
from benign_overfitting.models.progress import progress_bar
from benign_overfitting.models.ritz import Ritz, Solution
from benign_overfitting.models.threads import one_blas_thread

# The promise: each risk is within RELATIVE · risk + ABSOLUTE of the dense solution's.
RELATIVE, ABSOLUTE = 1e-3, 1e-6
# Training rows at which the products are checked in float64.
_PROBES = 128
_ROUNDING = "rounding errors are too large"


class UnresolvedError(Exception):
    """The products are too coarse for this path, or it needs too many of them."""


class Basis(Protocol):
    """Orthonormal rows V that span each draw of the targets. A step takes one product with K."""

    @property
    def steps(self) -> int: ...

    def rows(self, start: int) -> Array:
        """V from the row ``start`` on."""

    def combine(self, weights: Array) -> Array:
        """Vᵀ times ``weights``."""

    def ritz(self, steps: int) -> Ritz:
        """The spectrum within the rows of the first ``steps`` steps."""

    def images(self, ritz: Ritz, places: Array) -> Array:
        """(K/n) VᵀS at some training rows, as the present ``ritz`` has it."""

    def grow(self, solutions: Sequence[Solution], aims: Array) -> None:
        """Take more steps, if it can, to bring each draw's own residuals below its ``aims``."""


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))


class Krylov:
    """Grows one basis for all draws of the targets, for as long as a path needs it."""

    @one_blas_thread()
    def __init__(self, data: Split, kernel: gram.Kernel, start: Callable[[], Basis]) -> None:
        self._data, self._kernel, self._basis = data, kernel, start()
        self._absolute = absolute_error(ABSOLUTE, data.y_train)
        self._ritz = self._basis.ritz(self._basis.steps)
        self._probes = np.unique(np.linspace(0, data.n - 1, _PROBES).astype(int))
        # The exact products of K/n with the basis, a column for each of its vectors.
        self._at_probes = np.empty((len(self._probes), 0))
        self._at_tests = np.empty((len(data.x_test), 0))

    @property
    def eigenvalues(self) -> Array:
        """Those that the basis shows. The largest is that of K/n."""
        return self._ritz.eigenvalues

    @one_blas_thread()
    def risks(self, spectral_filter: Filter) -> tuple[Array, Array]:
        """Both risks, as (draws, points of the path). Raises :class:`UnresolvedError`."""
        basis, limits = self._basis, None
        with progress_bar(unit=" products", initial=basis.steps) as bar:
            while True:
                steps, solutions = basis.steps, self._solutions(spectral_filter)
                residuals = np.array([one.residual for one in solutions])
                # The aim is a little below the limit, or a guess at that.
                guess = np.array([self._train_limit(one) for one in solutions]) / 4
                aims = guess if limits is None else 0.8 * limits
                excess = float(np.max(residuals / aims))
                # Coarse products are noticed early, as their error only grows with the basis.
                if excess <= 1 or len(self.eigenvalues) >= max(64, 2 * self._at_probes.shape[1]):
                    self._check_rounding(solutions)
                # The test points are costly, so they wait until the path is likely to be solved.
                if excess <= 1:
                    self._at_tests = self._extended(self._at_tests, self._data.x_test)
                    earlier = basis.ritz(math.ceil(0.75 * steps))
                    tested = [self._test(one, earlier) for one in solutions]
                    test, limits = map(np.array, zip(*tested, strict=True))
                    if (residuals <= limits).all():
                        return np.array([one.train_risk for one in solutions]), test
                    aims = 0.8 * limits
                bar.set_postfix_str(f"residual {excess:.3g} times its limit", refresh=False)
                # An early point's residual counts against every later one.
                aims = np.minimum.accumulate(aims[:, ::-1], axis=1)[:, ::-1]
                basis.grow(solutions, aims)
                if basis.steps == steps:
                    self._check_rounding(solutions)
                    raise UnresolvedError(f"{steps:,} products with the kernel were too few")
                self._ritz = basis.ritz(basis.steps)
                bar.update(basis.steps - steps)

    def weights(self, spectral_filter: Filter) -> Array:
        """α, as (n, draws × points), for points of a path that :meth:`risks` has solved."""
        in_basis = np.hstack([one.in_basis for one in self._solutions(spectral_filter)])
        return self._basis.combine(in_basis) / self._data.n

    def _solutions(self, spectral_filter: Filter) -> list[Solution]:
        ritz = self._ritz
        return [Solution(ritz, draw, spectral_filter) for draw in range(len(ritz.starts))]

    def _train_limit(self, solution: Solution) -> Array:
        """The residual that the training risk allows, whose error is of second order in it."""
        return np.asarray(0.1 * np.sqrt(RELATIVE * solution.train_risk + self._absolute))

    def _extended(self, products: Array, x: Array) -> Array:
        """The exact ``products`` at the points ``x``, brought up to date."""
        if not len(new := self._basis.rows(products.shape[1])):
            return products
        more = gram.cross_product(self._kernel, x, self._data.x_train, new.T)
        return np.hstack([products, more / self._data.n])

    def _check_rounding(self, solutions: list[Solution]) -> None:
        self._at_probes = self._extended(self._at_probes, self._data.x_train[self._probes])
        ritz = self._ritz
        # What inexact products add to the residual at the probes, for each Ritz vector.
        self._rounding = self._at_probes @ ritz.vectors - self._basis.images(ritz, self._probes)
        if any(
            (_rms(self._rounding @ one.coefficients) > self._train_limit(one)).any()
            for one in solutions
        ):
            raise UnresolvedError(_ROUNDING)

    def _test(self, solution: Solution, earlier: Ritz) -> tuple[Array, Array]:
        """The test risk, and the residual that the promise allows, net of rounding."""
        predictions = self._at_tests @ solution.in_basis
        errors = predictions - self._data.y_test[:, None]
        risk, amplification = _rms(errors) ** 2, self._amplification(solution, predictions, earlier)
        # The residual may push all test errors the same way. Rounding is random, and averages out.
        effective_rows = (len(errors) * risk**2 + 1e-300) / (_rms(errors**2) ** 2 + 1e-300)
        rounding = _rms(self._rounding @ solution.coefficients)
        share = np.clip(4 / np.sqrt(effective_rows), 0.2, 1)
        shift = 2 * np.sqrt(risk) * (1 - share) * amplification * rounding
        allowed = np.sqrt((1 + RELATIVE) * risk + self._absolute + shift) - np.sqrt(risk)
        limit = np.minimum(allowed / amplification, self._train_limit(solution)) - rounding
        if not (limit > 0).all():
            raise UnresolvedError(_ROUNDING)
        return risk, limit

    def _amplification(self, solution: Solution, predictions: Array, earlier: Ritz) -> float:
        """How much larger than the residual an error is at the test points: twice what was seen."""
        before = Solution(earlier, solution.draw, solution.filter)
        change = _rms(predictions - self._at_tests[:, : len(earlier.vectors)] @ before.in_basis)
        seen = before.residual > 1e-3 * self._train_limit(solution)
        return 2 * float(np.max(change[seen] / before.residual[seen], initial=0.5))
