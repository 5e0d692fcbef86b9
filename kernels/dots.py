"""The host's spelling of four rows of the matrix product. Left to itself, LLVM widens each factor to 32 bits first."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from lowvq.kernels.primitives import INT32, INT64

ROWS = 4
LANES = 16  # int16 values in an AVX2 register; other machines split them


def _lanes(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INT32, len(picks))([*picks]))


def _load(builder: Any, data: Any, at: Any, count: int) -> Any:
    """`count` values as int32, and zeros in the other lanes."""
    kind = ir.VectorType(data.type.pointee, count)
    values = builder.load(builder.bitcast(builder.gep(data, [at]), kind.as_pointer()), align=1)
    padded = _lanes(builder, values, kind(None), [min(lane, count) for lane in range(LANES)])
    return builder.sext(padded, ir.VectorType(INT32, LANES))


def _add_pairs(builder: Any, first: Any, second: Any, evens: Any) -> Any:
    odds = [lane + 1 for lane in evens]
    return builder.add(_lanes(builder, first, second, evens), _lanes(builder, first, second, odds))


def _generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    weights, inputs = (context.make_array(signature.args[i])(context, builder, given[i]) for i in (0, 2))
    rows = [builder.mul(builder.add(given[1], INT64(row)), inputs.nitems) for row in range(ROWS)]
    sums = [cgutils.alloca_once_value(builder, ir.VectorType(INT32, LANES // 2)(None)) for _ in rows]

    def take(column: Any, count: int) -> None:
        values = _load(builder, inputs.data, column, count)
        for row, total in zip(rows, sums, strict=True):
            products = builder.mul(_load(builder, weights.data, builder.add(row, column), count), values)
            pairs = _add_pairs(builder, products, products, range(0, LANES, 2))
            builder.store(builder.add(builder.load(total), pairs), total)

    with cgutils.for_range(builder, builder.udiv(inputs.nitems, INT64(LANES))) as loop:
        take(builder.mul(loop.index, INT64(LANES)), LANES)
    for count in (8, 4):
        with builder.if_then(cgutils.is_true(builder, builder.and_(inputs.nitems, INT64(count)))):
            take(builder.and_(inputs.nitems, INT64(-2 * count)), count)

    # Adding neighbours twice leaves a lane for each row, in each half of the register.
    first, second, third, fourth = map(builder.load, sums)
    evens = 0, 2, 8, 10, 4, 6, 12, 14
    upper, lower = _add_pairs(builder, first, second, evens), _add_pairs(builder, third, fourth, evens)
    halves = _add_pairs(builder, upper, lower, evens)
    dots = builder.add(_lanes(builder, halves, halves, range(4)), _lanes(builder, halves, halves, range(4, 8)))
    each = [builder.extract_element(dots, INT32(row)) for row in range(ROWS)]
    return context.make_tuple(builder, signature.return_type, each)


def _type(_context: Any, weights: Any, _row: Any, inputs: Any) -> Any:
    return types.UniTuple(types.int32, ROWS)(weights, types.int64, inputs), _generate


# four_dots(weights, row, inputs): `inputs` times each of four rows, which are counted through all the layers.
four_dots: Any = intrinsic(_type)
