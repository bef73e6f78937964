"""A vector of ``LANES`` numbers for Numba, and its operations."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import batched
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_jitable, register_model

from benign_overfitting.arrays import Array

_features = numba.config.CPU_FEATURES
# Four vectors of this length must fit in the registers, with room for their operands.
LANES = 64 if "+avx512f" in (get_host_cpu_features() if _features is None else _features) else 16
PARTS = 8 if LANES == 64 else 4  # the float64 numbers in one register: see store_parts
WORD = np.dtype(f"uint{LANES}")

_F32, _F64, _I8 = ir.FloatType(), ir.DoubleType(), ir.IntType(8)
_I32 = ir.IntType(32)
_ELEMENTS = {types.float32: _F32, types.float64: _F64, types.int32: _I32, types.int8: _I8}
FAST = ("reassoc", "contract", "nsz")


class _Lanes(types.Type):
    """``count`` numbers, which LLVM spreads over the target's vector registers."""

    def __init__(self, dtype: types.Number, count: int = LANES) -> None:
        self.dtype, self.vector = dtype, ir.VectorType(_ELEMENTS[dtype], count)
        super().__init__(f"lanes({dtype}, {count})")


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_single, _double, _whole = map(_Lanes, (types.float32, types.float64, types.int32))


def _operation(
    emit: Callable[..., Any], arity: int, result: Callable[[Any], Any] = lambda last: last
) -> Any:
    """A Numba function whose body ``emit(builder, *operands)`` writes.

    ``result`` gives the type of its result from that of its last operand.
    """

    def typed(*operands: types.Type) -> Any:
        signature = result(operands[-1])(*operands)
        return signature, lambda _c, builder, _s, values: emit(builder, *values)

    # Numba reads an intrinsic's arity from its Python signature.
    return intrinsic(
        [
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
        ][arity - 1]
    )


def _llvm(name: str, builder: Any, *values: Any) -> Any:
    """Call one of LLVM's own functions, in the precision of its last operand."""
    vector = values[-1].type
    result = vector.element if "reduce" in name else vector
    signature = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}f{32 if vector.element == _F32 else 64}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, values, fastmath=(*FAST, "nnan"))


def _emit_splat(builder: Any, value: Any, count: int = LANES) -> Any:
    empty = ir.VectorType(value.type, count)(None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))


def _emit_bits(relation: str, builder: Any, vector: Any, limit: Any = None) -> Any:
    flags = builder.fcmp_ordered(relation, vector, limit or vector.type(None))
    return builder.zext(builder.bitcast(flags, ir.IntType(vector.type.count)), ir.IntType(64))


def _clip(builder: Any, whole: Any, relation: str, limit: int) -> Any:
    limits = whole.type([limit] * whole.type.count)
    return builder.select(builder.icmp_signed(relation, whole, limits), whole, limits)


def _emit_relu(builder: Any, vector: Any) -> Any:
    """A negative float32 is a negative integer too, and integers leave the multipliers free."""
    whole = builder.bitcast(vector, _whole.vector)
    return builder.bitcast(_clip(builder, whole, ">", 0), vector.type)


def _emit_where(relation: str, builder: Any, condition: Any, vector: Any) -> Any:
    zero = vector.type(None)
    return builder.select(builder.fcmp_ordered(relation, condition, zero), vector, zero)


def _emit_where_set(builder: Any, word: Any, vector: Any) -> Any:
    bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), LANES))
    return builder.select(bits, vector, vector.type(None))


def _emit_widen(builder: Any, vector: Any) -> Any:
    convert = builder.sitofp if vector.type == _whole.vector else builder.fpext
    return vector if vector.type == _double.vector else convert(vector, _double.vector)


def _emit_round(builder: Any, vector: Any) -> Any:
    return builder.fptosi(_llvm("rint", builder, vector), _whole.vector)


def _emit_bytes(builder: Any, vector: Any) -> Any:
    count = vector.type.count
    for name, limit in (("minnum", 1e9), ("maxnum", -1e9)):
        vector = _llvm(name, builder, vector, vector.type([limit] * count))
    whole = builder.fptosi(vector, ir.VectorType(_I32, count))
    clipped = _clip(builder, _clip(builder, whole, "<", 127), ">", -128)
    return builder.trunc(clipped, ir.VectorType(_I8, count))


def _emit_bits_above(builder: Any, limit: Any, vector: Any) -> Any:
    limits = _emit_splat(builder, builder.trunc(limit, _I8), vector.type.count)
    return builder.bitcast(builder.icmp_signed(">", vector, limits), ir.IntType(64))


def _emit_total(builder: Any, vector: Any) -> Any:
    return _llvm("vector.reduce.fadd", builder, vector.type.element(0), vector)


def _pick(builder: Any, first: Any, second: Any, places: Sequence[int]) -> Any:
    chosen = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(first, second, chosen)


def _emit_add_neighbours(builder: Any, first: Any, second: Any) -> Any:
    return builder.fadd(*(_pick(builder, first, second, range(k, 2 * LANES, 2)) for k in (0, 1)))


