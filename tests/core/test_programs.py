"""Compiled programs are shared by functions that compute the same, and by no others."""

import hashlib
import logging
import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import serialize_executable
from llvmlite.binding import get_host_cpu_features

import bitjoule as bj
from bitjoule.core.method import Run
from bitjoule.general import programs
from bitjoule.precision import full_precision

LARGE = 300  # numbers; newer versions of JAX leave such an array out of a program's text
PROBLEM = bj.power.rayleigh(samples=2, users=2).replace(extras={"a": [1.0, 2.0], "b": [3.0, 4.0]})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BITJOULE_CACHE_DIR", str(tmp_path))
    programs._slot.cache_clear()
    with full_precision(doubles=True):
        yield tmp_path


def new_run():
    return Run(0, np.zeros(1, np.int64))


def program(objective, run=None, **fields):
    """A stand-in, which is the same object where a real program would be shared."""
    problem = PROBLEM.replace(objective=objective, **fields)
    return programs.shared(problem, run or new_run(), "test", lambda skeleton: object())


# Each makes, from 0 or 1, a function whose value or slope depends on that number.
def a_number(number):
    return lambda x: x * (number + 2)


def captured(number):
    array = np.arange(LARGE) * (number + 1.0)
    return lambda x: (x * array).sum()


def captured_on_the_device(number):
    array = jnp.arange(LARGE) * (number + 1.0)
    return lambda x: (x * array).sum()


def captured_in_a_jit(number):
    return jax.jit(captured(number))


def captured_in_a_branch_of_a_loop(number):
    inner = captured_in_a_jit(number)
    return lambda x: jax.lax.fori_loop(0, 2, lambda _, y: jax.lax.cond(y > 0, inner, abs, y), x)


def captured_keys(number):
    keys = jax.random.split(jax.random.key(number), LARGE)
    return lambda x: x * jax.vmap(jax.random.normal)(keys).sum()


def one_of_two_captured(number):
    both = captured(0), captured(1)
    return lambda x: [each(x) for each in both][number]


def stopped_slope(number):
    return lambda x: x * (jax.lax.stop_gradient(x) if number else x)


def captured_in_a_slope(number):
    function, factor = jax.custom_jvp(lambda x: 2 * x), captured(number)
    function.defjvps(lambda change, _, x: change * factor(x))
    return function


def called_back(number):
    @jax.custom_jvp
    def function(x):
        return jax.pure_callback(
            lambda x: np.float32(x + number),
            jax.ShapeDtypeStruct((), np.float32),
            x.astype(np.float32),
            vmap_method="sequential",
        ).astype(float)

    function.defjvps(lambda change, *_: change)
    return function


def referenced(number):
    reference = jax.new_ref(number + 2.0)
    return lambda x: x * reference[...]


OPAQUE = [called_back, referenced]
STORABLE = [
    a_number,
    captured,
    captured_on_the_device,
    captured_in_a_jit,
    captured_in_a_branch_of_a_loop,
    captured_keys,
    one_of_two_captured,
    stopped_slope,
    captured_in_a_slope,
]


def of_design(function):
    return lambda design: function(design.rates[0])


@pytest.mark.parametrize("make", STORABLE + OPAQUE)
def test_functions_that_differ_share_nothing_in_memory(make):
    run = new_run()
    first, second = (of_design(make(number)) for number in (0, 1))
    assert program(first, run) is not program(second, run)
    as_floors = (program("sum-rate", run, constraints=[each]) for each in (first, second))
    assert next(as_floors) is not next(as_floors)


@pytest.mark.parametrize("make", STORABLE + OPAQUE)
def test_functions_that_differ_share_nothing_on_disk(make):
    for number in (0, 1):
        function = jax.value_and_grad(make(number))
        np.testing.assert_allclose(programs.compiled(function, 1.5)(1.5), jax.jit(function)(1.5))


@pytest.mark.parametrize("make", STORABLE)
def test_functions_that_are_alike_compile_once(make, cache, caplog):
    assert program(of_design(make(0))) is program(of_design(make(0)))
    with caplog.at_level(logging.INFO, "bitjoule"):
        values = [programs.compiled(make(0), 1.5)(1.5) for _ in range(2)]
    assert values[0] == values[1]
    assert len(list(cache.iterdir())) == 1
    assert caplog.text.count("Compiling") == 1


def test_it_matters_which_of_two_like_arrays_is_read():
    first, second = (lambda design, name=name: design.spent * design.extras[name] for name in "ab")
    assert program(first) is not program(second)
    for i in (0, 1):
        assert programs.compiled(lambda *pair, i=i: -pair[i], 3.0, 4.0)(3.0, 4.0) == -(3 + i)


def test_a_callback_is_shared_within_a_solve_only():
    chosen = [called_back(0)]

    def objective(design):
        return chosen[0](design.spent)

    run = new_run()
    first = program(objective, run)
    assert program(objective, run) is first
    chosen[0] = called_back(1)
    assert program(objective) is not first


def test_a_callback_that_fails_is_explained():
    def fails(x):
        raise ValueError("too large")

    with pytest.raises(
        bj.InputError, match="callback in your function raised ValueError: too large"
    ):
        programs.compiled(lambda x: jax.pure_callback(fails, x, x), np.ones(1))(np.ones(1))


def test_overwriting_an_array_changes_the_next_program_and_not_the_last():
    array = np.ones(LARGE)

    def total(x):
        return (x * array).sum()

    kept = program(of_design(total))
    before = programs.compiled(lambda x: total(x), 1.0)
    array[:] = 2
    assert program(of_design(total)) is not kept
    assert programs.compiled(lambda x: total(x), 1.0)(1.0) == 2 * LARGE
    assert before(1.0) == LARGE


def test_a_program_is_not_kept_if_a_global_changed_while_it_was_built():
    factor = [1.0]

    def objective(design):
        return factor[0] * design.spent

    def build(skeleton):
        factor[0] = 2.0
        return "doubled"

    programs.shared(PROBLEM.replace(objective=objective), new_run(), "test", build)
    factor[0] = 1.0
    assert program(objective) != "doubled"


def test_a_program_is_not_stored_if_an_array_changed_while_it_compiled(monkeypatch):
    array, compile_now = np.ones(LARGE), jax.stages.Lowered.compile

    def disturbed(lowered):
        array[:] = 2
        return compile_now(lowered)

    monkeypatch.setattr(jax.stages.Lowered, "compile", disturbed)
    programs.compiled(lambda x: (x * array).sum(), 1.0)
    ones = np.ones(LARGE)
    assert programs.compiled(lambda x: (x * ones).sum(), 1.0)(1.0) == LARGE


def test_a_file_named_after_the_text_alone_is_never_loaded(cache):
    """Version 0.2 left such files in users' caches, and they may hold another function."""
    function = captured(0)
    machine = jax.__version__, jax.devices()[0].device_kind, get_host_cpu_features().flatten()
    text = repr((machine, os.environ.get("XLA_FLAGS"), jax.jit(function).lower(1.0).as_text()))
    other = serialize_executable.serialize(jax.jit(captured(1)).lower(1.0).compile())[0]
    (cache / f"{hashlib.sha256(text.encode()).hexdigest()[:32]}.xla").write_bytes(other)
    assert programs.compiled(function, 1.0)(1.0) == sum(range(LARGE))
