"""Any PyTorch module, trained by plain autograd."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

lazy import torch

from benign_overfitting.arrays import Array
from benign_overfitting.data.split import Split
from benign_overfitting.errors import InputError
from benign_overfitting.models.run import Model, Run, Schedule


def train_torch(
    module: torch.nn.Module,
    data: Split,
    iterations: int,
    optimizer: torch.optim.Optimizer | None = None,
    *,
    checkpoints: Iterable[int] | None = None,
    max_iterations: int | None = None,
) -> Run:
    """Minimise the mean squared error over all training samples. ``module`` is trained in place.

    Args:
        module: Maps (rows, d) to (rows,) or (rows, 1). The data take its device and precision.
        optimizer: By default plain gradient descent, at the paper's learning rate of 0.1.
    """
    schedule = Schedule.of(iterations, max_iterations, checkpoints)
    step, model = stepper(module, data, optimizer), partial(_predict, module)

    def risks() -> Iterator[tuple[float, float]]:
        done = 0
        for iteration in schedule.measured:
            for _ in range(done, iteration):
                step()
            done = iteration
            train, test = model(data.x_train) - data.y_train, model(data.x_test) - data.y_test
            if not math.isfinite(train @ train):
                raise InputError(
                    f"training diverged by iteration {done:,}: lower the learning rate"
                )
            yield float((train**2).mean()), float((test**2).mean())

    return replace(schedule.record(risks()), model=Model(data.dim, model))


def stepper(
    module: torch.nn.Module, data: Split, optimizer: torch.optim.Optimizer | None = None
) -> Callable[[], float]:
    """A function that takes one step, and returns the training risk before it."""
    x, y = _tensor(module, data.x_train), _tensor(module, data.y_train)
    descent = optimizer or torch.optim.SGD(module.parameters(), lr=0.1)

    def loss() -> float:
        descent.zero_grad()
        risk = torch.mean((_outputs(module, x) - y) ** 2)
        risk.backward()
        return risk.item()

    def step() -> float:
        module.train()
        return float(descent.step(loss))

    return step


def _tensor(module: torch.nn.Module, values: Array) -> torch.Tensor:
    if (parameter := next(module.parameters(), None)) is None:
        raise InputError("the module has no parameters to train")
    return parameter.new_tensor(values)


def _outputs(module: torch.nn.Module, x: torch.Tensor) -> torch.Tensor:
    outputs: torch.Tensor = module(x)
    if outputs.shape not in ((len(x),), (len(x), 1)):
        raise InputError(f"the module must give one number a row, and gave {tuple(outputs.shape)}")
    return outputs.reshape(-1)


def _predict(module: torch.nn.Module, x: Array) -> Array:
    module.eval()
    with torch.no_grad():
        return _outputs(module, _tensor(module, x)).cpu().double().numpy()
