import importlib
import os
import sys

NAMES = (
    "ris",
    "optima",
    "combinations",
    "wide",
    "features",
    "power",
    "networks",
    "methods",
    "policies",
    "surfaces",
    "scaling",
    "interfaces",
    "sweeps",
    "gpu",
)

if __name__ == "__main__":
    # Idle BLAS threads spin, which would add to the peers' CPU time and flatter us.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if not sys.argv[1:] or set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"Usage: python -m benchmarks NAME...\nNames: {', '.join(NAMES)}")
    for name in sys.argv[1:]:
        importlib.import_module(f"benchmarks.{name}").main()
