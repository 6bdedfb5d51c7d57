"""Steps of compiled loops that are written as vector instructions, as Numba would keep their sums in memory.

Numba's cache does not notice a change here: touch the kernels that use these steps.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 4
"""Tables are padded to a multiple of this many columns, and rows to a multiple of this many entries."""
WIDE = 32
_NARROW = (4, 8, 12, 16, 20)
_SUMS_IN_FLIGHT = 16
_INDEX = ir.IntType(64)


def _step(generate: Callable[..., Any], result: Any = types.void) -> Any:
    """`generate(builder, *arguments)` as a function that compiled code can call. Integers arrive with 64 bits."""

    def unpacked(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, given)
            if isinstance(kind, types.Array)
            else context.cast(builder, given, kind, types.int64)
            for kind, given in zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
        ]
        return generate(builder, *arguments)

    return intrinsic(lambda _, *arguments: (result(types.StarArgTuple.from_types(arguments)), unpacked))


def _lanes_at(builder: Any, array: Any, offset: Any, lanes: int) -> Any:
    return builder.bitcast(builder.gep(array.data, [offset]), ir.VectorType(ir.DoubleType(), lanes).as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _sum_of_products(builder: Any, lanes: int, column: Any, squared: bool, *arguments: Any) -> None:
    axes, values, start, stop, table, out, offset = arguments
    zeros, fused = ir.Constant(ir.VectorType(ir.DoubleType(), lanes), None), ("contract",)
    width = builder.extract_value(table.shape, 1)
    # One short sum would wait for each of its own additions.
    totals = [cgutils.alloca_once_value(builder, zeros) for _ in range(-(-_SUMS_IN_FLIGHT // lanes))]
    with cgutils.for_range_slice(builder, start, stop, _INDEX(LANES)) as (first, _):
        for step in range(LANES):
            entry, total = builder.add(first, _INDEX(step)), totals[step % len(totals)]
            axis = builder.zext(builder.load(builder.gep(axes.data, [entry])), _INDEX)
            value = builder.load(builder.gep(values.data, [entry]))
            value = builder.fmul(value, value) if squared else value
            spread = _shuffled(builder, builder.insert_element(zeros, value, _INDEX(0)), [0] * lanes)
            place = _lanes_at(builder, table, builder.add(builder.mul(axis, width), column), lanes)
            product = builder.fmul(spread, builder.load(place, align=8), flags=fused)
            builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
    result = builder.load(totals[0])
    for total in totals[1:]:
        result = builder.fadd(result, builder.load(total))
    builder.store(result, _lanes_at(builder, out, builder.add(offset, column), lanes), align=8)


def _over_all_columns(builder: Any, squared: bool, *arguments: Any) -> None:
    width = builder.extract_value(arguments[4].shape, 1)
    with cgutils.for_range_slice(builder, _INDEX(0), width, _INDEX(_NARROW[-1])) as (column, _):
        blocks, done = [builder.append_basic_block() for _ in _NARROW], builder.append_basic_block()
        switch = builder.switch(builder.sub(width, column), blocks[-1])
        for lanes, block in zip(_NARROW, blocks, strict=True):
            switch.add_case(_INDEX(lanes), block)
            builder.position_at_end(block)
            _sum_of_products(builder, lanes, column, squared, *arguments)
            builder.branch(done)
        builder.position_at_end(done)


def _two_least(builder: Any, values: Any, offset: Any, count: Any) -> Any:
    def ordered(first: Any, second: Any) -> tuple[Any, Any]:
        lower = builder.select(builder.fcmp_ordered("<", first, second), first, second)
        return lower, builder.select(builder.fcmp_ordered(">", first, second), first, second)

    far = ir.Constant(ir.VectorType(ir.DoubleType(), LANES), [float("inf")] * LANES)
    lows, highs = (cgutils.alloca_once_value(builder, far) for _ in range(2))
    with cgutils.for_range_slice(builder, offset, builder.add(offset, count), _INDEX(LANES)) as (at, _):
        low, high = ordered(builder.load(lows), builder.load(_lanes_at(builder, values, at, LANES), align=8))
        builder.store(low, lows)
        builder.store(ordered(builder.load(highs), high)[0], highs)
    least, second = builder.load(lows), builder.load(highs)
    for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
        least, loser = ordered(least, _shuffled(builder, least, order))
        second = ordered(ordered(second, _shuffled(builder, second, order))[0], loser)[0]
    return cgutils.pack_array(builder, [builder.extract_element(lanes, _INDEX(0)) for lanes in (least, second)])


multiply = _step(lambda builder, *arguments: _over_all_columns(builder, False, *arguments))
"""(axes, values, start, stop, table, out, offset): `values @ table[axes]` of those entries, to `out.flat[offset:]`."""
multiply_squares = _step(lambda builder, *arguments: _over_all_columns(builder, True, *arguments))
multiply_wide = _step(lambda builder, *arguments: _sum_of_products(builder, WIDE, _INDEX(0), False, *arguments))
"""The same, for a table of `WIDE` columns."""
two_least = _step(_two_least, types.UniTuple(types.float64, 2))
"""(values, offset, count): the two least of `values.flat[offset : offset + count]`."""
