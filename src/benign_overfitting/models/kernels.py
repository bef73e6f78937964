"""The two compiled loops over neurons and samples, and the vector type they are written in.

Neurons come in blocks of ``LANES`` that point in similar directions. Seen from one sample, most
blocks are then wholly on or wholly off, which a bounding box proves, and such a block acts as one
linear map. Only the samples near a block's kinks are visited pair by pair, four at a time so that
the sums stay in registers. Nothing is approximated and no n × m array exists.

Everything compiled lives in this one file, because Numba's cache does not notice an edit to a
callee in another module.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, register_model

from benign_overfitting.arrays import Array

_features = numba.config.CPU_FEATURES
# Four vectors of this length must fit in the registers, with room for their operands.
LANES = 64 if "+avx512f" in (get_host_cpu_features() if _features is None else _features) else 16

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)
_FAST = ("reassoc", "contract", "nsz")


class _Lanes(types.Type):
    """``LANES`` float32 values, which LLVM spreads over the target's vector registers."""


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _operation(result: types.Type, emit: Callable[..., Any], arity: int) -> Any:
    """A Numba function of ``arity`` vectors, whose body ``emit(builder, *vectors)`` writes."""

    def typed(*operands: types.Type) -> Any:
        return result(*operands), lambda _c, builder, _s, values: emit(builder, *values)

    # Numba reads an intrinsic's arity from its Python signature.
    return intrinsic(
        [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
        ][arity - 1]
    )


def _llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, fastmath=(*_FAST, "nnan"))


def _emit_splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_ZERO, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, _ZERO, ir.VectorType(ir.IntType(32), LANES)(None))


def _emit_bits(builder: Any, vector: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">=", vector, _ZERO), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


