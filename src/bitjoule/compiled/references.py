"""Passing a named tuple between kernels by its address.

Numba hands over every number of every array in a tuple one by one. For a model of dozens of arrays
that makes hundreds of arguments in each call, which is slow to run and far slower to compile.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model


class Reference(types.Type):
    """Its fields read like the tuple's. Those that are mixed named tuples are references too."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")

    @property
    def key(self) -> Any:
        return self.target

    def field(self, name: str) -> Any:
        kind = self.target[self.target.fields.index(name)]
        return Reference(kind) if isinstance(kind, types.NamedTuple) else kind


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)

    def from_argument(self, builder: Any, value: Any) -> Any:
        value.add_attribute("noalias")  # or every store to an array would reload the tuple
        return value


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        return reference.field(name) if name in reference.target.fields else None


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, reference: Reference, value: Any, name: str) -> Any:
    address = cgutils.gep_inbounds(builder, value, 0, reference.target.fields.index(name))
    kind = reference.field(name)
    if isinstance(kind, Reference):
        return address
    field = builder.load(address)
    if context.enable_nrt:
        context.nrt.incref(builder, kind, field)
    return field


@intrinsic
def by_reference(_: Any, target: Any) -> Any:
    """The reference holds until this kernel returns, or comes to the same call again."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return Reference(target)(target), generate
