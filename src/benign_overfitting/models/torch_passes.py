"""The network's two passes in tiled PyTorch, for any torch device."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from benign_overfitting.arrays import Array
from benign_overfitting.errors import InputError

# Pairs in a tile: 2 MB stay in a CPU's cache, and 512 MB keep a GPU busy between launches.
_CPU_TILE, _ACCELERATOR_TILE = 1 << 19, 1 << 27
_MIN_NEURONS = 64


def require_device(device: str) -> None:
    """Refuse a device that PyTorch cannot compute on here."""
    with warnings.catch_warnings(record=True) as warned:  # PyTorch only warns of an old driver
        warnings.simplefilter("always")
        missing = str(device).startswith("cuda") and not torch.cuda.is_available()
    if missing and warned:
        raise InputError(f"device {device!r} cannot be used: {_first_line(warned[0].message)}")
    if missing:
        raise InputError(
            f"device {device!r} needs a CUDA GPU, and PyTorch {torch.__version__} sees none. "
            "Use device 'cpu', or install a CUDA build of PyTorch on a machine with a GPU"
        )
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {device!r} cannot be used: {_first_line(error)}") from error


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


@contextmanager
def on_device() -> Iterator[None]:
    """A full device is a ``MemoryError``, and a caller's autocast lowers no precision."""
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    except torch.OutOfMemoryError as error:
        raise MemoryError(
            "the GPU's memory is full. Stop other jobs on it, or lower the width or n"
        ) from error


@contextmanager
def _full_precision() -> Iterator[None]:
    """Switch off TF32, whose 10-bit products would flip activation patterns."""
    before = torch.backends.cuda.matmul.fp32_precision
    torch.backends.cuda.matmul.fp32_precision = "ieee"
    try:
        with on_device():
            yield
    finally:
        torch.backends.cuda.matmul.fp32_precision = before


class TorchPasses:
    """See :class:`benign_overfitting.models.passes.Passes`."""

    @on_device()
    def __init__(self, hidden: Array, output: Array, device: str) -> None:
        self._device = torch.device(device)
        self._tile = _CPU_TILE if self._device.type == "cpu" else _ACCELERATOR_TILE
        self._output = self._float32(output)
        self._root = math.sqrt(len(output))
        # Apple's GPUs have no float64, so there the master weights stay on the host.
        self.weights = torch.tensor(hidden, device="cpu" if self._device.type == "mps" else device)

    def _float32(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)

    def _tiles(self, weights: Tensor, x: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Runs of neurons with their pre-activations, all in one reused buffer."""
        size = min(len(weights), max(_MIN_NEURONS, self._tile // len(x)))
        buffer = x.new_empty(size, len(x))
        for start in range(0, len(weights), size):
            w = weights[start : start + size].to(x)
            yield slice(start, start + size), torch.mm(w, x.T, out=buffer[: len(w)])

    @on_device()
    def samples(self, x: Array, training: bool = True) -> Tensor:
        return self._float32(x)

    @_full_precision()
    def forward(self, weights: Tensor, samples: Tensor, aside: bool = False) -> Array:
        f = weights.new_zeros(len(samples))
        for neurons, z in self._tiles(weights, samples):
            f += (self._output[neurons] @ z.relu_()).to(f.device)
        return (f / self._root).cpu().numpy()

    @_full_precision()
    def advance(
        self,
        weights: Tensor,
        samples: Tensor,
        push: Array,
        out: Tensor,
        repeat: float,
        before: Tensor | None,
        aside: bool = False,
    ) -> Array:
        # In column order, the thin product below is faster.
        pushed = (samples.T * self._float32(push / self._root)).contiguous().T
        for neurons, z in self._tiles(weights, samples):
            step = (z.gt_(0) @ pushed).mul_(self._output[neurons, None])
            start = weights[neurons]
            if repeat and before is not None:
                start = start.lerp(before[neurons], -repeat)
            torch.add(start, step.to(out.device), out=out[neurons])
        return self.forward(out, samples)

    @on_device()
    def spare(self) -> Tensor:
        return torch.empty_like(self.weights)

    def hidden(self, weights: Tensor) -> Array:
        return weights.cpu().numpy()