def _runs(builder: Any, vector: Any, size: int) -> list[Any]:
    places = batched(range(vector.type.count), size, strict=True)
    return [_pick(builder, vector, vector, run) for run in places]


def _emit_fma_parts(builder: Any, first: Any, second: Any, sums: Any) -> Any:
    for pair in zip(*(_runs(builder, v, sums.type.count) for v in (first, second)), strict=True):
        sums = _llvm("fmuladd", builder, *pair, sums)
    return sums


def _element(lanes: _Lanes) -> types.Number:
    return lanes.dtype


def splatter(count: int) -> Any:
    """The function that makes a vector of ``count`` copies of a number."""
    return _operation(partial(_emit_splat, count=count), 1, partial(_Lanes, count=count))


splat = splatter(LANES)
# Copies of a number, as many as a vector has.
like = _operation(lambda b, value, vector: _emit_splat(b, value, vector.type.count), 2)
narrow = _operation(lambda b, x: b.fptrunc(x, _single.vector), 1, lambda _: _single)
widen = _operation(_emit_widen, 1, lambda _: _double)
rounded = _operation(_emit_round, 1, lambda _: _whole)
add = _operation(lambda b, x, y: b.fadd(x, y, flags=FAST), 2)
sub = _operation(lambda b, x, y: b.fsub(x, y, flags=FAST), 2)
mul = _operation(lambda b, x, y: b.fmul(x, y, flags=FAST), 2)
div = _operation(lambda b, x, y: b.fdiv(x, y), 2)
scale = _operation(lambda b, c, x: b.fmul(_emit_splat(b, c), x, flags=FAST), 2)
fma = _operation(partial(_llvm, "fmuladd"), 3)
lesser = _operation(partial(_llvm, "minnum"), 2)
greater = _operation(partial(_llvm, "maxnum"), 2)
magnitude = _operation(partial(_llvm, "fabs"), 1)
root = _operation(partial(_llvm, "sqrt"), 1)
copy_sign = _operation(partial(_llvm, "copysign"), 2)
relu = _operation(_emit_relu, 1)
# As fma, into a shorter vector of partial sums.
fma_parts = _operation(_emit_fma_parts, 3)
where_positive = _operation(partial(_emit_where, ">"), 2)
where_nonnegative = _operation(partial(_emit_where, ">="), 2)
where_set = _operation(_emit_where_set, 2)
positive_bits = _operation(partial(_emit_bits, ">"), 1, lambda _: types.uint64)
negative_bits = _operation(partial(_emit_bits, "<"), 1, lambda _: types.uint64)
greater_bits = _operation(partial(_emit_bits, ">"), 2, lambda _: types.uint64)
# Whole numbers from −128 to 127, rounded towards zero; and a bit for each of 64 above a limit.
to_bytes = _operation(_emit_bytes, 1, lambda lanes: _Lanes(types.int8, lanes.vector.count))
bits_above = _operation(_emit_bits_above, 2, lambda _: types.uint64)
count_bits = _operation(lambda b, word: b.ctpop(word), 1, lambda _: types.int64)
total = _operation(_emit_total, 1, _element)
# The sums of neighbouring pairs: those of the first operand, and then those of the second.
_add_neighbours = _operation(_emit_add_neighbours, 2)
minimum = _operation(partial(_llvm, "vector.reduce.fmin"), 1, _element)
maximum = _operation(partial(_llvm, "vector.reduce.fmax"), 1, _element)


def _run(context: Any, builder: Any, signature: Any, values: Any, vector: ir.VectorType) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.gep(array.data, [builder.mul(values[1], values[1].type(vector.count))])
    return builder.bitcast(start, vector.as_pointer())


def _read(array: Any, count: int, *more: types.Type) -> Any:
    lanes = _Lanes(array.dtype, count)
    signature = lanes(array, types.intp, *more)
    return signature, lambda c, b, s, v: b.load(_run(c, b, s, v, lanes.vector), align=4)


