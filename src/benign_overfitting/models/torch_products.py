"""Products with the tangent kernel's Gram matrix in PyTorch, for any device that has float64."""

import torch

from benign_overfitting.arrays import Array
from benign_overfitting.models.ntk import tangent_kernel
from benign_overfitting.models.threads import slices
from benign_overfitting.models.torch_passes import on_device

_CPU_TILE, _ACCELERATOR_TILE = 1 << 20, 1 << 26
# Tiles are kept between products, up to this many bytes or half of a GPU's free memory.
_CPU_BYTES = 10**9


class TorchProduct:
    """Multiplies the rows of an array by the Gram matrix of ``x``, using its lower half alone."""

    @on_device()
    def __init__(self, x: Array, device: str) -> None:
        self._x = torch.tensor(x, dtype=torch.float64, device=device)
        on_gpu = self._x.device.type == "cuda"
        height = max(1, (_ACCELERATOR_TILE if on_gpu else _CPU_TILE) // len(x))
        self._bands = slices(len(x), height)
        self._room = torch.cuda.mem_get_info(self._x.device)[0] // 2 if on_gpu else _CPU_BYTES
        self._kept: dict[int, torch.Tensor] = {}

    def _tile(self, rows: slice) -> torch.Tensor:
        if rows.start in self._kept:
            return self._kept[rows.start]
        tile: torch.Tensor = tangent_kernel(torch, self._x[rows], self._x[: rows.stop])
        if tile.nbytes <= self._room:
            self._kept[rows.start], self._room = tile, self._room - tile.nbytes
        return tile

    @on_device()
    def __call__(self, vectors: Array) -> Array:
        v = self._x.new_tensor(vectors)
        product = torch.zeros_like(v)
        for rows in self._bands:
            tile = self._tile(rows)
            product[:, rows] += v[:, : rows.stop] @ tile.T
            product[:, : rows.start] += v[:, rows] @ tile[:, : rows.start]
        return product.cpu().numpy()
