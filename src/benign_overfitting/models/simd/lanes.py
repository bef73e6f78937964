"""A vector of ``LANES`` floats for Numba, and its operations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

from benign_overfitting.arrays import Array

_features = numba.config.CPU_FEATURES
# Four vectors of this length must fit in the registers, with room for their operands.
LANES = 64 if "+avx512f" in (get_host_cpu_features() if _features is None else _features) else 16
WORD = np.dtype(f"uint{LANES}")

_F32, _F64 = ir.FloatType(), ir.DoubleType()
_VECTOR = ir.VectorType(_F32, LANES)
_ZERO = _VECTOR(None)
FAST = ("reassoc", "contract", "nsz")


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
    return builder.call(function, values, fastmath=(*FAST, "nnan"))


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
add = _operation(lambda b, x, y: b.fadd(x, y, flags=FAST), 2)
sub = _operation(lambda b, x, y: b.fsub(x, y, flags=FAST), 2)
mul = _operation(lambda b, x, y: b.fmul(x, y, flags=FAST), 2)
div = _operation(lambda b, x, y: b.fdiv(x, y), 2)
scale = _operation(lambda b, c, x: b.fmul(_emit_splat(b, c), x, flags=FAST), 2)
fma = _operation(lambda b, x, y, z: _llvm(b, "fmuladd", _VECTOR, x, y, z), 3)
magnitude = _operation(lambda b, x: _llvm(b, "fabs", _VECTOR, x), 1)
where_positive = _operation(partial(_emit_where, ">"), 2)
where_nonnegative = _operation(partial(_emit_where, ">="), 2)
where_set = _operation(_emit_where_set, 2)
positive_bits = _operation(partial(_emit_bits, ">"), 1, types.uint64)
negative_bits = _operation(partial(_emit_bits, "<"), 1, types.uint64)
total = _operation(lambda b, x: _llvm(b, "vector.reduce.fadd", _F32, _F32(0), x), 1, types.float32)
minimum = _operation(lambda b, x: _llvm(b, "vector.reduce.fmin", _F32, x), 1, types.float32)
maximum = _operation(lambda b, x: _llvm(b, "vector.reduce.fmax", _F32, x), 1, types.float32)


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


@numba.njit
def zeros(rows: int) -> Array:
    """Zeroed vectors that start on a cache line."""
    spare = np.zeros(rows * LANES + 16, np.float32)
    start = (-np.intp(spare.ctypes.data) % 64) // 4
    return spare[start : start + rows * LANES].reshape(rows, LANES)
