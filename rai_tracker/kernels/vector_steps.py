"""Steps of compiled loops that are written as vector instructions, as Numba would keep their sums in memory.

Numba's cache does not notice a change here: touch the kernels that use these steps.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import chain
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 4
"""Tables are padded to a multiple of this many columns, and rows to a multiple of this many entries."""
LINE_LANES = 8
WIDE = 32
MOST_COLUMNS = 20
"""Of a table that `multiply` takes in one pass over the entries."""
_VECTORS_IN_FLIGHT = 4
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


def _element(array: Any) -> Any:
    return array.data.type.pointee


def _lanes_at(builder: Any, array: Any, offset: Any, skipped: int, lanes: int) -> Any:
    address = builder.gep(array.data, [builder.add(offset, _INDEX(skipped))])
    return builder.bitcast(address, ir.VectorType(_element(array), lanes).as_pointer())


def _load(builder: Any, array: Any, offset: Any, skipped: int, lanes: int) -> Any:
    return builder.load(_lanes_at(builder, array, offset, skipped, lanes), align=4)


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _halves(builder: Any, vector: Any) -> list[Any]:
    half = vector.type.count // 2
    return [_shuffled(builder, vector, list(range(first, first + half))) for first in (0, half)]


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    return _shuffled(
        builder, builder.insert_element(ir.Constant(ir.VectorType(value.type, 1), None), value, _INDEX(0)), [0] * lanes
    )


def _lower(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def _sums_of_products(builder: Any, columns: int, column: Any, *arguments: Any) -> list[Any]:
    axes, values, start, stop, table = arguments
    width, fused = builder.extract_value(table.shape, 1), ("contract",)
    lanes = LANES if columns % (2 * LANES) else 2 * LANES  # Or they would straddle cache lines.
    vectors, kind = range(0, columns, lanes), ir.VectorType(_element(table), lanes)
    # One short sum would wait for each of its own additions.
    copies = -(-_VECTORS_IN_FLIGHT * LANES // columns)
    totals = [[cgutils.alloca_once(builder, kind) for _ in range(copies)] for _ in vectors]
    for total in chain(*totals):
        builder.store(ir.Constant(kind, None), total)
    with cgutils.for_range_slice(builder, start, stop, _INDEX(LANES)) as (first, _):
        for step in range(LANES):
            entry = builder.add(first, _INDEX(step))
            axis = builder.zext(builder.load(builder.gep(axes.data, [entry])), _INDEX)
            value = builder.load(builder.gep(values.data, [entry]))
            spread = _spread(builder, value, lanes)
            line = builder.add(builder.mul(axis, width), column)
            for skipped, parts in zip(vectors, totals, strict=True):
                weights, total = _load(builder, table, line, skipped, lanes), parts[step % copies]
                product = builder.fmul(spread, weights, flags=fused)
                builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
    return [reduce(builder.fadd, map(builder.load, parts)) for parts in totals]


def _store(builder: Any, vectors: list[Any], out: Any, offset: Any) -> None:
    for index, vector in enumerate(vectors):
        builder.store(vector, _lanes_at(builder, out, offset, index * vector.type.count, vector.type.count), align=4)


def _multiply(builder: Any, *arguments: Any) -> None:
    *factors, out, offset = arguments
    width = builder.extract_value(factors[-1].shape, 1)
    counts = range(LANES, MOST_COLUMNS + 1, LANES)
    with cgutils.for_range_slice(builder, _INDEX(0), width, _INDEX(counts[-1])) as (column, _):
        blocks, done = [builder.append_basic_block() for _ in counts], builder.append_basic_block()
        switch = builder.switch(builder.sub(width, column), blocks[-1])
        for columns, block in zip(counts, blocks, strict=True):
            switch.add_case(_INDEX(columns), block)
            builder.position_at_end(block)
            sums = _sums_of_products(builder, columns, column, *factors)
            _store(builder, sums, out, builder.add(offset, column))
            builder.branch(done)
        builder.position_at_end(done)


def _multiply_wide(builder: Any, *arguments: Any) -> None:
    *factors, out, offset = arguments
    _store(builder, _sums_of_products(builder, WIDE, _INDEX(0), *factors), out, offset)


def _wide_roots(builder: Any, *arguments: Any) -> Any:
    *factors, norms, row, out, offset = arguments
    norm = _spread(builder, builder.load(builder.gep(norms.data, [row])), 2 * LANES)
    squares = [builder.fadd(sums, norm) for sums in _sums_of_products(builder, WIDE, _INDEX(0), *factors)]
    kind = norm.type
    root = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), f"llvm.sqrt.v{kind.count}f64")
    _store(builder, [builder.call(root, [square]) for square in squares], out, offset)
    least = reduce(partial(_lower, builder), squares)
    while least.type.count > 1:
        least = _lower(builder, *_halves(builder, least))
    return builder.extract_element(least, _INDEX(0))


def _fetch(builder: Any, array: Any, offset: Any) -> None:
    address = builder.bitcast(builder.gep(array.data, [offset]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    to_read_as_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
    builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *to_read_as_data])


def _two_least(builder: Any, values: Any, offset: Any, count: Any) -> Any:
    def ordered(first: Any, second: Any) -> tuple[Any, Any]:
        return _lower(builder, first, second), builder.select(builder.fcmp_ordered(">", first, second), first, second)

    far = ir.Constant(ir.VectorType(_element(values), LANES), [float("inf")] * LANES)
    lows, highs = (cgutils.alloca_once_value(builder, far) for _ in range(2))
    with cgutils.for_range_slice(builder, _INDEX(0), count, _INDEX(LANES)) as (at, _):
        found = _load(builder, values, builder.add(offset, at), 0, LANES)
        low, high = ordered(builder.load(lows), found)
        builder.store(low, lows)
        builder.store(_lower(builder, builder.load(highs), high), highs)
    least, second = builder.load(lows), builder.load(highs)
    while least.type.count > 1:
        least, loser = ordered(*_halves(builder, least))
        second = _lower(builder, _lower(builder, *_halves(builder, second)), loser)
    return cgutils.pack_array(builder, [builder.extract_element(one, _INDEX(0)) for one in (least, second)])


def _add_line(builder: Any, target: Any, target_row: Any, source: Any, source_row: Any) -> None:
    width = builder.extract_value(target.shape, 1)
    there, here = builder.mul(target_row, width), builder.mul(source_row, width)
    with cgutils.for_range_slice(builder, _INDEX(0), width, _INDEX(LINE_LANES)) as (at, _):
        parts = (
            _load(builder, *part, 0, LINE_LANES)
            for part in ((target, builder.add(there, at)), (source, builder.add(here, at)))
        )
        _store(builder, [builder.fadd(*parts)], target, builder.add(there, at))


multiply = _step(_multiply)
"""(axes, values, start, stop, table, out, offset): `values @ table[axes]` of those entries, to `out.flat[offset:]`."""
multiply_wide = _step(_multiply_wide)
"""The same, for a table of `WIDE` columns."""
wide_roots = _step(_wide_roots, types.float64)
"""With `norms, row` before `out`: writes the roots of those products plus the row's norm, and gives the least sum."""
fetch = _step(_fetch)
"""(array, offset): starts loading what will soon be read. The offset may lie past the end."""
two_least = _step(_two_least, types.UniTuple(types.float64, 2))
"""(values, offset, count): the two least of `values.flat[offset : offset + count]`."""
add_line = _step(_add_line)
"""(target, row, source, row): adds a row of one table to a row of another. Both are padded to `LINE_LANES`."""
