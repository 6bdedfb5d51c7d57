"""Steps of compiled loops that are written as vector instructions, as Numba would keep their sums in memory.

Numba's cache does not notice a change here: touch the kernels that use these steps.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 4
"""Tables are padded to a multiple of this many columns, and rows to a multiple of this many entries."""
WIDE = 32
MOST_COLUMNS = 20
"""Of a table that `multiply` takes in one pass over the entries."""
_MOST_LANES = 8
"""A processor with narrower registers uses several, and gets the same sums."""
_SUMS_IN_FLIGHT = 16
_INDEX = ir.IntType(64)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_ZEROS = ir.Constant(_VECTOR, None)
_HALVINGS = ([2, 3, 0, 1], [1, 0, 3, 2])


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


def _lanes_at(builder: Any, array: Any, offset: Any, skipped: int = 0, lanes: int = LANES) -> Any:
    address = builder.gep(array.data, [builder.add(offset, _INDEX(skipped))])
    return builder.bitcast(address, ir.VectorType(ir.DoubleType(), lanes).as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    return _shuffled(builder, builder.insert_element(_ZEROS, value, _INDEX(0)), [0] * lanes)


def _lower(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def _sums_of_products(builder: Any, columns: int, column: Any, squared: bool, *arguments: Any) -> list[Any]:
    axes, values, start, stop, table = arguments
    width, fused = builder.extract_value(table.shape, 1), ("contract",)
    vectors = [(skipped, min(_MOST_LANES, columns - skipped)) for skipped in range(0, columns, _MOST_LANES)]
    # One short sum would wait for each of its own additions.
    copies = -(-_SUMS_IN_FLIGHT // columns)
    kinds = [ir.VectorType(ir.DoubleType(), lanes) for _, lanes in vectors]
    totals = [[cgutils.alloca_once(builder, kind) for _ in range(copies)] for kind in kinds]
    for kind, parts in zip(kinds, totals, strict=True):
        for total in parts:
            builder.store(ir.Constant(kind, None), total)
    with cgutils.for_range_slice(builder, start, stop, _INDEX(LANES)) as (first, _):
        for step in range(LANES):
            entry = builder.add(first, _INDEX(step))
            axis = builder.zext(builder.load(builder.gep(axes.data, [entry])), _INDEX)
            value = builder.load(builder.gep(values.data, [entry]))
            value = builder.fmul(value, value) if squared else value
            line = builder.add(builder.mul(axis, width), column)
            for (skipped, lanes), parts in zip(vectors, totals, strict=True):
                weights = builder.load(_lanes_at(builder, table, line, skipped, lanes), align=8)
                product, total = (
                    builder.fmul(_spread(builder, value, lanes), weights, flags=fused),
                    parts[step % copies],
                )
                builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
    return [reduce(builder.fadd, map(builder.load, parts)) for parts in totals]


def _store(builder: Any, vectors: list[Any], out: Any, offset: Any) -> None:
    for index, vector in enumerate(vectors):
        builder.store(vector, _lanes_at(builder, out, offset, index * _MOST_LANES, vector.type.count), align=8)


def _multiply(builder: Any, squared: bool, *arguments: Any) -> None:
    *factors, out, offset = arguments
    width = builder.extract_value(factors[-1].shape, 1)
    with cgutils.for_range_slice(builder, _INDEX(0), width, _INDEX(MOST_COLUMNS)) as (column, _):
        counts = range(LANES, MOST_COLUMNS + 1, LANES)
        blocks, done = [builder.append_basic_block() for _ in counts], builder.append_basic_block()
        switch = builder.switch(builder.sub(width, column), blocks[-1])
        for columns, block in zip(counts, blocks, strict=True):
            switch.add_case(_INDEX(columns), block)
            builder.position_at_end(block)
            sums = _sums_of_products(builder, columns, column, squared, *factors)
            _store(builder, sums, out, builder.add(offset, column))
            builder.branch(done)
        builder.position_at_end(done)


def _multiply_wide(builder: Any, *arguments: Any) -> None:
    *factors, out, offset = arguments
    _store(builder, _sums_of_products(builder, WIDE, _INDEX(0), False, *factors), out, offset)


def _wide_roots(builder: Any, *arguments: Any) -> Any:
    *factors, norms, row, out, offset = arguments
    norm = _spread(builder, builder.load(builder.gep(norms.data, [row])), _MOST_LANES)
    squares = [builder.fadd(sums, norm) for sums in _sums_of_products(builder, WIDE, _INDEX(0), False, *factors)]
    kind = norm.type
    root = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), f"llvm.sqrt.v{kind.count}f64")
    _store(builder, [builder.call(root, [square]) for square in squares], out, offset)
    least = reduce(partial(_lower, builder), squares)
    least = _lower(builder, *(_shuffled(builder, least, list(range(half, half + LANES))) for half in (0, LANES)))
    for order in _HALVINGS:
        least = _lower(builder, least, _shuffled(builder, least, order))
    return builder.extract_element(least, _INDEX(0))


def _fetch(builder: Any, array: Any, offset: Any) -> None:
    address = builder.bitcast(builder.gep(array.data, [offset]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    to_read_as_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *to_read_as_data])


def _two_least(builder: Any, values: Any, offset: Any, count: Any) -> Any:
    def ordered(first: Any, second: Any) -> tuple[Any, Any]:
        return _lower(builder, first, second), builder.select(builder.fcmp_ordered(">", first, second), first, second)

    far = ir.Constant(_VECTOR, [float("inf")] * LANES)
    lows, highs = (cgutils.alloca_once_value(builder, far) for _ in range(2))
    with cgutils.for_range_slice(builder, offset, builder.add(offset, count), _INDEX(LANES)) as (at, _):
        low, high = ordered(builder.load(lows), builder.load(_lanes_at(builder, values, at), align=8))
        builder.store(low, lows)
        builder.store(ordered(builder.load(highs), high)[0], highs)
    least, second = builder.load(lows), builder.load(highs)
    for order in _HALVINGS:
        least, loser = ordered(least, _shuffled(builder, least, order))
        second = ordered(ordered(second, _shuffled(builder, second, order))[0], loser)[0]
    return cgutils.pack_array(builder, [builder.extract_element(lanes, _INDEX(0)) for lanes in (least, second)])


multiply = _step(lambda builder, *arguments: _multiply(builder, False, *arguments))
"""(axes, values, start, stop, table, out, offset): `values @ table[axes]` of those entries, to `out.flat[offset:]`."""
multiply_squares = _step(lambda builder, *arguments: _multiply(builder, True, *arguments))
multiply_wide = _step(_multiply_wide)
"""The same, for a table of `WIDE` columns."""
wide_roots = _step(_wide_roots, types.float64)
"""With `norms, row` before `out`: writes the roots of those products plus the row's norm, and gives the least sum."""
fetch = _step(_fetch)
"""(array, offset): starts loading what will soon be read. The offset may lie past the end."""
two_least = _step(_two_least, types.UniTuple(types.float64, 2))
"""(values, offset, count): the two least of `values.flat[offset : offset + count]`."""
