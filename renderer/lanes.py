"""Four float64 values that a kernel works on at once.

The compiler vectorises long loops by itself, but a triangle's spans are a few pixels long. Each
lane is ordinary IEEE arithmetic, so results do not depend on what the CPU's vector unit offers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

LANES = 4

Lanes = Any  # exists in compiled code only; + - and * take it with another or with a number

_REALS, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _REALS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType()


def _widened(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """Lanes as they are, a number in every lane, or the values of a contiguous array of four."""
    if numba_type == _LANES:
        return value
    if isinstance(numba_type, types.Array):
        data = context.make_array(numba_type)(context, builder, value).data
        return builder.load(builder.bitcast(data, _REALS.as_pointer()), align=8)
    value, lanes = context.cast(builder, value, numba_type, types.float64), _REALS(ir.Undefined)
    for lane in range(LANES):
        lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
    return lanes


def _lanewise(build: Callable[..., Any], result: Any = _LANES) -> Any:
    """A compiled function of a tuple of operands, from one that emits its instructions."""

    def typed(_: Any, operands: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            each = (builder.extract_value(values[0], i) for i in range(len(operands)))
            pairs = zip(operands, each, strict=True)
            return build(builder, *(_widened(context, builder, *pair) for pair in pairs))

        return result(operands), emit

    return intrinsic(typed)


def _extreme(builder: Any, comparison: str, values: list[Any]) -> Any:
    best = values[0]
    for value in values[1:]:
        best = builder.select(builder.fcmp_ordered(comparison, value, best), value, best)
    return best


def _each_lane(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_element(lanes, ir.IntType(32)(lane)) for lane in range(LANES)]


def _gathered(builder: Any, lanes: Any, *others: Any) -> Any:
    for lane, other in enumerate(others, 1):
        lanes = builder.insert_element(lanes, _each_lane(builder, other)[0], ir.IntType(32)(lane))
    return lanes


def _ceiling(builder: Any, lanes: Any) -> Any:
    name, module = f"llvm.ceil.v{LANES}f64", builder.module
    ceil = module.globals.get(name) or ir.Function(module, ir.FunctionType(_REALS, [_REALS]), name)
    return builder.call(ceil, [lanes])


def _spliced(builder: Any, value: Any, keep: Any, extra: Any) -> Any:
    value, keep, extra = (builder.bitcast(lanes, _BITS) for lanes in (value, keep, extra))
    return builder.bitcast(builder.or_(builder.and_(value, keep), extra), _REALS)


def _where_within(builder: Any, x: Any, start: Any, stop: Any, value: Any, other: Any) -> Any:
    within = builder.and_(builder.fcmp_ordered(">=", x, start), builder.fcmp_ordered("<", x, stop))
    return builder.select(within, value, other)


# Each takes one tuple of operands. A NaN among the later operands of an extreme is passed over.
lanes_of = _lanewise(_gathered)  # one operand as lanes, or a lane from each of four numbers
greatest = _lanewise(lambda builder, *values: _extreme(builder, ">", list(values)))
least = _lanewise(lambda builder, *values: _extreme(builder, "<", list(values)))
greatest_lane = _lanewise(lambda b, lanes: _extreme(b, ">", _each_lane(b, lanes)), types.float64)
least_lane = _lanewise(lambda b, lanes: _extreme(b, "<", _each_lane(b, lanes)), types.float64)
ceiling = _lanewise(_ceiling)
spliced = _lanewise(_spliced)  # value & keep | extra, on the bits
where_within = _lanewise(_where_within)  # value if start <= x < stop else other


def _typed_store(_: Any, array: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        builder.store(values[1], builder.bitcast(data, _REALS.as_pointer()), align=8)

    return types.void(array, lanes), emit


store = intrinsic(_typed_store)  # into the four values of a contiguous array


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a: Any, b: Any) -> Any:
        def compiled(a: Any, b: Any) -> Any:
            return apply((a, b))

        return compiled if _LANES in (a, b) else None

    overload(operation, jit_options={"forceinline": True, "no_cfunc_wrapper": True})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
