"""A numba type for a vector of eight floats, with which a kernel plays eight matches in lockstep.

numba's auto-vectorizer fails on loops that scatter into tables. These intrinsics emit vector instructions explicitly,
and LLVM lowers them for the host processor. A kernel that assigns each genome a lane never mixes lanes, so a genome's
score does not depend on the rest of its batch. Nor does it depend on the processor, unless the kernel uses
`multiply_add` or `add_scaled_rows`: those round once on a processor with fused multiply-add and twice on others, which
may change the last digits.

A lane table is a C-contiguous float64 array of shape (rows, LANE_COUNT). An intrinsic is defined on the types of its
arguments, and callers omit its `typing_context`. Unless stated otherwise, a scalar argument is broadcast to all lanes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel.manager import DataModelManager
from numba.core.typing import Context, Signature
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from gameopt import Array, compiled

LANE_COUNT = 8
_FLOAT_BYTES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANE_COUNT)
_INDEX = ir.IntType(32)
_INDEX_VECTOR = ir.VectorType(_INDEX, LANE_COUNT)

_MANTISSA_BITS = 52
_EXPONENT_BIAS = 1023
_ROUNDING_OFFSET = 1.5 * 2.0**_MANTISSA_BITS
"""Adding it rounds a float to an integer, which then occupies the low bits of the mantissa."""
_LOG2_E = 1.4426950408889634
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
_TANH_SATURATION = 20.0

type _Values = Sequence[ir.Value]
type _Definition = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, _Values], ir.Value | None]] | None
"""An intrinsic's signature and code generator, or None if it does not accept the argument types."""


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _emit_row_pointer(
    context: BaseContext, builder: ir.IRBuilder, table_type: types.Array, table: ir.Value, row: ir.Value
) -> ir.Value:
    data = context.make_array(table_type)(context, builder, table).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


def _emit_broadcast(context: BaseContext, builder: ir.IRBuilder, value: ir.Value, value_type: types.Type) -> ir.Value:
    """Return `value` as a vector, broadcasting it if it is a scalar."""
    if value_type == _LANES:
        return value
    scalar = context.cast(builder, value, value_type, types.float64)
    vector = builder.insert_element(_VECTOR(None), scalar, _INDEX(0))
    return builder.shuffle_vector(vector, vector, _INDEX_VECTOR(None))


def _broadcast_arguments(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
) -> list[ir.Value]:
    return [_emit_broadcast(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True)]


