"""The compiled loop over neurons and samples, and the vector type it is written in.

Neurons come in blocks of ``LANES`` that point in similar directions. Seen from one sample, most
blocks are then wholly on or wholly off, which a bounding box proves, and such a block acts as one
linear map. Only the samples near a block's kinks are visited pair by pair, four at a time so that
the sums stay in registers. Nothing is approximated.

Evaluating a block leaves a record of who is on, from which the next update needs no w·x. A record
is a run of ``LANES``-bit words: for each group of ``LANES`` samples, those for which the block is
wholly on and those for which it is mixed; then, for each of the latter, the neurons that are on.

Everything compiled lives in this one file, because Numba's cache does not notice an edit to a
callee in another module.
"""

from collections.abc import Callable
from functools import partial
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
from numba.extending import intrinsic, models, register_jitable, register_model

from benign_overfitting.arrays import Array

_features = numba.config.CPU_FEATURES
# Four vectors of this length must fit in the registers, with room for their operands.
LANES = 64 if "+avx512f" in (get_host_cpu_features() if _features is None else _features) else 16
WORD = np.dtype(f"uint{LANES}")

_F32, _F64 = ir.FloatType(), ir.DoubleType()
_VECTOR = ir.VectorType(_F32, LANES)
_ZERO = _VECTOR(None)
_FAST = ("reassoc", "contract", "nsz")


class _Lanes(types.Type):
    """``LANES`` floats, which LLVM spreads over the target's vector registers."""

    def __init__(self, dtype: types.Float) -> None:
        self.vector = ir.VectorType(_F32 if dtype == types.float32 else _F64, LANES)
        super().__init__(f"lanes({dtype})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_single, _double = _Lanes(types.float32), _Lanes(types.float64)


def _operation(emit: Callable[..., Any], arity: int, result: types.Type | None = None) -> Any:
    """A Numba function whose body ``emit(builder, *operands)`` writes.

    By default its result has the type of its last operand.
    """

    def typed(*operands: types.Type) -> Any:
        signature = (result or operands[-1])(*operands)
        return signature, lambda _c, builder, _s, values: emit(builder, *values)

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
    empty = ir.VectorType(value.type, LANES)(None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))


