"""Every figure in docs/benchmarks.md. Run `python -m benchmarks NAME` on an idle machine."""
