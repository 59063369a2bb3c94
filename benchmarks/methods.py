"""Every RIS method's rate, time and energy."""

import bitjoule as bj
from benchmarks.peers.scripts import alternating
from benchmarks.ris import cases
from benchmarks.timing import duration, header, row
from bitjoule.core.tables import with_prefix
from bitjoule.ris.api import FAMILY

WATTS = 10  # per busy core, used only where the processor's counters cannot be read


def main():
    left_out = ("rounded", "trusting", "sdr")  # they are for other problems
    methods = {name: name for name in FAMILY.methods if name not in left_out}
    methods["AO script"] = alternating
    chosen = {
        name: problem
        for name, problem in cases(24).items()
        if name in ("N = 32", "N = 100, M = 64, −20 dB")
    }
    tables = [bj.ris.compare(problem, methods, watts=WATTS).rows for problem in chosen.values()]
    header(
        "Method",
        *(title for name in chosen for title in (f"{name}: of best", "CPU time", "Energy")),
    )
    for rows in zip(*tables, strict=True):
        cells = (
            (f"{each.share:.1%}", duration(each.cpu_seconds), with_prefix(each.joules, "J"))
            for each in rows
        )
        row(rows[0].method, *(cell for three in cells for cell in three))
    epoch = (
        next(each for each in tables[1] if each.method == "gmlb").cpu_seconds / bj.ris.GMLB().epochs
    )
    print(
        f"\nEnergy is {tables[0][0].energy_source}. An epoch of `gmlb` at N = 100, M = 64 takes "
        f"{duration(epoch)} of CPU time."
    )