def _emit_bits(relation: str, builder: Any, vector: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(relation, vector, _ZERO), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _emit_where(relation: str, builder: Any, condition: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered(relation, condition, _ZERO), vector, _ZERO)


def _emit_where_set(builder: Any, word: Any, vector: Any) -> Any:
    return builder.select(builder.bitcast(word, ir.VectorType(ir.IntType(1), LANES)), vector, _ZERO)


splat = _operation(_emit_splat, 1, _single)
narrow = _operation(lambda b, x: b.fptrunc(x, _VECTOR), 1, _single)
widen = _operation(lambda b, x: b.fpext(x, _double.vector), 1, _double)
add = _operation(lambda b, x, y: b.fadd(x, y, flags=_FAST), 2)
sub = _operation(lambda b, x, y: b.fsub(x, y, flags=_FAST), 2)
mul = _operation(lambda b, x, y: b.fmul(x, y, flags=_FAST), 2)
div = _operation(lambda b, x, y: b.fdiv(x, y), 2)
scale = _operation(lambda b, c, x: b.fmul(_emit_splat(b, c), x, flags=_FAST), 2)
fma = _operation(lambda b, x, y, z: _llvm(b, "fmuladd", _VECTOR, x, y, z), 3)
magnitude = _operation(lambda b, x: _llvm(b, "fabs", _VECTOR, x), 1)
where_positive = _operation(partial(_emit_where, ">"), 2)
where_nonnegative = _operation(partial(_emit_where, ">="), 2)
where_set = _operation(_emit_where_set, 2)
positive_bits = _operation(partial(_emit_bits, ">"), 1, types.uint64)
negative_bits = _operation(partial(_emit_bits, "<"), 1, types.uint64)
total = _operation(lambda b, x: _llvm(b, "vector.reduce.fadd", _F32, _F32(0), x), 1, types.float32)
least = _operation(lambda b, x: _llvm(b, "vector.reduce.fmin", _F32, x), 1, types.float32)
most = _operation(lambda b, x: _llvm(b, "vector.reduce.fmax", _F32, x), 1, types.float32)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.gep(array.data, [builder.mul(values[1], values[1].type(LANES))])
    return builder.bitcast(start, _Lanes(signature.args[0].dtype).vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The ``row``-th run of ``LANES`` values in a contiguous array."""
    signature = _Lanes(array.dtype)(array, types.intp)
    return signature, lambda c, b, s, v: b.load(_row(c, b, s, v), align=4)


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Overwrite the run that :func:`load` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def take_next(_: Any, counter: Any) -> Any:
    """Read ``counter[0]`` and add one to it, as one act among threads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.atomic_rmw("add", array.data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), emit


@register_jitable
def longest_record(n: int, groups: int) -> int:
    """The most words that one block's record can need."""
    return 2 * groups + n + 3


_inline = numba.njit(forceinline=True, fastmath=set(_FAST), error_model="numpy", _nrt=False)
_kernel = numba.njit(cache=True, nogil=True, fastmath=set(_FAST), error_model="numpy")
# An unsigned index spares Numba's test for a negative one.
_at = np.uintp
_ALL = np.uint64(2**LANES - 1)


@numba.njit
def _scratch(rows: int) -> Array:
    """Zeroed vectors that start on a cache line."""
    spare = np.zeros(rows * LANES + 16, np.float32)
    start = (-np.intp(spare.ctypes.data) % 64) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)


@_inline
def _bound(w: Array, a: Any, spread: Array, box: Array) -> None:
    """Bound a block's directions by ``box[0] ± box[1]``. ``box[2]`` is its map when all is on."""
    length = splat(np.float32(1e-30))
    for k in range(len(w)):
        length = fma(magnitude(load(w, k)), splat(spread[k]), length)
    inverse = div(splat(np.float32(1)), length)
    for k in range(len(w)):
        direction = mul(load(w, k), inverse)
        low, high = least(direction), most(direction)
        # The slack covers rounding: a neuron exactly on a kink is always visited.
        box[0, k], box[1, k] = (high + low) / 2, (high - low) / 2 + 1e-5 * max(high, -low)
        box[2, k] = total(mul(a, load(w, k)))


@_inline
def _list_near(record: Array, groups: int, near: Array) -> int:
    """Fill ``near`` with the samples that a record puts near a kink, and count them.

    Its last entry names a row of zeros, which completes the final group of four.
    """
    count = 0
    for group in range(groups):
        bits = np.uint64(record[_at(2 * group + 1)])
        while bits:
            near[_at(count)] = group * LANES + np.intp(trailing_zeros(bits))
            count += 1
            bits &= bits - np.uint64(1)
    for extra in range(3):
        near[_at(count + extra)] = near[-1]
    return count


@_inline
def _evaluate(
    w: Array, a: Any, spread: Array, rows: Array, columns: Array, box: Array, near: Array,
    f: Array, record: Array,
) -> int:  # fmt: skip
    """Add Σ_j a_j relu(w_j·x_i) over one block to ``f``. Returns the length of its ``record``."""
    dim, groups, count = len(w), len(columns), len(near) - 4
    if groups:
        _bound(w, a, spread, box)
        for group in range(groups):
            centre = reach = value = splat(np.float32(0))
            for k in range(dim):
                x = load(columns, group * dim + k)
                centre = fma(x, splat(box[0, k]), centre)
                reach = fma(magnitude(x), splat(box[1, k]), reach)
                value = fma(x, splat(box[2, k]), value)
            # One difference decides both "near" and "on", so a tie cannot fall between them.
            margin = sub(magnitude(centre), reach)
            on = where_nonnegative(margin, centre)
            store(f, group, add(load(f, group), where_positive(on, value)))
            record[_at(2 * group)] = positive_bits(on)
            record[_at(2 * group + 1)] = negative_bits(margin)
        count = _list_near(record, groups, near)
    length = 2 * groups
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        z0 = z1 = z2 = z3 = splat(np.float32(0))
        for k in range(dim):
            weight = load(w, k)
            z0 = fma(weight, splat(rows[i[0], k]), z0)
            z1 = fma(weight, splat(rows[i[1], k]), z1)
            z2 = fma(weight, splat(rows[i[2], k]), z2)
            z3 = fma(weight, splat(rows[i[3], k]), z3)
        length = _fire(z0, a, i[0], f, record, groups, length)
        length = _fire(z1, a, i[1], f, record, groups, length)
        length = _fire(z2, a, i[2], f, record, groups, length)
        length = _fire(z3, a, i[3], f, record, groups, length)
    return length if groups else count


@_inline
def _fire(z: Any, a: Any, i: int, f: Array, record: Array, groups: int, length: int) -> int:
    """Add a near sample's output to ``f``, and its word to a record of this ``length``."""
    f[i] += total(mul(a, where_positive(z, z)))
    record[_at(length)] = bits = positive_bits(z)
    if not groups:
        return length + 1
    # A box is loose: many near samples prove wholly on or off, and the update can skip those too.
    on, off = np.uint64(bits == _ALL), np.uint64(bits == 0)
    group, place = _at(i) // _at(LANES), _at(i) % _at(LANES)
    record[_at(2) * group] |= on << place
    record[_at(2) * group + _at(1)] &= ~((on | off) << place)
    return length + int((on | off) == 0)


@_inline
def _pull(
    record: Array, push: Array, rows: Array, columns: Array, near: Array, gradient: Array
) -> int:
    """Set ``gradient`` to Σ_i 1{w_j·x_i > 0} push_i x_i. Returns the length of the ``record``."""
    dim, groups, count = len(gradient), len(columns), len(near) - 4
    for k in range(dim):
        store(gradient, k, splat(np.float32(0)))
    if groups:
        for group in range(groups):
            p = where_set(record[_at(2 * group)], load(push, group))
            for k in range(dim):
                store(gradient, k, fma(p, load(columns, group * dim + k), load(gradient, k)))
        for k in range(dim):
            store(gradient, k, splat(total(load(gradient, k))))
        count = _list_near(record, groups, near)
    for s in range(0, count, 4):
        i = near[_at(s)], near[_at(s + 1)], near[_at(s + 2)], near[_at(s + 3)]
        word = 2 * groups + s
        p0 = where_set(record[_at(word)], splat(push[i[0]]))
        p1 = where_set(record[_at(word + 1)], splat(push[i[1]]))
        p2 = where_set(record[_at(word + 2)], splat(push[i[2]]))
        p3 = where_set(record[_at(word + 3)], splat(push[i[3]]))
        for k in range(dim):
            g = fma(p0, splat(rows[i[0], k]), load(gradient, k))
            g = fma(p1, splat(rows[i[1], k]), g)
            g = fma(p2, splat(rows[i[2], k]), g)
            store(gradient, k, fma(p3, splat(rows[i[3], k]), g))
    return 2 * groups + count


@_inline
def _sweep_blocks(
    blocks: range, network: Any, rows: Array, columns: Array, move: Any, old: Array, new: Array,
    f: Array, scratch: Any,
) -> None:  # fmt: skip
    """One part of :func:`sweep`, set apart so that it counts no references, which threads share."""
    (hidden, output, spread), (push, repeat, before, moved) = network, move
    w, gradient, box, near, spare, ignored = scratch
    dim, read, written = len(w), 0, 0
    for block in blocks:
        a, start = load(output, block), block * dim
        known = read + len(spare) <= len(old)
        if not (known and len(push)):
            for k in range(dim):
                store(w, k, narrow(load(hidden, start + k)))
        if len(push):
            record = old[read:] if known else spare
            if not known:
                _evaluate(w, a, spread, rows, columns, box, near, ignored, record)
            read += _pull(record, push, rows, columns, near, gradient)
            for k in range(dim):
                weight = load(hidden, start + k)
                if repeat:
                    weight = add(weight, scale(repeat, sub(weight, load(before, start + k))))
                weight = add(weight, widen(mul(a, load(gradient, k))))
                store(moved, start + k, weight)
                store(w, k, narrow(weight))
        record = new[written:] if written + len(spare) <= len(new) else spare
        written += _evaluate(w, a, spread, rows, columns, box, near, f, record)


@_kernel
def sweep(
    hidden: Array, output: Array, spread: Array, n: int, rows: Array, columns: Array,
    push: Array, repeat: float, before: Array, moved: Array,
    old: Array, new: Array, sums: Array, taken: Array,
) -> None:  # fmt: skip
    """Move the weights, unless ``push`` is empty, and evaluate them, part by part.

    Args:
        hidden: The weights, (blocks, d, LANES), with ``output`` (blocks, LANES).
        spread: The samples' scale by axis.
        rows: The ``n`` samples and at least one row of zeros.
        columns: The same as (groups, d, LANES). With no groups, every pair is visited.
        moved: Receives w_j + a_j Σ_i 1{w_j·x_i > 0} push_i x_i + repeat (w_j − before_j).
            It may be ``hidden`` itself.
        old: For each part, as many of ``hidden``'s records as fit. The rest are made again.
        new: Receives the same for the weights that are evaluated.
        sums: ``sums[p, i]`` receives Σ_j a_j relu(w_j·x_i) over part p.
        taken: Counts the parts that threads have taken, from zero.
    """
    dim, vectors = len(spread), len(rows) // LANES
    f, ignored = _scratch(vectors).ravel(), _scratch(vectors).ravel()
    near = np.minimum(np.arange(n + 4), n).astype(np.uint32)
    spare = np.empty(longest_record(n, len(columns)), old.dtype)
    scratch = _scratch(dim), _scratch(dim), np.empty((3, dim), np.float32), near, spare, ignored
    network, move = (hidden, output, spread), (push, repeat, before, moved)
    while True:
        part = take_next(taken)
        if part >= len(sums):
            return
        f[:] = 0
        blocks = range(part * len(hidden) // len(sums), (part + 1) * len(hidden) // len(sums))
        _sweep_blocks(blocks, network, rows, columns, move, old[part], new[part], f, scratch)
        for sample in range(n):
            sums[part, sample] = f[sample]


def _compile() -> None:
    """Load or compile the kernel, one process at a time: racing writers corrupt the cache."""
    f32, i64 = types.float32, types.int64
    weights, records = types.float64[:, :, ::1], numba.from_dtype(WORD)[:, ::1]
    network, samples = (weights, f32[:, ::1], f32[::1]), (i64, f32[:, ::1], f32[:, :, ::1])
    move = f32[::1], types.float64, weights, weights
    with FileLock(Path(sweep.stats.cache_path) / "kernels.lock"):
        sweep.compile((*network, *samples, *move, records, records, f32[:, ::1], i64[::1]))
    sweep.disable_compile()


_compile()
