"""Both risks along a whole path, from products with the Gram matrix. See docs/kernel-methods.md."""

import math

import numpy as np

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.models import gram
from benign_overfitting.models.filters import Filter, require_semidefinite, training_risk
from benign_overfitting.models.lanczos import Lanczos, Ritz
from benign_overfitting.models.progress import progress_bar
from benign_overfitting.models.threads import one_blas_thread

# The promise: each risk is within RELATIVE · risk + ABSOLUTE of the dense solution's.
RELATIVE, ABSOLUTE = 1e-3, 1e-6
_FIRST_SIZE, _GROWTH = 16, 1.08
# Training rows at which the products are checked in float64.
_PROBES = 128
_ROUNDING = "rounding errors are too large"


class UnresolvedError(Exception):
    """The products are too coarse for this path, or it needs too many of them."""


def _rms(values: Array) -> Array:
    return np.asarray(np.sqrt(np.mean(values**2, axis=0)))


class _Draw:
    """One vector of targets: its basis, and the kernel's exact products with that basis."""

    def __init__(self, data: Split, y: Array, probes: Array, max_size: int) -> None:
        self.lanczos, self._data, self._probes = Lanczos(y, max_size), data, probes
        self.at_probes: list[Array] = []  # in blocks of columns, one for each basis vector
        self.at_tests: list[Array] = []
        self.limit: Array | None = None  # on the residual, once the test risk is known

    def aim(self, spectral_filter: Filter) -> float:
        """Solve the path within the present basis, and give the worst residual over its limit."""
        self._filter, self._ritz = spectral_filter, self.lanczos.ritz()
        self._eigenvalues = require_semidefinite(self._ritz.eigenvalues)
        gains = spectral_filter(self._eigenvalues)
        self._coefficients = gains * self._ritz.targets[:, None]
        self.train_risk = training_risk(self._eigenvalues, gains, self._ritz.targets, self._data.n)
        self.residual = self._residual(self._ritz, self._coefficients)
        # The training risk is a Gauss quadrature, whose error is of second order in the residual.
        self.train_limit = 0.1 * np.sqrt(RELATIVE * self.train_risk + ABSOLUTE)
        # The test points are costly, so the aim is a little below the limit or a guess at it.
        aim = self.train_limit / 4 if self.limit is None else 0.8 * self.limit
        return float(np.max(self.residual / aim))

    @property
    def converged(self) -> bool:
        return self.limit is not None and bool((self.residual <= self.limit).all())

    def _residual(self, ritz: Ritz, coefficients: Array) -> Array:
        """A bound on the root mean square error of the predictions at the training samples.

        For ridge regression it is the residual of the linear system. For descent it is the
        largest such residual of any iteration so far.
        """
        return np.maximum.accumulate(np.abs(ritz.overflow @ coefficients)) / math.sqrt(self._data.n)

    def weights(self, spectral_filter: Filter) -> Array:
        coefficients = spectral_filter(self._eigenvalues) * self._ritz.targets[:, None]
        return np.asarray(self.lanczos.basis.T @ (self._ritz.vectors @ coefficients))

    def rounding(self) -> Array:
        """What inexact products add to the residual, measured at the probes."""
        vectors, coefficients = self._ritz.vectors, self._coefficients
        within = vectors @ (self._eigenvalues[:, None] * coefficients)
        outside = np.outer(self.lanczos.next[self._probes], self._ritz.overflow @ coefficients)
        assumed = self.lanczos.basis[:, self._probes].T @ within + outside
        return _rms(np.hstack(self.at_probes) @ (vectors @ coefficients) - assumed)

    def test_risk(self) -> Array:
        """The test risk. It sets :attr:`limit`: what the promise allows, net of rounding."""
        predictions = np.hstack(self.at_tests) @ (self._ritz.vectors @ self._coefficients)
        errors = predictions - self._data.y_test[:, None]
        risk, amplification = _rms(errors) ** 2, self._amplification(predictions)
        # The residual may push all test errors the same way. Rounding is random, and averages out.
        effective_rows = (len(errors) * risk**2 + 1e-300) / (_rms(errors**2) ** 2 + 1e-300)
        rounding, share = self.rounding(), np.clip(4 / np.sqrt(effective_rows), 0.2, 1)
        shift = 2 * np.sqrt(risk) * (1 - share) * amplification * rounding
        allowed = np.sqrt((1 + RELATIVE) * risk + ABSOLUTE + shift) - np.sqrt(risk)
        self.limit = limit = np.minimum(allowed / amplification, self.train_limit) - rounding
        if not (limit > 0).all():
            raise UnresolvedError(_ROUNDING)
        return risk

    def _amplification(self, predictions: Array) -> float:
        """How much larger than the residual an error is at the test points: twice what was seen."""
        size = math.ceil(0.75 * self.lanczos.size)
        earlier = self.lanczos.ritz(size)
        coefficients = self._filter(np.maximum(earlier.eigenvalues, 0)) * earlier.targets[:, None]
        before = np.hstack(self.at_tests)[:, :size] @ (earlier.vectors @ coefficients)
        change = _rms(predictions - before)
        residual = self._residual(earlier, coefficients)
        seen = residual > 1e-3 * self.train_limit
        return 2 * float(np.max(change[seen] / residual[seen], initial=0.5))


