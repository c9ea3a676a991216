"""Four float64 values that a kernel works on at once, or for culling sixteen float32.

The compiler vectorises long loops by itself, but a triangle's spans are a few pixels long. Each
lane is ordinary IEEE arithmetic, so results do not depend on what the CPU's vector unit offers.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

from framegate.renderer.numeric.internals import STEP_OPTIONS, plain_store

LANES, WIDE_LANES = 4, 16
_CACHE_LINE_BYTES = 64

Lanes = Any  # exists in compiled code only; + - * and / take it with another or with a number

_REALS, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)
_WIDE_REALS = ir.VectorType(ir.FloatType(), WIDE_LANES)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = float) -> NDArray[Any]:
    """numpy's own arrays start 16 bytes into a cache line, so half their vectors straddle two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    return room[-room.ctypes.data % _CACHE_LINE_BYTES :][:size].view(dtype).reshape(shape)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, name: str, each: Any, count: int) -> None:
        super().__init__(name)
        self.each, self.count = each, count


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REALS if numba_type == _LANES else _WIDE_REALS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType("Lanes", types.float64, LANES)
_WIDE = _LanesType("WideLanes", types.float32, WIDE_LANES)


def _widened(context: Any, builder: Any, numba_type: Any, value: Any, to: Any) -> Any:
    """Lanes as they are, a number in every lane, or the first floats of an array."""
    if numba_type == to:
        return value
    reals = context.get_value_type(to)
    if isinstance(numba_type, types.Array):
        data = context.make_array(numba_type)(context, builder, value).data
        kind = ir.VectorType(context.get_data_type(numba_type.dtype), to.count)
        loaded = builder.load(builder.bitcast(data, kind.as_pointer()), align=1)
        return loaded if kind == reals else builder.fpext(loaded, reals)
    value, index = context.cast(builder, value, numba_type, to.each), ir.IntType(32)
    first = builder.insert_element(reals(ir.Undefined), value, index(0))
    return _shuffled(builder, first, [0] * to.count)


def _lanewise(build: Callable[..., Any], result: Any = None) -> Any:
    """A compiled function of a tuple of operands, from one that emits its instructions.

    Its lanes are wide if its result's or any operand's are.
    """

    def typed(_: Any, operands: Any) -> Any:
        kind = _WIDE if _WIDE in (result, *operands) else _LANES

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            each = (builder.extract_value(values[0], i) for i in range(len(operands)))
            pairs = zip(operands, each, strict=True)
            return build(builder, *(_widened(context, builder, *pair, kind) for pair in pairs))

        return (result or kind)(operands), emit

    return intrinsic(typed)


def _extreme(builder: Any, comparison: str, values: list[Any]) -> Any:
    best = values[0]
    for value in values[1:]:
        best = builder.select(builder.fcmp_ordered(comparison, value, best), value, best)
    return best


def _each_lane(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_element(lanes, ir.IntType(32)(lane)) for lane in range(LANES)]


def _shuffled(builder: Any, lanes: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(lanes, lanes, ir.VectorType(ir.IntType(32), len(order))(order))


def _extreme_lane(comparison: str) -> Any:
    def build(builder: Any, lanes: Any) -> Any:
        for halves in (([0, 1], [2, 3]), ([0], [1])):
            lanes = _extreme(builder, comparison, [_shuffled(builder, lanes, h) for h in halves])
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return _lanewise(build, types.float64)


def _gathered(builder: Any, lanes: Any, *others: Any) -> Any:
    for lane, other in enumerate(others, 1):
        lanes = builder.insert_element(lanes, _each_lane(builder, other)[0], ir.IntType(32)(lane))
    return lanes


def _declared(builder: Any, name: str, kind: Any) -> Any:
    return builder.module.globals.get(name) or ir.Function(builder.module, kind, name)


def _of_llvm(function: str) -> Any:
    def build(builder: Any, lanes: Any) -> Any:
        kind = ir.FunctionType(_REALS, [_REALS])
        return builder.call(_declared(builder, f"llvm.{function}.v{LANES}f64", kind), [lanes])

    return _lanewise(build)


def _spliced(builder: Any, value: Any, keep: Any, extra: Any) -> Any:
    value, keep, extra = (builder.bitcast(lanes, _BITS) for lanes in (value, keep, extra))
    return builder.bitcast(builder.or_(builder.and_(value, keep), extra), _REALS)


def _any(builder: Any, truths: Any) -> Any:
    bits = builder.bitcast(truths, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _differ(builder: Any, value: Any, mask: Any) -> Any:
    bits = builder.and_(builder.bitcast(value, _BITS), builder.bitcast(mask, _BITS))
    return _any(builder, builder.icmp_unsigned("!=", bits, _shuffled(builder, bits, [0] * LANES)))


def _exceeds(builder: Any, x: Any, limit: Any) -> Any:
    return _any(builder, builder.fcmp_ordered(">", x, limit))


def _which_reach(builder: Any, x: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">=", x, limit), ir.IntType(x.type.count))
    return builder.zext(bits, ir.IntType(64))


def _where_above(builder: Any, x: Any, limit: Any, value: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, limit), value, other)


