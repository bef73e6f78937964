"""Other ways to take one step of the same descent.

Each returns a function that takes one, and returns the risk before it.
"""

import math
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

import torch

from benign_overfitting.models.autograd import stepper

RATE = 0.1
# torch.compile's shared cache mixes up vector widths, which corrupts memory after an AVX2 run.
_CACHE = tempfile.TemporaryDirectory()
os.environ["TORCHINDUCTOR_CACHE_DIR"] = _CACHE.name


def _tensors(network, data, device):
    arrays = network.hidden, network.output / math.sqrt(network.width), data.x_train, data.y_train
    return (torch.tensor(array, dtype=torch.float32, device=device) for array in arrays)


def eager(network, data, device="cpu"):
    return stepper(network.to_torch().to(device), data)


def compiled(network, data):
    torch.compiler.reset()
    return stepper(torch.compile(network.to_torch(), dynamic=False), data)


def tiled(network, data, pairs, workers=1):
    """No autograd, no allocation, and a tile of ``pairs`` that stays in the cache.

    With several ``workers``, each has its own tiles and one thread, in place of PyTorch's threads.
    """
    w, a, x, y = _tensors(network, data, "cpu")
    size, columns = max(16, pairs // data.n), x.T.contiguous()
    shares = []
    for own_w, own_a in zip(w.chunk(workers), a.chunk(workers), strict=True):
        buffer = torch.empty(min(size, len(own_w)), data.n)
        tiles = zip(own_w.split(size), own_a.split(size), strict=True)
        shares.append([(w, a, buffer[: len(w)]) for w, a in tiles])
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,))
    each = map if workers == 1 else pool.map

    def forward(tiles):
        f = torch.zeros_like(y)
        for w, a, z in tiles:
            f.addmv_(torch.mm(w, columns, out=z).relu_().T, a)
        return f

    def update(push, tiles):
        for w, a, z in tiles:
            w.addcmul_(torch.mm(w, columns, out=z).gt_(0) @ push, a[:, None])

    def step():
        residual = y - sum(each(forward, shares))
        # In column order, the thin product is half as fast again.
        list(each(partial(update, (columns * (residual * (2 * RATE / data.n))).T), shares))
        return residual.square().mean().item()

    return step


def jitted(network, data):
    import jax

    w, a, x, y = (jax.numpy.asarray(tensor.numpy()) for tensor in _tensors(network, data, "cpu"))

    @jax.jit
    def update(w, a, x, y):
        value, gradient = jax.value_and_grad(
            lambda w: ((jax.nn.relu(x @ w.T) @ a - y) ** 2).mean()
        )(w)
        return w - RATE * gradient, value

    def step():
        nonlocal w
        w, value = jax.block_until_ready(update(w, a, x, y))
        return float(value)

    return step


def available(network, data, threads):
    """The peers by name. Those that hold the n × m matrix drop out past 4 GB of it."""
    peers = {
        "hand-tiled PyTorch": partial(tiled, pairs=1 << 20),
        "hand-tiled PyTorch, a worker a core": partial(tiled, pairs=1 << 18, workers=threads),
    }
    if data.n * network.width <= 1e9:
        peers["eager PyTorch"] = eager
        peers["torch.compile"] = compiled
        if find_spec("jax"):
            peers["jitted JAX"] = jitted
    return peers