_F32 = ir.FloatType()
splat = _operation(_lanes, _emit_splat, 1)
add = _operation(_lanes, lambda b, x, y: b.fadd(x, y, flags=_FAST), 2)
sub = _operation(_lanes, lambda b, x, y: b.fsub(x, y, flags=_FAST), 2)
mul = _operation(_lanes, lambda b, x, y: b.fmul(x, y, flags=_FAST), 2)
fma = _operation(_lanes, lambda b, x, y, z: _llvm(b, "fmuladd", _VECTOR, x, y, z), 3)
magnitude = _operation(_lanes, lambda b, x: _llvm(b, "fabs", _VECTOR, x), 1)
where_positive = _operation(
    _lanes, lambda b, z, x: b.select(b.fcmp_ordered(">", z, _ZERO), x, _ZERO), 2
)
where_nonnegative = _operation(
    _lanes, lambda b, z, x: b.select(b.fcmp_ordered(">=", z, _ZERO), x, _ZERO), 2
)
total = _operation(types.float32, lambda b, x: _llvm(b, "vector.reduce.fadd", _F32, _F32(0), x), 1)
least = _operation(types.float32, lambda b, x: _llvm(b, "vector.reduce.fmin", _F32, x), 1)
most = _operation(types.float32, lambda b, x: _llvm(b, "vector.reduce.fmax", _F32, x), 1)
nonnegative_bits = _operation(types.uint64, _emit_bits, 1)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.mul(values[1], values[1].type(LANES))
    return builder.bitcast(builder.gep(array.data, [start]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The ``row``-th run of ``LANES`` values in a contiguous float32 array."""
    return _lanes(array, types.intp), lambda c, b, s, v: b.load(_row(c, b, s, v), align=4)


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Overwrite the run that :func:`load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return types.void(array, types.intp, vector), emit


_inline = numba.njit(forceinline=True, fastmath=set(_FAST), error_model="numpy", _nrt=False)
_kernel = numba.njit(cache=True, nogil=True, fastmath=set(_FAST), error_model="numpy")


@numba.njit
def _scratch(rows: int) -> Array:
    """Zeroed vectors that start on a cache line."""
    spare = np.zeros(rows * LANES + 16, np.float32)
    start = (-np.intp(spare.ctypes.data) % 64) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)


@_inline
def _open_block(hidden: Array, block: int, spread: Array, w: Array, box: Array) -> None:
    """Round a block's weights into ``w``, and bound their directions by ``box[0] ± box[1]``."""
    dim = len(spread)
    for k in range(dim):
        for j in range(LANES):
            w[k, j] = hidden[block, k, j]
    length = splat(np.float32(1e-30))
    for k in range(dim):
        length = fma(magnitude(load(w, k)), splat(spread[k]), length)
    store(w, dim, length)
    for j in range(LANES):
        w[dim, j] = np.float32(1) / w[dim, j]
    for k in range(dim):
        direction = mul(load(w, k), load(w, dim))
        low, high = least(direction), most(direction)
        # The slack covers rounding: a neuron exactly on a kink is always visited.
        box[0, k], box[1, k] = (high + low) / 2, (high - low) / 2 + 1e-5 * max(high, -low)


@_inline
def _classify(columns: Array, group: int, box: Array, near: Array, count: int) -> tuple[Any, int]:
    """Test ``LANES`` samples against a block, appending those near its kinks to ``near``.

    Returns a vector that is positive where the whole block is on, and the new length of ``near``.
    """
    dim = box.shape[1]
    centre = reach = splat(np.float32(0))
    for k in range(dim):
        x = load(columns, group * dim + k)
        centre = fma(x, splat(box[0, k]), centre)
        reach = fma(magnitude(x), splat(box[1, k]), reach)
    # One comparison decides both "near" and "on", so a tie cannot fall between them.
    margin = sub(magnitude(centre), reach)
    bits = ~nonnegative_bits(margin) & np.uint64(2**LANES - 1)
    while bits:
        near[np.uintp(count)] = group * LANES + np.intp(trailing_zeros(bits))
        count += 1
        bits &= bits - np.uint64(1)
    return where_nonnegative(margin, centre), count


@_inline
def _preactivations(w: Array, rows: Array, i: Any) -> tuple[Any, Any, Any, Any]:
    """w·x for one block and the four samples ``i``."""
    z0 = z1 = z2 = z3 = splat(np.float32(0))
    for k in range(rows.shape[1]):
        weight = load(w, k)
        z0 = fma(weight, splat(rows[i[0], k]), z0)
        z1 = fma(weight, splat(rows[i[1], k]), z1)
        z2 = fma(weight, splat(rows[i[2], k]), z2)
        z3 = fma(weight, splat(rows[i[3], k]), z3)
    return z0, z1, z2, z3


@_inline
def _pad(near: Array, count: int, rows: Array) -> None:
    """Fill the last group of four with the final row, which is all zeros."""
    for extra in range(3):
        near[count + extra] = len(rows) - 1


@_kernel
def forward(
    hidden: Array, output: Array, spread: Array, rows: Array, columns: Array,
    sums: Array, parts: int, first: int, stride: int,
) -> None:  # fmt: skip
    """Set ``sums[p, i]`` to Σ_j a_j relu(w_j·x_i) over part p, for every ``stride``-th part.

    ``hidden`` is (blocks, d, LANES) and ``output`` (blocks, LANES). The samples come twice,
    as ``rows`` (n, d) and ``columns`` (n / LANES, d, LANES). ``spread`` is their scale by axis.
    """
    blocks, dim, _ = hidden.shape
    w, box = _scratch(dim + 1), np.empty((2, dim), np.float32)
    linear, near = np.empty(dim, np.float32), np.empty(len(rows) + 3, np.uint32)
    vectors = _scratch(len(columns))
    f = vectors.ravel()
    for part in range(first, parts, stride):
        f[:] = 0
        for block in range(part * blocks // parts, (part + 1) * blocks // parts):
            _open_block(hidden, block, spread, w, box)
            a = load(output, block)
            for k in range(dim):
                linear[k] = total(mul(a, load(w, k)))
            count = 0
            for group in range(len(columns)):
                on, count = _classify(columns, group, box, near, count)
                value = splat(np.float32(0))
                for k in range(dim):
                    value = fma(load(columns, group * dim + k), splat(linear[k]), value)
                store(f, group, add(load(f, group), where_positive(on, value)))
            _pad(near, count, rows)
            for s in range(0, count, 4):
                i = near[s], near[s + 1], near[s + 2], near[s + 3]
                z0, z1, z2, z3 = _preactivations(w, rows, i)
                f[i[0]] += total(mul(a, where_positive(z0, z0)))
                f[i[1]] += total(mul(a, where_positive(z1, z1)))
                f[i[2]] += total(mul(a, where_positive(z2, z2)))
                f[i[3]] += total(mul(a, where_positive(z3, z3)))
        for sample in range(len(f)):
            sums[part, sample] = f[sample]


@_kernel
def update(
    hidden: Array, output: Array, spread: Array, rows: Array, columns: Array,
    push: Array, moved: Array, parts: int, first: int, stride: int,
) -> None:  # fmt: skip
    """Set ``moved`` to w_j + a_j Σ_i 1{w_j·x_i > 0} push_i x_i. It may be ``hidden`` itself.

    The other arguments are those of :func:`forward`.
    """
    blocks, dim, _ = hidden.shape
    w, box = _scratch(dim + 1), np.empty((2, dim), np.float32)
    gradient, near = _scratch(dim), np.empty(len(rows) + 3, np.uint32)
    for part in range(first, parts, stride):
        for block in range(part * blocks // parts, (part + 1) * blocks // parts):
            _open_block(hidden, block, spread, w, box)
            for k in range(dim):
                store(gradient, k, splat(np.float32(0)))
            count = 0
            for group in range(len(columns)):
                on, count = _classify(columns, group, box, near, count)
                p = where_positive(on, load(push, group))
                for k in range(dim):
                    store(gradient, k, fma(p, load(columns, group * dim + k), load(gradient, k)))
            for k in range(dim):
                store(gradient, k, splat(total(load(gradient, k))))
            _pad(near, count, rows)
            for s in range(0, count, 4):
                i = near[s], near[s + 1], near[s + 2], near[s + 3]
                z0, z1, z2, z3 = _preactivations(w, rows, i)
                p0 = where_positive(z0, splat(push[i[0]]))
                p1 = where_positive(z1, splat(push[i[1]]))
                p2 = where_positive(z2, splat(push[i[2]]))
                p3 = where_positive(z3, splat(push[i[3]]))
                for k in range(dim):
                    g = fma(p0, splat(rows[i[0], k]), load(gradient, k))
                    g = fma(p1, splat(rows[i[1], k]), g)
                    g = fma(p2, splat(rows[i[2], k]), g)
                    store(gradient, k, fma(p3, splat(rows[i[3], k]), g))
            for k in range(dim):
                store(gradient, k, mul(load(output, block), load(gradient, k)))
                for j in range(LANES):
                    moved[block, k, j] = hidden[block, k, j] + gradient[k, j]


def _compile() -> None:
    """Load or compile both kernels, one process at a time: racing writers corrupt the cache."""
    f32, f64, i64 = types.float32, types.float64, types.int64
    shared = (f64[:, :, ::1], f32[:, ::1], f32[::1], f32[:, ::1], f32[:, :, ::1])
    with FileLock(Path(forward.stats.cache_path) / "kernels.lock"):
        forward.compile((*shared, f32[:, ::1], i64, i64, i64))
        update.compile((*shared, f32[::1], f64[:, :, ::1], i64, i64, i64))
    forward.disable_compile()
    update.disable_compile()


_compile()