def loader(count: int = 0, registers: int = 0) -> Any:
    """The function that reads the ``row``-th run of ``count`` values in a contiguous array.

    Without a ``count``, a run fills so many ``registers``.
    """
    bits = registers * 64 * PARTS
    return intrinsic(lambda _, array, row: _read(array, count or bits // array.dtype.bitwidth))


def vectors_loader(count: int) -> Any:
    """The same with a third argument, a tuple. A run has ``count`` values for each of its items."""
    return intrinsic(lambda _, array, row, items: _read(array, count * len(items), items))


load = loader(LANES)


@intrinsic
def store(_: Any, array: Any, row: Any, vector: Any) -> Any:
    """Overwrite the run that a :func:`loader` reads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _run(context, builder, signature, values, vector.vector), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def store_parts(_: Any, array: Any, place: Any, vector: Any) -> Any:
    """Write ``PARTS`` partial sums of a vector as the ``place``-th such run in an array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        sums = values[2]
        while (size := sums.type.count) > PARTS:
            halves = range(size // 2), range(size // 2, size)
            sums = builder.fadd(
                *(_pick(builder, sums, sums, h) for h in halves), flags=["contract"]
            )
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        runs = builder.bitcast(data, sums.type.as_pointer())
        builder.store(sums, builder.gep(runs, [values[1]]), align=4)

    return types.void(array, types.intp, vector), emit


@register_jitable(forceinline=True, _nrt=False)
def totals(parts: Array) -> Any:
    """The totals of ``LANES`` vectors, from :func:`store_parts`. ``parts`` has room for a tree."""
    for k in range(PARTS - 1):
        store(parts, PARTS + k, _add_neighbours(load(parts, 2 * k), load(parts, 2 * k + 1)))
    return load(parts, 2 * PARTS - 2)


def _emit_eight_totals(builder: Any, vectors: Any) -> Any:
    def fold(first: Any, second: Any, *picks: Sequence[int]) -> Any:
        return builder.fadd(*(_pick(builder, first, second, places) for places in picks))

    sums = cgutils.unpack_tuple(builder, vectors)
    for _ in range(2):  # within the halves of each register, where shuffles are cheap
        picks = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
        sums = [fold(*pair, *picks) for pair in batched(sums, 2, strict=True)]
    return fold(*sums, (0, 1, 2, 3, 12, 13, 14, 15), range(4, 12))


# From a tuple of eight vectors of eight numbers to the vector of their totals.
eight_totals = _operation(_emit_eight_totals, 1, lambda vectors: vectors.dtype)


@intrinsic
def four_totals(_: Any, vectors: Any) -> Any:
    """The total of each in a tuple of four vectors, as a tuple."""
    result = types.UniTuple(types.float32, 4)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, size = cgutils.unpack_tuple(builder, values[0]), vectors.dtype.vector.count
        # Within each run of four numbers, where shuffles are cheap.
        places = [run + at for run in range(0, size, 4) for at in (0, 2, size, size + 2)]
        picks = places, [place + 1 for place in places]
        for _ in range(2):
            pairs = batched(sums, 2, strict=True)
            sums = [builder.fadd(*(_pick(builder, *two, p) for p in picks)) for two in pairs]
        four = reduce(builder.fadd, _runs(builder, sums[0], 4))
        numbers = [builder.extract_element(four, _I32(at)) for at in range(4)]
        return context.make_tuple(builder, result, numbers)

    return result(vectors), emit


@intrinsic
def _transposed(_: Any, vectors: Any) -> Any:
    """The columns of the matrix whose rows are a tuple of eight vectors of eight numbers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = cgutils.unpack_tuple(builder, values[0])
        for step in (4, 2, 1):  # swap the corners of ever smaller squares
            low = [at + (8 - step) * bool(at & step) for at in range(8)]
            for at in (at for at in range(8) if not at & step):
                pair = rows[at], rows[at + step]
                rows[at] = _pick(builder, *pair, low)
                rows[at + step] = _pick(builder, *pair, [place + step for place in low])
        return context.make_tuple(builder, vectors, rows)

    return vectors(vectors), emit


EIGHT, _load_eight = tuple(range(8)), loader(8)


@register_jitable(forceinline=True, _nrt=False)
def transposed_rows(array: Array, rows: Any, step: int, first: int) -> Any:
    """The transpose of the runs of eight at ``first`` + ``step`` times each of the ``rows``."""
    return _transposed(
        (
            _load_eight(array, first + step * rows[0]),
            _load_eight(array, first + step * rows[1]),
            _load_eight(array, first + step * rows[2]),
            _load_eight(array, first + step * rows[3]),
            _load_eight(array, first + step * rows[4]),
            _load_eight(array, first + step * rows[5]),
            _load_eight(array, first + step * rows[6]),
            _load_eight(array, first + step * rows[7]),
        )
    )


def _emit_prefetch(builder: Any, pointer: Any) -> None:
    # The three numbers stand for a read, the second level of the cache, and data.
    operands = [builder.bitcast(pointer, cgutils.voidptr_t), *map(_I32, (0, 2, 1))]
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch"), operands)


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Ask for an entry to be brought into the cache. It may lie past the array's end."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        _emit_prefetch(builder, builder.gep(data, [values[1]]))

    return types.void(array, types.intp), emit


# The same for any address, even one that is no longer in use.
prefetch_address = _operation(
    lambda b, address: _emit_prefetch(b, b.inttoptr(address, cgutils.voidptr_t)),
    1,
    lambda _: types.void,
)


@intrinsic
def take_next(_: Any, counter: Any) -> Any:
    """Read ``counter[0]`` and add one to it, as one act among threads."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, values[0])
        return builder.atomic_rmw("add", array.data, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), emit


@register_jitable
def zeros(rows: int, dtype: Any = np.float32) -> Array:
    """Zeroed vectors that start on a cache line; loads across two lines cost double."""
    spare = np.zeros(rows * LANES + 16, dtype)
    start = (-np.intp(spare.ctypes.data) % 64) // spare.itemsize
    return spare[start : start + rows * LANES].reshape(rows, LANES)


def aligned(values: Array, dtype: Any) -> Array:
    """A copy of ``values`` that starts on a cache line."""
    array: Array = zeros(values.size // LANES + 1, dtype).ravel()[: values.size]
    array = array.reshape(values.shape)
    array[...] = values
    return array
