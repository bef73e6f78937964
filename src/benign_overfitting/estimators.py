"""Our models as scikit-learn regressors. They need scikit-learn, the package's extra `sklearn`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split, with_ones
from benign_overfitting.models.descent import train
from benign_overfitting.models.infinite import kernel_ridge, train_ntk
from benign_overfitting.models.network import Network
from benign_overfitting.models.ntk import stable_rate
from benign_overfitting.models.run import Run

# The accuracy of a run is controlled at its test points, so some training rows serve as those.
_CHECKED_ROWS = 200


class _Regressor(RegressorMixin, BaseEstimator):
    bias: bool

    def _run(self, data: Split) -> Run:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on all rows. ``curve_`` then has the training risk along the way."""
        x, targets = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        x, rows = with_ones(x) if self.bias else x, slice(None, None, -(-len(x) // _CHECKED_ROWS))
        run = self._run(Split(x, targets, x[rows], targets[rows]))
        self.model_, self.curve_ = run.model, run.curves.drop(columns="test_risk")
        return self

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=np.float64)
        assert self.model_ is not None
        return self.model_(with_ones(x) if self.bias else x)


class KernelRegressor(_Regressor):
    """Kernel ridge regression, with the penalty ``gamma`` · ‖f‖² on the mean squared error.

    Args:
        kernel: ``"ntk"``, ``"laplace"``, ``"gaussian"`` or a function of (x, z).
        bias: Whether the inputs get a column of ones.
    """

    def __init__(self, gamma: float = 1e-3, kernel: Any = "ntk", bias: bool = True) -> None:
        self.gamma, self.kernel, self.bias = gamma, kernel, bias

    def _run(self, data: Split) -> Run:
        return kernel_ridge(data, [self.gamma], self.kernel)


class NetworkRegressor(_Regressor):
    """The paper's two-layer ReLU network, trained by gradient descent.

    Args:
        width: An even number of neurons, or ``"inf"``.
        learning_rate: By default 0.1, or less if stability needs it.
        bias: Whether the inputs get a column of ones. The paper's network has none.
    """

    def __init__(
        self,
        width: Any = 10_000,
        iterations: int = 1000,
        learning_rate: float | None = None,
        bias: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.width, self.iterations, self.learning_rate = width, iterations, learning_rate
        self.bias, self.random_state = bias, random_state

    def _run(self, data: Split) -> Run:
        rate = stable_rate(data.x_train) if self.learning_rate is None else self.learning_rate
        if self.width in ("inf", np.inf):
            return train_ntk(data, self.iterations, learning_rate=rate)
        seed = check_random_state(self.random_state).randint(2**31)
        network = Network.antisymmetric(self.width, data.dim, seed)
        return train(network, data, self.iterations, learning_rate=rate)
