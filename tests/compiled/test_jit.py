import os
import subprocess
import sys

import pytest

from bitjoule.compiled.vectors import squared

DEBUGGED = """
import numpy as np
import pytest
from bitjoule.compiled.vectors import dot, get

assert dot(np.full((2, 8), 3.0), 0, 1) == 72
for call in (
    lambda: get(np.ones((1, 2, 8)), 0, 8),
    lambda: dot(np.ones((2, 8)), 0, 2),
    lambda: dot(np.ones((2, 6)), 0, 1),  # the last vector hangs over the end of its row
):
    with pytest.raises(IndexError):
        call()
"""
UNTESTED_NUMBA = """
import sys
import numba
import numpy as np

numba.version_info = numba.version_info._replace(short=(9, 9))
from bitjoule.compiled.jit import entry
from bitjoule.compiled.vectors import dot

assert entry(lambda rows: dot(rows, 0, 1))(np.full((2, 8), 3.0)) == 72
assert "bitjoule.compiled.linking" not in sys.modules
"""


def test_calling_an_inner_kernel_from_python_is_an_error_not_a_crash():
    with pytest.raises(TypeError, match="BITJOULE_DEBUG_KERNELS"):
        squared(1j)


@pytest.mark.parametrize(
    ("script", "debug"), [(DEBUGGED, "1"), (UNTESTED_NUMBA, "0")], ids=["debug", "untested Numba"]
)
def test_the_other_ways_to_compile(script, debug):
    environment = os.environ | {"BITJOULE_DEBUG_KERNELS": debug}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
