"""The choice of a basis for the Krylov solver. See docs/kernel-methods.md."""

from collections.abc import Callable
from functools import partial

from benign_overfitting.arrays import Array
from benign_overfitting.models.davidson import Davidson, Rough
from benign_overfitting.models.gram import Kernel, Product, is_stored
from benign_overfitting.models.krylov import Basis
from benign_overfitting.models.lanczos import Lanczos
from benign_overfitting.models.low_rank import LowRank
from benign_overfitting.models.neighbours import Neighbours
from benign_overfitting.models.ntk import ntk
from benign_overfitting.models.threads import one_blas_thread

_MAX_SIZE, _MAX_BYTES = 3000, 1.2e9
# More draws than this help each other more in the Lanczos process.
_MAX_DAVIDSON_DRAWS = 5
# Neighbours do better than a low rank where they leave less than this share of what that leaves.
_NEIGHBOURS_BELOW = 0.7
# A stored K has cheap products. Neighbours pay if they leave little unexplained, and if the path
# ends well below their remainder: from each of these n on, below this share of it.
_STORED_UNEXPLAINED, _STORED_DEPTHS = 0.06, {1300: 0.01, 2500: 0.2}


@one_blas_thread()
def choose(
    kernel: Kernel, x: Array, targets: Array, through_torch: bool, smallest_gamma: float | None
) -> Callable[[Product], Basis]:
    """The function that starts the fastest basis, given a way to multiply by K."""
    (draws, n), room = targets.shape, int(_MAX_BYTES / 8 / len(x))
    size = min(_MAX_SIZE, n // 2)
    few = draws <= _MAX_DAVIDSON_DRAWS
    if few and not through_torch and (rough := _rough(kernel, x, smallest_gamma)):
        # It keeps each vector's product too.
        return partial(Davidson, targets, max_size=min(size, room // 2), rough=rough)
    return partial(Lanczos, targets, max_size=min(size, room))


def _rough(kernel: Kernel, x: Array, smallest_gamma: float | None) -> Rough | None:
    """An approximation of K that repays its cost, if there is one."""
    if not is_stored(kernel, len(x)):
        low_rank = LowRank(kernel, x)
        if (
            kernel is ntk
            and (near := Neighbours(x)).remainder < _NEIGHBOURS_BELOW * low_rank.remainder
        ):
            return near
        return low_rank
    depth = max((share for n, share in _STORED_DEPTHS.items() if len(x) >= n), default=0)
    if kernel is ntk and depth and smallest_gamma:
        near = Neighbours(x)
        if near.unexplained < _STORED_UNEXPLAINED and smallest_gamma < depth * near.remainder:
            return near
    return None