def _emit_multiply_add(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
    function_type = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.fmuladd.v{LANE_COUNT}f64")
    return builder.call(function, operands)


def _is_lane_table(array_type: types.Type) -> bool:
    return isinstance(array_type, types.Array) and array_type.dtype == types.float64 and array_type.layout == "C"


@intrinsic
def load_row(typing_context: Context, table: types.Type, row: types.Type) -> _Definition:
    """Return the lanes in `row` of the lane table `table`, without a bounds check."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        return builder.load(_emit_row_pointer(context, builder, table, *arguments[:2]), align=_FLOAT_BYTES)

    return (_LANES(table, types.intp), emit_code) if _is_lane_table(table) else None


@intrinsic
def store_row(typing_context: Context, table: types.Type, row: types.Type, value: types.Type) -> _Definition:
    """Write `value` to `row` of the lane table `table`, without a bounds check."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> None:
        vector = _emit_broadcast(context, builder, arguments[2], value)
        builder.store(vector, _emit_row_pointer(context, builder, table, *arguments[:2]), align=_FLOAT_BYTES)

    return (types.void(table, types.intp, value), emit_code) if _is_lane_table(table) else None


@intrinsic
def broadcast_scalar(typing_context: Context, scalar: types.Type) -> _Definition:
    """Return a vector with `scalar` in every lane."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        return _emit_broadcast(context, builder, arguments[0], scalar)

    return _LANES(scalar), emit_code


@intrinsic
def transpose_block(typing_context: Context, block: types.Type) -> _Definition:
    """Return the transpose of `block`, a tuple of `LANE_COUNT` vectors."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        rows = cgutils.unpack_tuple(builder, arguments[0])
        for bit in (1, 2, 4):  # Each pass swaps one bit of the row index with the same bit of the lane index.
            low_lanes = [lane + LANE_COUNT - bit if lane & bit else lane for lane in range(LANE_COUNT)]
            masks = [_INDEX_VECTOR([lane + shift for lane in low_lanes]) for shift in (0, bit)]
            rows = [
                builder.shuffle_vector(rows[index & ~bit], rows[index | bit], masks[index & bit > 0])
                for index in range(LANE_COUNT)
            ]
        return context.make_tuple(builder, signature.return_type, rows)

    return (block(block), emit_code) if block == types.UniTuple(_LANES, LANE_COUNT) else None


@intrinsic
def multiply_add(typing_context: Context, left: types.Type, right: types.Type, addend: types.Type) -> _Definition:
    """Return `left * right + addend`, with a single rounding if the processor supports that."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        return _emit_multiply_add(builder, *_broadcast_arguments(context, builder, signature, arguments))

    return _LANES(left, right, addend), emit_code


@intrinsic
def create_zero_rows(typing_context: Context, template: types.BaseTuple) -> _Definition:
    """Return a tuple of zero vectors, as long as the tuple `template`. Unlike a lane table, it stays in registers."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        return context.make_tuple(builder, signature.return_type, [_VECTOR(None)] * len(template))

    return types.UniTuple(_LANES, len(template))(template), emit_code


@intrinsic
def add_scaled_rows(
    typing_context: Context, rows: types.UniTuple, table: types.Type, start_row: types.Type, factor: types.Type
) -> _Definition:
    """Return the tuple of `rows[i] + factor * table[start_row + i]`, for a tuple of vectors `rows`."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        pointer = _emit_row_pointer(context, builder, table, *arguments[1:3])
        scale = _emit_broadcast(context, builder, arguments[3], factor)
        sums = []
        for index, accumulator in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            vector = builder.load(builder.gep(pointer, [_INDEX(index)]), align=_FLOAT_BYTES)
            sums.append(_emit_multiply_add(builder, vector, scale, accumulator))
        return context.make_tuple(builder, rows, sums)

    return (rows(rows, table, types.intp, factor), emit_code) if _is_lane_table(table) else None


@intrinsic
def select_less_equal(
    typing_context: Context, left: types.Type, right: types.Type, if_true: types.Type, if_false: types.Type
) -> _Definition:
    """Return `if_true` in the lanes where `left <= right`, and `if_false` in the others."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        vectors = _broadcast_arguments(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered("<=", *vectors[:2]), *vectors[2:])

    return _LANES(left, right, if_true, if_false), emit_code


@intrinsic
def _compute_power_of_two(typing_context: Context, offset_exponent: types.Type) -> _Definition:
    """Return 2**k, where `offset_exponent` is the integer k plus `_ROUNDING_OFFSET`."""

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        int64_vector_type = ir.VectorType(ir.IntType(64), LANE_COUNT)
        exponent = builder.add(
            builder.bitcast(arguments[0], int64_vector_type), int64_vector_type([_EXPONENT_BIAS] * LANE_COUNT)
        )
        return builder.bitcast(builder.shl(exponent, int64_vector_type([_MANTISSA_BITS] * LANE_COUNT)), _VECTOR)

    return _LANES(_LANES), emit_code


def _register_operators(instruction: str, *operators: Callable[..., object]) -> None:
    """Implement `operators` by the LLVM `instruction`, for a vector with a vector or a scalar."""

    def infer_result_type(left: types.Type, right: types.Type) -> _LanesType | None:
        return _LANES if _LANES in (left, right) else None

    def emit_code(context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values) -> ir.Value:
        return getattr(builder, instruction)(*_broadcast_arguments(context, builder, signature, arguments))

    for function in operators:
        type_callable(function)(lambda _: infer_result_type)
        for other_type in (_LanesType, types.Number, types.Boolean):
            for operand_types in {(_LanesType, other_type), (other_type, _LanesType)}:
                lower_builtin(function, *operand_types)(emit_code)


_register_operators("fadd", operator.add, operator.iadd)
_register_operators("fsub", operator.sub, operator.isub)
_register_operators("fmul", operator.mul, operator.imul)
_register_operators("fdiv", operator.truediv, operator.itruediv)


@register_jitable
def allocate_lane_table(row_count: int) -> Array:
    """Return a lane table of zeros, aligned so that each row occupies exactly one cache line."""
    buffer = np.zeros((row_count + 1) * LANE_COUNT)
    offset = (LANE_COUNT - np.int64(buffer.ctypes.data) // _FLOAT_BYTES % LANE_COUNT) % LANE_COUNT
    return buffer[offset : offset + row_count * LANE_COUNT].reshape(row_count, LANE_COUNT)


@compiled(forceinline=True)
def compute_tanh(x: Any) -> Any:
    """Return tanh of the vector `x` to within 4e-16, from exp(2x) as 2**k times a (6, 6) Padé approximant."""
    x = select_less_equal(_TANH_SATURATION, x, _TANH_SATURATION, x)
    x = select_less_equal(x, -_TANH_SATURATION, -_TANH_SATURATION, x) * 2.0
    offset_exponent = x * _LOG2_E + _ROUNDING_OFFSET
    k = offset_exponent - _ROUNDING_OFFSET
    remainder = x - k * _LN2_HIGH - k * _LN2_LOW
    square = remainder * remainder
    even_terms = 1.0 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd_terms = remainder * (0.5 + square * (1 / 66 + square * (1 / 15840)))
    numerator = (even_terms + odd_terms) * _compute_power_of_two(offset_exponent)
    denominator = even_terms - odd_terms
    return (numerator - denominator) / (numerator + denominator)
