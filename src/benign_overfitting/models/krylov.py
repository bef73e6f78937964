"""Both risks along a whole path, from products with the Gram matrix. See docs/kernel-methods.md."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.models import gram
from benign_overfitting.models.filters import Filter, require_semidefinite, training_risk
from benign_overfitting.models.lanczos import Lanczos, Ritz
from benign_overfitting.models.progress import progress_bar
from benign_overfitting.models.threads import one_blas_thread
from benign_overfitting.randomness import stream

# The promise: each risk is within RELATIVE · risk + ABSOLUTE of the dense solution's.
RELATIVE, ABSOLUTE = 1e-3, 1e-6
_FIRST_STEPS, _GROWTH = 16, 1.08
# A block of four vectors needs half as many products as a single one. That pays where K is too
# large to store, as the four then share the work of computing it.
_WIDTH, _BLOCKS_FROM = 4, math.sqrt(gram.MAX_STORED_BYTES / 2)
# Training rows at which the products are checked in float64.
_PROBES = 128
_ROUNDING = "rounding errors are too large"


class UnresolvedError(Exception):
    """The products are too coarse for this path, or it needs too many of them."""


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))


class _Solution:
    """One draw's path within a basis: α = Vᵀ ``in_basis`` / n, with a column for each point."""

    def __init__(self, ritz: Ritz, draw: int, spectral_filter: Filter, n: int) -> None:
        self.ritz, self.draw, self.filter = ritz, draw, spectral_filter
        eigenvalues, targets = require_semidefinite(ritz.eigenvalues), ritz.starts[draw]
        gains = spectral_filter(eigenvalues)
        self.coefficients = gains * targets[:, None]
        self.train_risk = training_risk(eigenvalues, gains, targets, n)
        # A bound on the root mean square error of the predictions at the training samples. For
        # ridge regression it is the residual of the linear system. For descent it is the largest
        # such residual of any iteration so far.
        outside = np.linalg.norm(ritz.overflow @ self.coefficients, axis=0)
        self.residual = np.maximum.accumulate(outside) / math.sqrt(n)
        # The training risk is a Gauss quadrature, whose error is of second order in the residual.
        self.train_limit = 0.1 * np.sqrt(RELATIVE * self.train_risk + ABSOLUTE)

    @cached_property
    def in_basis(self) -> Array:
        return np.asarray(self.ritz.vectors @ self.coefficients)

    def excess(self, limit: Array | None) -> float:
        """The worst residual over its aim: a little below the ``limit``, or a guess at that."""
        aim = self.train_limit / 4 if limit is None else 0.8 * limit
        return float(np.max(self.residual / aim))


