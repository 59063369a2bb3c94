"""A script that ends while threads are inside JAX must not abort."""

import subprocess
import sys
import threading
import time

import pytest

import bitjoule as bj
from bitjoule.core import threads

# The work goes in and out of JAX, as a solver's rounds do, and ends `rounds` after the stop.
SCRIPT = """
import _thread, logging, signal, threading
import jax, numpy as np
from bitjoule.core.threads import spread

signal.signal(signal.SIGINT, signal.default_int_handler)
step, stop = jax.jit(lambda x: jax.numpy.tanh(x @ x)), np.zeros(1, np.int64)
matrix, all_at_work = step(np.eye(100)), threading.Barrier(len({items}))

def work(item):
    all_at_work.wait()
    if item == "fails":
        raise ValueError("a bad sample")
    if item == "is interrupted":
        _thread.interrupt_main()
    left = {rounds}
    while left:
        np.asarray(step(matrix))
        left -= int(stop[0])
    print("ended")

def instead_of_explaining_the_wait(record):
    if {impatient}:
        _thread.interrupt_main()

logging.getLogger("bitjoule").addFilter(instead_of_explaining_the_wait)
spread(work, {items}, print, 2, stop)
"""


def run(items, rounds, impatient=False):
    script = SCRIPT.format(items=items, rounds=rounds, impatient=impatient)
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize(
    ("items", "last_line"),
    [(["is interrupted"], "KeyboardInterrupt"), (["goes on", "fails"], "ValueError: a bad sample")],
)
def test_a_script_waits_for_the_round_and_ends_with_its_own_error(items, last_line):
    done = run(items, rounds=200)
    assert done.stdout == "ended\n"
    assert done.stderr.splitlines()[-1] == last_line


def test_a_second_interrupt_ends_the_wait():
    done = run(["is interrupted"], rounds=10**12, impatient=True)
    assert (done.returncode, done.stdout) == (130, "")


def test_dnn_compiles_and_trains_on_a_thread_that_an_interrupt_stops(monkeypatch):
    from bitjoule.ris.methods.dnn import network

    trainers = []

    def train(rate, steps, layers, adam, *_):
        trainers.append(threading.current_thread())
        return layers, adam

    def interrupted(_):
        while not trainers:
            time.sleep(0.01)
        raise KeyboardInterrupt

    monkeypatch.setattr(network, "train", train)
    monkeypatch.setattr(network, "rates", lambda *_: 0.0)
    monkeypatch.setattr(threads, "_next", interrupted)
    with pytest.raises(KeyboardInterrupt):
        bj.ris.solve(bj.ris.rician(samples=2, elements=2), bj.ris.DNN(hidden=(2,), steps=10**7))
    assert trainers[0] is not threading.current_thread()
    trainers[0].join(20)
    assert not trainers[0].is_alive()