def _where_within(builder: Any, x: Any, start: Any, stop: Any, value: Any, other: Any) -> Any:
    within = builder.and_(builder.fcmp_ordered(">=", x, start), builder.fcmp_ordered("<", x, stop))
    return builder.select(within, value, other)


# Each takes one tuple of operands. A NaN among the later operands of an extreme is passed over.
lanes_of = _lanewise(_gathered)  # one operand as lanes, or a lane from each of four numbers
wide_lanes_of = _lanewise(_gathered, _WIDE)
greatest = _lanewise(lambda builder, *values: _extreme(builder, ">", list(values)))
least = _lanewise(lambda builder, *values: _extreme(builder, "<", list(values)))
greatest_lane, least_lane = _extreme_lane(">"), _extreme_lane("<")
ceiling, floor, magnitude = _of_llvm("ceil"), _of_llvm("floor"), _of_llvm("fabs")
spliced = _lanewise(_spliced)  # value & keep | extra, on the bits
differ = _lanewise(_differ, types.boolean)  # whether any two lanes of value & mask do
exceeds = _lanewise(_exceeds, types.boolean)  # whether x > limit in any lane
which_reach = _lanewise(_which_reach, types.int64)  # a bit for each lane in which x >= limit
where_above = _lanewise(_where_above)  # value if x > limit else other
where_within = _lanewise(_where_within)  # value if start <= x < stop else other


def _typed_store(_: Any, array: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        kind = ir.VectorType(context.get_data_type(array.dtype), LANES)
        narrowed = values[1] if kind == _REALS else builder.fptrunc(values[1], kind)
        plain_store(builder, narrowed, builder.bitcast(data, kind.as_pointer()))

    return types.void(array, lanes), emit


def _typed_prefetch(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        data, word = context.make_array(array)(context, builder, values[0]).data, ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [ir.IntType(8).as_pointer(), word, word, word])
        function = _declared(builder, "llvm.prefetch.p0", kind)
        builder.call(function, [builder.bitcast(data, kind.args[0]), word(0), word(3), word(1)])

    return types.void(array), emit


def _typed_gather(_: Any, array: Any, places: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data, word = context.make_array(array)(context, builder, values[0]).data, ir.IntType(32)
        found = ir.VectorType(word, LANES)(ir.Undefined)
        for lane, at in enumerate(_each_lane(builder, builder.fptosi(values[1], found.type))):
            found = builder.insert_element(found, builder.load(builder.gep(data, [at])), word(lane))
        return builder.bitcast(builder.zext(found, _BITS), _REALS)

    return _LANES(array, places), emit


gather = intrinsic(_typed_gather)  # the bits of a contiguous array of uint32, at four places
prefetch = intrinsic(_typed_prefetch)  # asks for the start of an array to be brought into cache
store = intrinsic(_typed_store)  # into the first four values of a contiguous array of floats


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a: Any, b: Any) -> Any:
        def compiled(a: Any, b: Any) -> Any:
            return apply((a, b))

        return compiled if {_LANES, _WIDE} & {a, b} else None

    overload(operation, jit_options=STEP_OPTIONS | {"forceinline": True})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