class Krylov:
    """Grows a Lanczos basis for each row of ``targets``, for as long as a path needs it."""

    @one_blas_thread()
    def __init__(
        self, data: Split, kernel: gram.Kernel, targets: Array, product: gram.Product, max_size: int
    ) -> None:
        self._data, self._kernel, self._product, self._max_size = data, kernel, product, max_size
        self._probes = np.unique(np.linspace(0, data.n - 1, _PROBES).astype(int))
        self._draws = [_Draw(data, y, self._probes, max_size) for y in targets]
        self._size = self._probed = 0
        self._grow(min(_FIRST_SIZE, max_size))

    @property
    def eigenvalues(self) -> Array:
        """Those that the first basis shows. The largest is that of K/n."""
        return self._draws[0].lanczos.ritz().eigenvalues

    @one_blas_thread()
    def risks(self, spectral_filter: Filter) -> tuple[Array, Array]:
        """Both risks, as (draws, points of the path). Raises :class:`UnresolvedError`."""
        for draw in self._draws:
            draw.limit = None
        with progress_bar(unit=" products", initial=self._size) as bar:
            while True:
                excess = max(draw.aim(spectral_filter) for draw in self._draws)
                # Coarse products are noticed early, as their error only grows with the basis.
                if excess <= 1 or self._size >= max(64, 2 * self._probed):
                    self._check_rounding()
                if excess <= 1:
                    self._extend([draw.at_tests for draw in self._draws], self._data.x_test)
                    test = np.array([draw.test_risk() for draw in self._draws])
                    if all(draw.converged for draw in self._draws):
                        return np.array([draw.train_risk for draw in self._draws]), test
                if self._size >= self._max_size:
                    raise UnresolvedError(f"{self._size:,} products with the kernel were too few")
                bar.set_postfix_str(f"residual {excess:.3g} times its limit", refresh=False)
                growth = _GROWTH ** (1 if excess < 100 else 3)
                self._grow(min(self._max_size, math.ceil(self._size * growth)))
                bar.update(self._size - bar.n)

    def weights(self, spectral_filter: Filter) -> Array:
        """α, as (n, draws × points), for points of a path that :meth:`risks` has solved."""
        return np.hstack([draw.weights(spectral_filter) / self._data.n for draw in self._draws])

    def _check_rounding(self) -> None:
        self._extend([draw.at_probes for draw in self._draws], self._data.x_train[self._probes])
        self._probed = self._size
        if any((draw.rounding() > draw.train_limit).any() for draw in self._draws):
            raise UnresolvedError(_ROUNDING)

    def _grow(self, size: int) -> None:
        for _ in range(self._size, size):
            if growing := [draw.lanczos for draw in self._draws if not draw.lanczos.complete]:
                products = self._product(np.array([lanczos.next for lanczos in growing]))
                for lanczos, product in zip(growing, products, strict=True):
                    lanczos.extend(product / self._data.n)
        self._size = size

    def _extend(self, products: list[list[Array]], x: Array) -> None:
        """Bring each draw's exact ``products`` at the points ``x`` up to date, all in one pass."""
        known = [sum(block.shape[1] for block in blocks) for blocks in products]
        new = [draw.lanczos.basis[size:] for draw, size in zip(self._draws, known, strict=True)]
        if any(map(len, new)):
            rows = new[0] if len(new) == 1 else np.vstack(new)
            columns = gram.cross_product(self._kernel, x, self._data.x_train, rows.T) / self._data.n
            ends = np.cumsum(list(map(len, new)))[:-1]
            for blocks, block in zip(products, np.hsplit(columns, ends), strict=True):
                blocks.append(block)
