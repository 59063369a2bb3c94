"""A vector type for Numba, real or complex, with ordinary arithmetic.

Numba's loop vectoriser gives up on short and complex loops, which is all that a small surface
has. These values map straight onto LLVM vectors, so they run on any processor that Numba does.
A vector holds 4 doubles, or `PAD` singles: 16 with AVX-512, and else 8.

A real row is a 1-D or 2-D array. Complex rows are stored *planar*, as (rows, 2, length): real
parts, then imaginary parts. Lengths are multiples of `PAD`. Scalars mix freely with vectors.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

_, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
PAD = 16 if "+avx512f" in _FEATURES.split(",") else 8
DOUBLES = 4
_CACHE_LINE = 64
_FLAGS = ("contract", "nsz")

Parts = tuple[Any, Any]  # LLVM values: the real part, and the imaginary part or None


def padded(length: int, multiple: int = PAD) -> int:
    return -(-length // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: Any = float) -> Any:
    """NumPy aligns to 16 bytes only, so every other vector would straddle two cache lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(raw.data))  # quicker than raw.ctypes.data
    return np.ndarray(shape, dtype, raw, -address % _CACHE_LINE)


class Vector(types.Type):
    def __init__(self, scalar: Any, is_complex: bool) -> None:
        self.scalar, self.is_complex = scalar, is_complex
        self.width = PAD if scalar.bitwidth == 32 else DOUBLES
        element = ir.FloatType() if scalar.bitwidth == 32 else ir.DoubleType()
        self.part = ir.VectorType(element, self.width)
        self.whole = ir.LiteralStructType([self.part] * 2) if is_complex else self.part
        super().__init__(f"Vector({scalar}, complex={is_complex})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.whole)


def _common_type(*operands: Any) -> Vector | None:
    vectors = [each for each in operands if isinstance(each, Vector)]
    if not vectors or not all(isinstance(each, Vector | types.Number) for each in operands):
        return None
    is_complex = any(isinstance(each, types.Complex) for each in operands)
    return Vector(vectors[0].scalar, is_complex or any(each.is_complex for each in vectors))


def _split(context: Any, builder: Any, value: Any, given: Any, like: Vector) -> Parts:
    """The parts of a vector, or of a scalar repeated in every lane."""

    def repeat(number: Any, number_type: Any) -> Any:
        number = context.cast(builder, number, number_type, like.scalar)
        first = builder.insert_element(like.part(ir.Undefined), number, ir.IntType(32)(0))
        lane_zero = ir.VectorType(ir.IntType(32), like.width)(None)
        return builder.shuffle_vector(first, like.part(ir.Undefined), lane_zero)

    if isinstance(given, types.Complex):
        real, imag = (builder.extract_value(value, part) for part in range(2))
        return repeat(real, given.underlying_float), repeat(imag, given.underlying_float)
    if not isinstance(given, Vector):
        return repeat(value, given), None
    if given.is_complex:
        return builder.extract_value(value, 0), builder.extract_value(value, 1)
    return value, None


def _lower(emit: Callable[..., Parts]) -> Callable[..., Any]:
    """Code generator that hands `emit` each operand's parts and joins the parts it returns."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        like = next(each for each in signature.args if isinstance(each, Vector))
        pairs = zip(values, signature.args, strict=True)
        real, imag = emit(builder, *(_split(context, builder, *pair, like) for pair in pairs))
        return real if imag is None else cgutils.pack_struct(builder, [real, imag])

    return generate


def _add(builder: Any, a: Parts, b: Parts) -> Parts:
    real = builder.fadd(a[0], b[0], flags=_FLAGS)
    if a[1] is None or b[1] is None:
        return real, a[1] or b[1]
    return real, builder.fadd(a[1], b[1], flags=_FLAGS)


def _subtract(builder: Any, a: Parts, b: Parts) -> Parts:
    return _add(builder, a, (builder.fneg(b[0]), b[1] and builder.fneg(b[1])))


def _multiply(builder: Any, a: Parts, b: Parts, onto: Parts | None = None) -> Parts:
    """a·b (+ onto), summed in an order that fuses every product."""
    terms = [(0, a[0], b[0]), (0, a[1] and builder.fneg(a[1]), b[1])]
    terms += [(1, a[0], b[1]), (1, a[1], b[0])]
    sums = list(onto or (None, None))
    for part, left, right in terms:
        if left is not None and right is not None:
            term = builder.fmul(left, right, flags=_FLAGS)
            sums[part] = builder.fadd(term, sums[part], flags=_FLAGS) if sums[part] else term
    return sums[0], sums[1]


def _divide(builder: Any, a: Parts, b: Parts) -> Parts:
    assert b[1] is None, "vectors divide by real values only"
    return builder.fdiv(a[0], b[0]), a[1] and builder.fdiv(a[1], b[0])


class _Arithmetic(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        result = _common_type(*args)
        return result and result(*args)


for _operators, _emit in (
    ((operator.add, operator.iadd), _add),
    ((operator.sub, operator.isub), _subtract),
    ((operator.mul, operator.imul), _multiply),
    ((operator.truediv,), _divide),
):
    for _operator in _operators:
        infer_global(_operator)(_Arithmetic)
        for _operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
            lower_builtin(_operator, *_operands)(_lower(_emit))


def _call(builder: Any, name: str, *values: Any) -> Any:
    part = values[0].type
    suffix = f"v{part.count}{part.element.intrinsic_name}"
    kind = ir.FunctionType(part, [part] * len(values))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
    return builder.call(function, values)


def _unary(emit: Callable[[Any, Parts], Parts], is_complex: bool = False) -> Any:
    def typer(_: Any, a: Any) -> Any:
        return Vector(a.scalar, is_complex)(a), _lower(emit)

    return intrinsic(typer)


def _squared(builder: Any, a: Parts) -> Parts:
    real = _multiply(builder, (a[0], None), (a[0], None))
    return _multiply(builder, (a[1], None), (a[1], None), real)


real = _unary(lambda builder, a: (a[0], None))
conj = _unary(lambda builder, a: (a[0], builder.fneg(a[1])), is_complex=True)
abs2 = _unary(_squared)
sqrt = _unary(lambda builder, a: (_call(builder, "sqrt", a[0]), None))
nearest = _unary(lambda builder, a: (_call(builder, "rint", a[0]), None))


@intrinsic
def join(_: Any, a: Any, b: Any) -> Any:
    """a + jb, from two real vectors."""
    return Vector(a.scalar, True)(a, b), _lower(lambda builder, x, y: (x[0], y[0]))


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c."""
    result = _common_type(a, b, c)
    return result and (result(a, b, c), _lower(_multiply))


def _fold(builder: Any, part: Any) -> Any:
    """The sum of the lanes, in every lane."""
    gap = width = part.type.count
    while (gap := gap // 2) > 0:
        mask = ir.VectorType(ir.IntType(32), width)([at ^ gap for at in range(width)])
        part = builder.fadd(part, builder.shuffle_vector(part, part, mask))
    return part


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes, in double precision."""

    def number(builder: Any, part: Any) -> Any:
        first = builder.extract_element(_fold(builder, part), ir.IntType(32)(0))
        return builder.fpext(first, ir.DoubleType())

    result = types.complex128 if a.is_complex else types.float64
    return result(a), _lower(
        lambda builder, x: (number(builder, x[0]), x[1] and number(builder, x[1]))
    )


@intrinsic
def everywhere(_: Any, a: Any) -> Any:
    """The sum of the lanes in every lane, which is quicker than a trip through a scalar."""
    return a(a), _lower(lambda builder, x: (_fold(builder, x[0]), x[1] and _fold(builder, x[1])))


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The `total` of four vectors, as one vector of doubles, for half the shuffles."""
    result = Vector(types.float64, a.is_complex)

    def add(builder: Any, x: Any, y: Any, low: list[int], gap: int) -> Any:
        mask = ir.VectorType(ir.IntType(32), len(low))
        picks = (builder.shuffle_vector(x, y, mask([at + step for at in low])) for step in (0, gap))
        return builder.fadd(*picks)

    def fold(builder: Any, w: Any, x: Any, y: Any, z: Any) -> Any:
        width = a.width
        if width == DOUBLES:
            left, right = (add(builder, *pair, [0, 4, 2, 6], 1) for pair in ((w, x), (y, z)))
            return add(builder, left, right, [0, 1, 4, 5], 2)
        evens = [four + at for four in range(0, width, 4) for at in (0, 2, width, width + 2)]
        sums = add(builder, add(builder, w, x, evens, 1), add(builder, y, z, evens, 1), evens, 1)
        while (width := width // 2) >= DOUBLES:
            sums = add(builder, sums, sums, list(range(width)), width)
        return builder.fpext(sums, result.part)

    def emit(builder: Any, *vectors: Parts) -> Parts:
        real, imag = zip(*vectors, strict=True)
        return fold(builder, *real), imag[0] and fold(builder, *imag)

    return result(a, b, c, d), _lower(emit)


def _vector_of(array: Any) -> Vector:
    assert array.layout == "C", "vectors need contiguous rows"
    return Vector(array.dtype, array.ndim == 3)


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Where the parts of array[index] start; a planar index is (row, column)."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1]) if array_type.ndim > 1 else [values[1]]
    kinds = index_type if array_type.ndim > 1 else [index_type]
    index = [context.cast(builder, *pair, types.intp) for pair in zip(index, kinds, strict=True)]
    places = [index]
    if array_type.ndim == 3:
        places = [[index[0], cgutils.intp_t(part), index[1]] for part in range(2)]
    vector = _vector_of(array_type)
    if context.enable_boundscheck:
        last_lane = builder.add(places[-1][-1], cgutils.intp_t(vector.width - 1))
        for at in (places[0], [*places[-1][:-1], last_lane]):
            cgutils.get_item_pointer(context, builder, array_type, array, at, boundscheck=True)
    if array_type.ndim == 3:  # Numba would read that there are two parts at run time
        array.shape = builder.insert_value(array.shape, cgutils.intp_t(2), 1)
    pointer = vector.part.as_pointer()
    return [
        builder.bitcast(cgutils.get_item_pointer(context, builder, array_type, array, at), pointer)
        for at in places
    ]


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [
            builder.load(at, align=4) for at in _addresses(context, builder, signature, values)
        ]
        return parts[0] if len(parts) == 1 else cgutils.pack_struct(builder, parts)

    return _vector_of(array)(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        like = _vector_of(array)
        parts = _split(context, builder, values[2], value, like)
        for at, part in zip(_addresses(context, builder, signature, values), parts, strict=False):
            builder.store(part or like.part(None), at, align=4)

    return types.void(array, index, value), generate


@intrinsic
def zeros(_: Any, array: Any) -> Any:
    """A vector of zeros, of the kind that `load` gives for this array."""
    vector = _vector_of(array)
    return vector(array), lambda *_: vector.whole(None)


@intrinsic
def one_at(_: Any, array: Any, lane: Any) -> Any:
    """A real vector for this array with 1 in one lane, and 0 in all if there is no such lane."""
    vector = Vector(array.dtype, False)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen, _ = _split(context, builder, values[1], lane, vector)
        here = builder.fcmp_ordered("==", chosen, vector.part(list(range(vector.width))))
        return builder.uitofp(here, vector.part)

    return vector(array, lane), generate


@intrinsic
def lane(_: Any, a: Any, at: Any, array: Any) -> Any:
    """One of a's lanes in every lane, in the precision of this array."""
    result = Vector(array.dtype, a.is_complex)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def repeat(part: Any) -> Any:
            if a.scalar != result.scalar:
                part = builder.fptrunc(part, ir.VectorType(result.part.element, a.width))
            number = builder.extract_element(part, values[1])
            return _split(context, builder, number, result.scalar, result)[0]

        real, imag = _split(context, builder, values[0], a, a)
        return cgutils.pack_struct(builder, [repeat(real), repeat(imag)]) if imag else repeat(real)

    return result(a, types.intp, array), generate


@intrinsic
def lanes(_: Any, array: Any) -> Any:
    """How many of this array's entries fit in a vector."""
    return types.intp(array), lambda *_: cgutils.intp_t(_vector_of(array).width)
