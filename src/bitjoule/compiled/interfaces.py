"""Calls by address, so that a caller and each part behind it compile once, and apart.

Numba would compile a caller again for every combination of the parts that it calls. Here a part is
*bound* instead: the addresses of its kernels and a copy of its state go into an array. A caller
sees only that array, whose type is the same for every part.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bitjoule.compiled.jit import Kernel, entry
from bitjoule.compiled.references import Reference
from bitjoule.fields import Array

_WORDS = 1024  # of a bound part; an array in its state takes about ten
_TYPES: dict[Any, Any] = {
    None: types.none,
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    tuple[float, float]: types.UniTuple(types.float64, 2),
}
ABSENT = np.zeros(0, np.uintp)  # in the place of a part that a problem lacks


class _Prototype(NamedTuple):
    name: str
    arguments: tuple[Any, ...]  # Numba's types, after the state; None for an array
    returns: Any


class _Memory(bytearray):
    state: Any  # the copy points into its arrays, so they must live as long


class Interface:
    """The kernels that every part of one kind defines. Each takes the part's state first."""

    def __init__(self) -> None:
        self._prototypes: tuple[_Prototype, ...] = ()

    def declare(self, function: Callable[..., Any]) -> Kernel:
        """Turn an annotated function with no body into the call of a bound part's namesake."""
        signature = inspect.signature(function)
        _, *given = (each.annotation for each in signature.parameters.values())
        arguments = tuple(None if each is Array else _TYPES[each] for each in given)
        prototype = _Prototype(function.__name__, arguments, _TYPES[signature.return_annotation])
        self._prototypes += (prototype,)
        return _caller(len(self._prototypes) - 1, prototype)

    def bind(self, part: object, state: tuple[Any, ...], array: Array) -> Array:
        """`part` has the kernels as attributes. Their array arguments are typed like `array`."""
        memory = _Memory(_WORDS * ABSENT.itemsize)
        memory.state = state
        bound = np.frombuffer(memory, ABSENT.dtype)
        _binder(part, self._prototypes)(bound, state, array)
        return bound


def _word(context: Any, builder: Any, kind: Any, bound: Any, place: int) -> Any:
    """A pointer into a bound part. Its first word says where its state is."""
    return cgutils.gep(builder, context.make_array(kind)(context, builder, bound).data, place)


def _caller(number: int, prototype: _Prototype) -> Kernel:
    @intrinsic
    def call(_: Any, bound: Any, *given: Any) -> Any:
        wanted = [kind or each for kind, each in zip(prototype.arguments, given, strict=True)]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            state, address = (
                builder.load(_word(context, builder, bound, values[0], place))
                for place in (0, 1 + number)
            )
            each = zip(cgutils.unpack_tuple(builder, values[1]), given, wanted, strict=True)
            passed = [builder.inttoptr(state, cgutils.voidptr_t)]
            passed += [context.cast(builder, *argument) for argument in each]
            kinds, convention = [types.voidptr, *wanted], context.call_conv
            pointer = convention.get_function_type(prototype.returns, kinds).as_pointer()
            status, result = convention.call_function(
                builder, builder.inttoptr(address, pointer), prototype.returns, kinds, passed
            )
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return result

        return prototype.returns(bound, types.StarArgTuple.from_types(given)), generate

    return call


def _compiled(kernel: Any, prototype: _Prototype, state: Any, array: Any) -> Any:
    arguments = (Reference(state), *(kind or array for kind in prototype.arguments))
    kernel.compile(arguments)
    compiled = kernel.overloads[arguments]
    if types.unliteral(compiled.signature.return_type) != prototype.returns:
        raise TypeError(f"{kernel.py_func.__qualname__} must return {prototype.returns}.")
    return compiled


@functools.cache
def _binder(part: object, prototypes: tuple[_Prototype, ...]) -> Kernel:
    kernels = tuple(getattr(part, each.name) for each in prototypes)

    @intrinsic
    def fill(_: Any, bound: Any, state: Any, array: Any) -> Any:
        functions = [
            _compiled(kernel, prototype, state, array)
            for kernel, prototype in zip(kernels, prototypes, strict=True)
        ]

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            layout, first = context.get_value_type(state), 1 + len(functions)
            assert first + context.get_abi_sizeof(layout) / bound.dtype.bitwidth * 8 <= _WORDS
            copy = _word(context, builder, bound, values[0], first)
            builder.store(values[1], builder.bitcast(copy, layout.as_pointer()))
            if context.enable_nrt:
                context.nrt.incref(builder, state, values[1])
            context.add_linking_libs([each.library for each in functions])
            declared = [context.declare_function(builder.module, each.fndesc) for each in functions]
            for place, pointer in enumerate([copy, *declared]):
                address = builder.ptrtoint(pointer, cgutils.intp_t)
                builder.store(address, _word(context, builder, bound, values[0], place))
            return context.get_dummy_value()

        return types.none(bound, state, array), generate

    def bind(bound: Array, state: Any, array: Array) -> None:
        fill(bound, state, array)

    return entry(bind)
