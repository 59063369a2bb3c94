"""Least power against the number of elements, on channels of your own, with the N² law."""

import sys

import numpy as np

import bitjoule as bj


def rayleigh(rng, elements):
    hops = (rng.normal(size=(2, elements)) + 1j * rng.normal(size=(2, elements))) / np.sqrt(2)
    links = {"bs_ris": 1e-3 * hops[0, :, None], "ris_user": 1e-3 * hops[1, None]}  # -60 dB each
    return bj.ris.Problem(**links, noise="-80dBm", min_sinr="10dB", objective="least-power")


elements = np.array([8, 16, 32, 64, 128, 256])
scenario = {"name": rayleigh, "elements": elements, "phase_bits": [None, 2, 1]}
study = {"kind": "ris", "methods": ["default"], "scenario": scenario}
results = bj.sweep(study, "power-law", samples=int(sys.argv[1]) if sys.argv[1:] else 200)

names = ["Any phase", "2 bits", "1 bit"]
figure = bj.plots.sweep(
    results.assign_coords(phase_bits=names), hue="phase_bits", legend="none", style="ieee"
)
law = 50 - 10 * np.log10(np.pi**2 / 16 * elements**2)  # 10 dB - 80 dBm + 120 dB, less the gain
figure.axes[0].plot(elements, law, color="0.6", linewidth=0.8, label="N² law")
figure.axes[0].legend(prop={"family": "STIXGeneral", "size": 8})
figure.savefig("power-law/power-law.pdf")
figure.savefig("power-law/power-law.png", dpi=300)
