"""Instructions that LLVM has for any processor and numba does not offer: vectors, prefetching and bit counts.

Lanes are numbers in vector registers. Left to find such instructions in loops, the compiler reloads every sum
and tests every array for overlap. Operators work lane by lane, and take a plain number on their right.
"""

# numba calls these with its types and with LLVM values, for which there are no annotations.
# ruff: noqa: ANN001, ANN002, ANN202
# mypy: disable-error-code="no-untyped-def, misc"

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

WHOLE_LANES, REAL_LANES = 128, 32  # how many unsigned integers, and how many floats

# By a float's bits: those of its fraction, the degree of `exp`'s series, and the x below which it gives 0.
_EXP = {32: (23, 5, -17.0), 64: (52, 10, -36.0)}


def aligned(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start a line of the cache, from which lanes load twice as fast."""
    room = np.zeros(length + 64, dtype)
    return room[-np.intp(room.ctypes.data) % 64 // room.itemsize :][:length]


class _Lanes(types.Type):
    def __init__(self, dtype) -> None:
        self.dtype, self.real = dtype, isinstance(dtype, types.Float)
        super().__init__(f"Lanes({dtype})")

    @property
    def vector(self) -> ir.VectorType:
        if not self.real:
            return ir.VectorType(ir.IntType(self.dtype.bitwidth), WHOLE_LANES)
        return ir.VectorType(ir.FloatType() if self.dtype.bitwidth == 32 else ir.DoubleType(), REAL_LANES)


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager, lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context, builder, array_type, array, at):
    first = builder.gep(context.make_array(array_type)(context, builder, array).data, [at])
    return builder.bitcast(first, _Lanes(array_type.dtype).vector.as_pointer())


def _spread(context, builder, lanes, kind, value):
    vector = lanes.vector
    if isinstance(kind, _Lanes):
        if kind == lanes:
            return value
        wider = lanes.dtype.bitwidth > kind.dtype.bitwidth
        return ((builder.fpext if wider else builder.fptrunc) if lanes.real else builder.zext)(value, vector)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


@intrinsic
def load(_, array, at):
    """Lanes from this position on, counted as if the array were flat."""

    def build(context, builder, signature, values):
        return builder.load(_address(context, builder, array, *values), align=1)

    return _Lanes(array.dtype)(array, types.int64), build


@intrinsic
def store(_, array, at, lanes):
    def build(context, builder, signature, values):
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.none(array, types.int64, _Lanes(array.dtype)), build


@intrinsic
def like(_, model, value):
    """A number in every lane, or real or narrower unsigned lanes, in the type of `model`."""
    lanes = _Lanes(model.dtype)
    return lanes(model, value), lambda context, builder, _, values: _spread(
        context, builder, lanes, value, values[1]
    )


def _operator(function, whole: str, real: str = "") -> None:
    type_callable(function)(lambda _: lambda left, right: left if isinstance(left, _Lanes) else None)

    @lower_builtin(function, _Lanes, types.Any)
    def build(context, builder, signature, values):
        lanes, kind = signature.args
        operands = values[0], _spread(context, builder, lanes, kind, values[1])
        if lanes.real:
            return getattr(builder, real)(*operands, flags=["contract"])
        return getattr(builder, whole)(*operands)


_operator(operator.add, "add", "fadd")
_operator(operator.sub, "sub", "fsub")
_operator(operator.mul, "mul", "fmul")
_operator(operator.truediv, "udiv", "fdiv")
_operator(operator.and_, "and_")


def _choice(comparison: str):
    @intrinsic
    def choose(_, left, right, then, otherwise):
        def build(context, builder, signature, values):
            compare = builder.fcmp_ordered if left.real else builder.icmp_unsigned
            return builder.select(compare(comparison, *values[:2]), *values[2:])

        return then(left, left, then, then), build

    return choose


if_equal, if_greater = map(_choice, ("==", ">"))


def _call(builder, name: str, lanes, result: ir.Type, *arguments):
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = get_or_insert_function(
        builder.module, kind, f"llvm.{name}.v{REAL_LANES}f{lanes.dtype.bitwidth}"
    )
    return builder.call(function, arguments, fastmath=["reassoc", "nnan", "nsz"])


def _reduction(name: str, *start: float):
    @intrinsic
    def reduce(_, lanes):
        def build(context, builder, signature, values):
            number = lanes.vector.element
            return _call(builder, f"vector.reduce.{name}", lanes, number, *map(number, start), *values)

        return lanes.dtype(lanes), build

    return reduce


total, highest = _reduction("fadd", 0.0), _reduction("fmax")


@intrinsic
def any_greater(_, left, right):
    def build(context, builder, signature, values):
        flags = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(REAL_LANES))
        return builder.icmp_unsigned("!=", flags, flags.type(0))

    return types.boolean(left, left), build


@intrinsic
def greater_bits(_, left, right):
    """A number whose bit i says whether real lane i of `left` is the greater."""

    def build(context, builder, signature, values):
        return builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(REAL_LANES))

    return types.uint32(left, left), build


@intrinsic
def exp(_, lanes):
    """exp(x) for x < 80, as 2^k exp(x - k ln 2) with k whole; 0 where it is lost in rounding beside 1."""
    fraction, degree, least = _EXP[lanes.dtype.bitwidth]

    def build(context, builder, signature, values):
        def spread(number):
            return lanes.vector([number] * REAL_LANES)

        def multiply_add(a, b, c):
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        (x,) = values
        k = _call(builder, "rint", lanes, lanes.vector, builder.fmul(x, spread(1 / math.log(2))))
        rest = multiply_add(k, spread(-math.log(2)), x)
        series = spread(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = multiply_add(series, rest, spread(1 / math.factorial(power)))
        bits = ir.VectorType(ir.IntType(lanes.dtype.bitwidth), REAL_LANES)
        in_low_bits = builder.bitcast(builder.fadd(k, spread(1.5 * 2**fraction)), bits)
        exponent = builder.shl(in_low_bits, bits([fraction] * REAL_LANES))
        result = builder.bitcast(builder.add(builder.bitcast(series, bits), exponent), lanes.vector)
        return builder.select(builder.fcmp_ordered(">", x, spread(least)), result, spread(0.0))

    return lanes(lanes), build


@intrinsic
def prefetch(_, array, at):
    """Start to fetch `array[at]` from memory."""

    def build(context, builder, signature, values):
        address = builder.bitcast(_address(context, builder, array, *values), ir.IntType(8).as_pointer())
        arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into the nearest cache, as data
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", fnty=kind), arguments)

    return types.none(array, types.int64), build


@intrinsic
def bit_count(_, number):
    return number(number), lambda context, builder, signature, values: builder.ctpop(*values)
