"""Rows stored without their zeros. Measured from a typical row, encoded categories are little else."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

WIDE = 32
_PROBES = 101


class SparseRows(NamedTuple):
    """Each row ends with a 1 on a further axis, so that a product can add a constant."""

    starts: np.ndarray
    axes: np.ndarray
    values: np.ndarray
    norms: np.ndarray
    """Squared."""


def typical_row(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The medians of some rows, and the mean number of axes on which those rows differ from them."""
    probes = points[:: 1 + len(points) // _PROBES]
    medians = np.sort(probes, axis=0)[len(probes) // 2]  # Never the mean of two values, which no row would have.
    return medians, np.count_nonzero(probes != medians) / len(probes)


def sparse_rows(points: np.ndarray, origin: np.ndarray) -> SparseRows:
    """`points - origin`. The room that zeros leave unused is never touched, so it costs no memory."""
    room = points.size + len(points)
    rows = SparseRows(
        np.zeros(len(points) + 1, np.uint64), np.empty(room, np.uint32), np.empty(room), np.empty(len(points))
    )
    _pack(points, origin, *rows)
    return rows


@njit(cache=True)
def _pack(
    points: np.ndarray, origin: np.ndarray, starts: np.ndarray, axes: np.ndarray, values: np.ndarray, norms: np.ndarray
) -> None:
    end = np.uint64(0)
    for row in range(len(points)):
        for axis in range(len(origin)):
            value = points[row, axis] - origin[axis]
            axes[end], values[end] = axis, value  # Written either way, as the processor could not predict a branch.
            end += np.uint64(value != 0)
        norm = 0.0
        for entry in range(starts[row], end):
            norm += values[entry] * values[entry]
        axes[end], values[end], norms[row] = len(origin), 1, norm
        end += np.uint64(1)
        starts[row + 1] = end


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Starts on a cache line, as a vector that straddles two takes twice as long to load."""
    room = np.zeros(rows * columns + 8)
    return room[-room.ctypes.data % 64 // 8 :][: rows * columns].reshape(rows, columns)


def multiplier(lanes: int) -> Any:
    """A compiled step of (axes, values, start, stop, table, column, out). For the entries from start to stop:

        out[column : column + lanes] = values @ table[axes, column : column + lanes]

    Written as vector instructions, because Numba would keep so short a sum in memory rather than in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, packed: Any) -> None:
        given, kinds = cgutils.unpack_tuple(builder, packed[0]), signature.args[0]
        axes, values, table, out = (context.make_array(kinds[i])(context, builder, given[i]) for i in (0, 1, 4, 6))
        start, stop, column = given[2], given[3], given[5]
        vector = ir.VectorType(ir.DoubleType(), lanes)
        zeros, fused = ir.Constant(vector, None), ("contract",)

        def lanes_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        width = builder.extract_value(table.shape, 1)
        total = cgutils.alloca_once_value(builder, zeros)
        with cgutils.for_range(builder, stop, start=start) as loop:
            axis = builder.zext(builder.load(builder.gep(axes.data, [loop.index])), width.type)
            value = builder.insert_element(
                zeros, builder.load(builder.gep(values.data, [loop.index])), ir.IntType(32)(0)
            )
            spread = builder.shuffle_vector(value, zeros, ir.Constant(ir.VectorType(ir.IntType(32), lanes), None))
            weights = builder.load(lanes_at(table, builder.add(builder.mul(axis, width), column)), align=8)
            product = builder.fmul(spread, weights, flags=fused)
            builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
        builder.store(builder.load(total), lanes_at(out, column), align=8)

    return intrinsic(lambda _, *arguments: (types.void(types.StarArgTuple.from_types(arguments)), generate))


multiply_wide = multiplier(WIDE)


@njit(cache=True, nogil=True)
def spread_out(rows: SparseRows, start: int, stop: int, table: np.ndarray, factor: float) -> None:
    """Writes these rows, times `factor`, as the columns of a table of zeros. A factor of 0 clears it again."""
    starts, axes, values, _ = rows
    for row in range(start, stop):
        for entry in range(np.int64(starts[row]), np.int64(starts[row + 1]) - 1):
            table[axes[entry], row - start] = factor * values[entry]
