"""The whole spectrum of K/n, for small n and for the studies that need all of it."""

from typing import Literal

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.models import gram
from benign_overfitting.models.filters import Filter, require_semidefinite, training_risk
from benign_overfitting.models.limits import require_dense
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.threads import one_blas_thread

_BLOCK = 64  # of LAPACK's blocked routines, which sizes their workspace


class Spectrum:
    """K/n = U diag(λ) Uᵀ on the training inputs: 24 n² bytes and O(n³) time, once.

    ``targets`` has a row for each draw of the training targets. By default it is the data's own.
    """

    def __init__(
        self, data: Split, kernel: gram.Kernel = ntk, targets: Array | None = None
    ) -> None:
        require_dense(data.n)
        self.data, self._kernel = data, kernel
        with one_blas_thread():
            # K = Q T Qᵀ with T tridiagonal, and U = QV. Applying Q to the few vectors that need
            # it, and never forming U, saves a third of the time. Column order lets LAPACK work in
            # place.
            matrix, diagonal, beside, self._scales, _ = lapack.dsytrd(
                gram.matrix(kernel, data.x_train).T, lower=1, lwork=_BLOCK * data.n, overwrite_a=1
            )
            self._reflectors = np.asfortranarray(matrix[1:, :-1])
            del matrix
            values, self._vectors = eigh_tridiagonal(diagonal, beside)
            self.eigenvalues = require_semidefinite(values / data.n)
            columns = data.y_train[:, None] if targets is None else targets.T
            self._targets = self._reflect("T", columns).T @ self._vectors

    def _reflect(self, transpose: Literal["N", "T"], columns: Array) -> Array:
        """Q, or Qᵀ, times ``columns``. Q leaves the first row alone."""
        if len(columns) == 1:
            return columns
        work = _BLOCK * (columns.shape[1] + 2 * _BLOCK)
        rest = lapack.dormqr("L", transpose, self._reflectors, self._scales, columns[1:], work)[0]
        return np.vstack([columns[:1], rest])

    def weights(self, spectral_filter: Filter) -> Array:
        """α, as (n, draws × points of the path). Predictions are K(x, X) α."""
        gains = spectral_filter(self.eigenvalues)
        coefficients = np.hstack([gains * y[:, None] for y in self._targets])
        return self._reflect("N", self._vectors @ coefficients) / self.data.n

    def predict(self, spectral_filter: Filter, x: Array) -> Array:
        """Predictions at ``x``, as (draws, rows, points of the path)."""
        with one_blas_thread():
            alpha = self.weights(spectral_filter)
            predictions = gram.cross_product(self._kernel, x, self.data.x_train, alpha)
        return predictions.reshape(len(x), len(self._targets), -1).swapaxes(0, 1)

    def risks(self, spectral_filter: Filter) -> tuple[Array, Array]:
        """The training and the test risk, each as (draws, points of the path)."""
        gains, n = spectral_filter(self.eigenvalues), self.data.n
        train = [training_risk(self.eigenvalues, gains, y, n) for y in self._targets]
        errors = self.predict(spectral_filter, self.data.x_test)
        errors -= self.data.y_test[:, None]
        return np.array(train), np.einsum("dip,dip->dp", errors, errors) / errors.shape[1]