class Krylov:
    """Grows one Lanczos basis for all rows of ``targets``, for as long as a path needs it."""

    @one_blas_thread()
    def __init__(
        self, data: Split, kernel: gram.Kernel, targets: Array, product: gram.Product, max_size: int
    ) -> None:
        self._data, self._kernel, self._product, self._draws = data, kernel, product, len(targets)
        self._probes = np.unique(np.linspace(0, data.n - 1, _PROBES).astype(int))
        width = _WIDTH if data.n >= _BLOCKS_FROM else 1
        spare = max(width - len(targets), int(not targets.any()))
        starts = np.vstack([targets, stream(0, "lanczos").standard_normal((spare, data.n))])
        self._max_steps = max(1, max_size // len(starts))
        self._lanczos = Lanczos(starts, self._max_steps)
        # The exact products of K/n with the basis, a column for each of its vectors.
        self._at_probes = np.empty((len(self._probes), 0))
        self._at_tests = np.empty((len(data.x_test), 0))
        self._steps = self._probed = 0
        self._grow(_FIRST_STEPS)

    @property
    def eigenvalues(self) -> Array:
        """Those that the basis shows. The largest is that of K/n."""
        return self._ritz.eigenvalues

    @one_blas_thread()
    def risks(self, spectral_filter: Filter) -> tuple[Array, Array]:
        """Both risks, as (draws, points of the path). Raises :class:`UnresolvedError`."""
        limits: Sequence[Array | None] = [None] * self._draws
        with progress_bar(unit=" products", initial=self._steps) as bar:
            while True:
                solutions = self._solutions(spectral_filter)
                excess = max(map(_Solution.excess, solutions, limits, strict=True))
                # Coarse products are noticed early, as their error only grows with the basis.
                if excess <= 1 or self._steps >= max(64, 2 * self._probed):
                    self._check_rounding(solutions)
                # The test points are costly, so they wait until the path is likely to be solved.
                if excess <= 1:
                    self._at_tests = self._extended(self._at_tests, self._data.x_test)
                    earlier = self._lanczos.ritz(math.ceil(0.75 * self._lanczos.steps))
                    test, limits = zip(
                        *(self._test(one, earlier) for one in solutions), strict=True
                    )
                    if (np.array([one.residual for one in solutions]) <= np.array(limits)).all():
                        return np.array([one.train_risk for one in solutions]), np.array(test)
                if self._steps >= self._max_steps:
                    raise UnresolvedError(f"{self._steps:,} products with the kernel were too few")
                bar.set_postfix_str(f"residual {excess:.3g} times its limit", refresh=False)
                decades = np.clip(np.log10(max(1, excess)), 0.5, 3)
                self._grow(math.ceil(self._steps * _GROWTH**decades))
                bar.update(self._steps - bar.n)

    def weights(self, spectral_filter: Filter) -> Array:
        """α, as (n, draws × points), for points of a path that :meth:`risks` has solved."""
        in_basis = np.hstack([one.in_basis for one in self._solutions(spectral_filter)])
        return np.asarray(self._lanczos.basis.T @ in_basis / self._data.n)

    def _solutions(self, spectral_filter: Filter) -> list[_Solution]:
        n = self._data.n
        return [_Solution(self._ritz, draw, spectral_filter, n) for draw in range(self._draws)]

    def _grow(self, steps: int) -> None:
        lanczos, self._steps = self._lanczos, min(steps, self._max_steps)
        while lanczos.steps < self._steps and len(lanczos.next):
            lanczos.extend(self._product(lanczos.next) / self._data.n)
        self._ritz = lanczos.ritz(lanczos.steps)

    def _extended(self, products: Array, x: Array) -> Array:
        """The exact ``products`` at the points ``x``, brought up to date."""
        if not len(new := self._lanczos.basis[products.shape[1] :]):
            return products
        more = gram.cross_product(self._kernel, x, self._data.x_train, new.T)
        return np.hstack([products, more / self._data.n])

    def _check_rounding(self, solutions: list[_Solution]) -> None:
        self._at_probes = self._extended(self._at_probes, self._data.x_train[self._probes])
        self._probed, ritz = self._steps, self._ritz
        within = self._lanczos.basis[:, self._probes].T @ ritz.vectors * ritz.eigenvalues
        outside = self._lanczos.next[:, self._probes].T @ ritz.overflow
        # What inexact products add to the residual at the probes, for each Ritz vector.
        self._rounding = self._at_probes @ ritz.vectors - within - outside
        if any(
            (_rms(self._rounding @ one.coefficients) > one.train_limit).any() for one in solutions
        ):
            raise UnresolvedError(_ROUNDING)

    def _test(self, solution: _Solution, earlier: Ritz) -> tuple[Array, Array]:
        """The test risk, and the residual that the promise allows, net of rounding."""
        predictions = self._at_tests @ solution.in_basis
        errors = predictions - self._data.y_test[:, None]
        risk, amplification = _rms(errors) ** 2, self._amplification(solution, predictions, earlier)
        # The residual may push all test errors the same way. Rounding is random, and averages out.
        effective_rows = (len(errors) * risk**2 + 1e-300) / (_rms(errors**2) ** 2 + 1e-300)
        rounding = _rms(self._rounding @ solution.coefficients)
        share = np.clip(4 / np.sqrt(effective_rows), 0.2, 1)
        shift = 2 * np.sqrt(risk) * (1 - share) * amplification * rounding
        allowed = np.sqrt((1 + RELATIVE) * risk + ABSOLUTE + shift) - np.sqrt(risk)
        limit = np.minimum(allowed / amplification, solution.train_limit) - rounding
        if not (limit > 0).all():
            raise UnresolvedError(_ROUNDING)
        return risk, limit

    def _amplification(self, solution: _Solution, predictions: Array, earlier: Ritz) -> float:
        """How much larger than the residual an error is at the test points: twice what was seen."""
        before = _Solution(earlier, solution.draw, solution.filter, self._data.n)
        change = _rms(predictions - self._at_tests[:, : len(earlier.vectors)] @ before.in_basis)
        seen = before.residual > 1e-3 * solution.train_limit
        return 2 * float(np.max(change[seen] / before.residual[seen], initial=0.5))
