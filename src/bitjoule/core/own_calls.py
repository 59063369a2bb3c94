"""Calling a user's function on each sample of a design. Importing this loads JAX."""

import contextlib
from collections.abc import Callable, Iterator

import jax
import jax.numpy as jnp
import numpy as np

from bitjoule.core.design import BaseDesign, Tensor
from bitjoule.core.keywords import DesignFunction
from bitjoule.core.own_parts import short_name
from bitjoule.errors import InputError, unknown
from bitjoule.precision import full_precision

_PROBES = 4
Arrays = dict[str, Tensor]


class _Extras(dict[str, Tensor]):
    def __missing__(self, name: str) -> Tensor:
        raise InputError(f"extras has no {name!r}. Give the problem extras={{{name!r}: …}}.")


class Design:
    """One sample, as a user's function sees it."""

    def __init__(self, shown: Arrays, extras: Arrays) -> None:
        self.__dict__.update(shown, extras=_Extras(extras))

    def __getattr__(self, name: str) -> Tensor:
        raise AttributeError(str(unknown("attribute of a design", name, vars(self))))


def arrays_of(design: BaseDesign) -> tuple[Arrays, Arrays]:
    """What is shown and the extras, each with a row for every sample."""
    xp, problem = design.xp, design.problem

    def rows(array: Tensor) -> Tensor:
        return xp.broadcast_to(array, (len(design), *array.shape[1:]))

    extras = {
        name: rows(array if problem.samples and array.ndim else array[None])
        for name, array in problem.extras.items()
    }
    return {name: rows(getattr(design, name)) for name in design.SHOWN}, extras


def _who(function: DesignFunction, role: str) -> str:
    return f"The {role} {short_name(function)}"


@contextlib.contextmanager
def _explained(who: str) -> Iterator[None]:
    try:
        yield
    except jax.errors.TracerBoolConversionError as error:
        raise InputError(
            f"{who} branches on the design's numbers, which JAX cannot follow. Use jnp.where, "
            "jnp.minimum or jnp.maximum in place of if, min or max."
        ) from error
    except (jax.errors.JAXTypeError, jax.errors.NonConcreteBooleanIndexError) as error:
        raise InputError(
            f"{who} hands the design to NumPy, math, float or a mask, which JAX cannot "
            "differentiate. Write `import jax.numpy as jnp`, and use jnp.log2, jnp.where and so on."
        ) from error
    except Exception as error:
        said = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{who} raised {type(error).__name__}: {said}. It gets the design of one sample; "
            "correct it for that."
        ) from error


def _checked(function: DesignFunction, role: str) -> Callable[[Arrays, Arrays], Tensor]:
    """The function of one sample's arrays, giving a vector."""
    who = _who(function, role)

    def one(shown: Arrays, extras: Arrays) -> Tensor:
        with _explained(who):
            given = function(Design(shown, extras))
        try:
            result = jnp.asarray(given)
        except (TypeError, ValueError):
            raise InputError(f"{who} returned {type(given).__name__}. Return numbers.") from None
        if result.dtype.kind == "b":
            raise InputError(
                f"{who} returned true or false, which has no slope to follow. "
                "For a >= b, return a - b."
            )
        if result.dtype.kind == "c":
            raise InputError(f"{who} returned complex numbers. Return their .real or abs.")
        if not result.size or (role == "objective" and result.size > 1):
            raise InputError(
                f"{who} returned shape {result.shape}. Return one number, as .sum() would give."
            )
        return result.ravel().astype(float)

    return one


def _check_indices(function: DesignFunction, role: str, shown: Arrays, extras: Arrays) -> None:
    """JAX reads a[9] of a shorter array as its last entry, so let NumPy try the indices."""
    ones = jax.tree.map(lambda array: np.ones(array.shape[1:], array.dtype), (shown, extras))

    def trial() -> None:
        function(Design(*ones))

    with _explained(_who(function, role)), np.errstate(all="ignore"):
        try:
            jax.eval_shape(trial)  # runs no callback, so that nothing prints these ones
        except IndexError:
            raise
        except Exception:  # either it needs JAX's arrays, or the real call will tell
            return


def _on_each(one: Callable[[Arrays, Arrays], Tensor], design: BaseDesign) -> Tensor:
    if design.xp is not np:
        return jax.vmap(one)(*arrays_of(design))
    with full_precision(doubles=True):
        return np.array(jax.vmap(one)(*arrays_of(design)))


def call(function: DesignFunction, role: str, design: BaseDesign) -> Tensor:
    """(S, numbers). Never compiled by itself, so it sees the user's globals as they are now."""
    _check_indices(function, role, *arrays_of(design))
    values = _on_each(_checked(function, role), design)
    if design.xp is np and not np.isfinite(values).all():
        sample, place = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"{_who(function, role)} returned {values[sample, place]} on sample "
            f"{design.problem.first + sample}. Keep it finite: guard its divisions, logarithms "
            "and roots, as in jnp.log(x + 1e-30)."
        )
    return values


def value_and_slope(
    function: DesignFunction, role: str, shown: Arrays, extras: Arrays
) -> tuple[Tensor, Arrays]:
    """The values, and the gradient of half their sum of squares."""
    on_each = jax.vmap(_checked(function, role))
    values, pull_back = jax.vjp(lambda moved: on_each(moved, extras), shown)
    with _explained(_who(function, role)):
        return values, pull_back(values)[0]


def sensitivity(function: DesignFunction, role: str, design: BaseDesign) -> Tensor:
    """How far the function moves as each number that it reads moves by its own size.

    That gives a scale to a function in unknown units, even where its value is 0.
    """
    one, rng = _checked(function, role), np.random.default_rng(0)

    def spread(shown: Arrays, extras: Arrays) -> Tensor:
        def slope(factors: Arrays) -> Tensor:
            moves = {
                name: (shown[name] * factors[name]).astype(shown[name].dtype) for name in shown
            }
            return jax.jvp(lambda moved: one(moved, extras), (shown,), (moves,))[1]

        probes = {name: rng.normal(size=(_PROBES, *shown[name].shape)) for name in sorted(shown)}
        slopes = jnp.nan_to_num(jax.vmap(slope)(probes), posinf=0, neginf=0)
        return jnp.sqrt((slopes**2).mean(0))

    return _on_each(spread, design)
