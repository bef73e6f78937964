"""Training and test samples."""

from dataclasses import dataclass, replace

import numpy as np

from benign_overfitting.arrays import Array, finite_array, whole_number
from benign_overfitting.errors import InputError
from benign_overfitting.randomness import stream


def with_ones(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


@dataclass(frozen=True, eq=False)
class Split:
    """Inputs of shape (rows, d) and targets of shape (rows,) or (rows, 1), held as copies."""

    x_train: Array
    y_train: Array
    x_test: Array
    y_test: Array

    def __post_init__(self) -> None:
        train, test = (list(getattr(x, "columns", ())) for x in (self.x_train, self.x_test))
        if train != test and set(train) == set(test):
            raise InputError("x_test has the columns of x_train in another order")
        for part in ("train", "test"):
            x = finite_array(f"x_{part}", getattr(self, f"x_{part}"), ndim=2)
            y = finite_array(f"y_{part}", getattr(self, f"y_{part}"), ndim=1, column=True)
            if len(x) != len(y):
                raise InputError(
                    f"mismatched shapes: x_{part} has {len(x)} rows and y_{part} has {len(y)}"
                )
            object.__setattr__(self, f"x_{part}", x)
            object.__setattr__(self, f"y_{part}", y)
        if self.x_test.shape[1] != self.dim:
            raise InputError(
                f"mismatched shapes: x_train has {self.dim} columns "
                f"and x_test has {self.x_test.shape[1]}"
            )

    @property
    def n(self) -> int:
        """The number of training samples."""
        return len(self.y_train)

    @property
    def dim(self) -> int:
        """The input dimension d."""
        return int(self.x_train.shape[1])

    def with_bias(self) -> Split:
        """Add a column of ones to the inputs, which gives each neuron a bias."""
        return replace(self, x_train=with_ones(self.x_train), x_test=with_ones(self.x_test))

    def with_noise(self, sigma: float, seed: int) -> Split:
        """Add N(0, σ²) to the training targets. Row i gets the same draw at every n."""
        rng = stream(whole_number("seed", seed, 0), "noise")
        noise = finite_array("sigma", np.ravel(sigma), ndim=1) * rng.standard_normal(self.n)
        return replace(self, y_train=self.y_train + noise)
