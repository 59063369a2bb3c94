"""Figures 2 and 4 to 7 of "Energy-efficient Beamforming for RISs-aided Communications"."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule import plots, ris
from bitjoule.core.metering import Meter
from bitjoule.papers.claims import Claim
from bitjoule.plots.style import Series, label, line_figure, new_figure, save_both
from bitjoule.statistics import half_widths
from bitjoule.studies.running import sweep


class Reproduction:
    def __init__(self, folder: Path, quick: bool, watts: Any) -> None:
        self.folder, self.quick, self.watts = folder, quick, Meter(watts).watts
        self.samples, epochs = (8, 500) if quick else (50, 5000)
        self.methods: dict[str, Any] = {
            "dual (ours)": ris.Dual(),
            "GMLB": ris.GMLB(epochs=epochs),
            "unregulated GMLB": ris.UnregulatedGMLB(epochs=epochs),
            "WMMSE": ris.WMMSE(),
            "AO": ris.AO(),
            "DNN": ris.DNN(steps=epochs),
            "random": ris.Random(),
        }

    def steps(self) -> list[Callable[[], list[Claim]]]:
        return [
            self.landscape,
            self.against_snr,
            self.against_epoch,
            self.against_elements,
            self.energy,
        ]

    def _sweep(self, figure: int, x: str, **scenario: Any) -> Any:
        study = {
            "kind": "ris",
            "methods": self.methods,
            "samples": self.samples,
            "scenario": {"name": "rician", **scenario},
        }
        results = sweep(study, self.folder / f"sweep-{figure}", figures=False)
        save_both(plots.sweep(results, x), self.folder / f"figure-{figure}")
        return results["mean"]

    def landscape(self) -> list[Claim]:
        """The rate and its gradient on a random plane of phases, under a random precoder."""
        problem = ris.rician(samples=None, elements=4)
        places = np.linspace(-2 * np.pi, 2 * np.pi, 161)
        precoder = ris.solve(problem, "random").precoder
        plane = np.linalg.qr(np.random.default_rng(0).normal(size=(4, 2)))[0].T
        phases = np.stack(np.meshgrid(places, places), -1).reshape(-1, 2) @ plane
        grid = problem.replace(power=np.full(len(phases), problem.power))
        rate = ris.evaluate(grid, precoder, phases).value.reshape(len(places), -1)
        slope = np.hypot(*np.gradient(rate, places[1] - places[0]))
        figure, panels = new_figure(2)
        for axes, surface, title in zip(
            panels,
            (rate, slope),
            ("Sum rate (bit/s/Hz)", "Length of its gradient (bit/s/Hz/rad)"),
            strict=True,
        ):
            figure.colorbar(axes.contourf(places, places, surface, 20)).ax.tick_params(labelsize=8)
            label(axes, "Along one direction of the phases (rad)", "Along another (rad)", title)
        save_both(figure, self.folder / "figure-2")
        counts = _local_minima(-rate), _local_minima(slope)
        measured = f"{counts[1]} in the gradient's length, {counts[0]} in the loss"
        return [
            Claim(
                2,
                "Gradient space has fewer local minima",
                "fewer",
                measured,
                counts[1] < counts[0],
                "fewer on this slice",
            )
        ]

    def against_snr(self) -> list[Claim]:
        means = self._sweep(
            4,
            "snr_db",
            elements=4,
            snr_db=[-20, 0, 20, 30] if self.quick else list(range(-20, 31, 5)),
        ).sel(snr_db=20)
        leads = {
            name: _lead(means, name).item()
            for name in ("WMMSE", "AO", "DNN", "unregulated GMLB", "random")
        }
        return [
            Claim(
                4,
                "GMLB over WMMSE at 20 dB",
                "+1.9%",
                f"{leads['WMMSE']:+.1%}",
                leads["WMMSE"] >= 0.0095,
                "half the claim",
            ),
            Claim(
                4,
                "GMLB over AO at 20 dB",
                "slightly above",
                f"{leads['AO']:+.1%}",
                leads["AO"] > 0,
                "above",
            ),
            *(
                Claim(
                    4,
                    f"GMLB over {name} at 20 dB",
                    "significantly above",
                    f"{leads[name]:+.1%}",
                    leads[name] > 0.03,
                    "3% above",
                )
                for name in list(leads)[2:]
            ),
        ]

    def against_epoch(self) -> list[Claim]:
        series, claims = [], []
        for elements in (4, 8):
            problem = ris.rician(samples=self.samples, elements=elements)
            history: Any = ris.solve(problem, self.methods["GMLB"], history=True).history.T  # type: ignore[union-attr]
            epochs = np.arange(1, len(history) + 1)
            reference = ris.solve(problem, "wmmse").value.mean()
            series.append(
                Series(f"GMLB, N = {elements}", epochs, history.mean(1), half_widths(history))
            )
            series.append(Series(f"WMMSE, N = {elements}", epochs, np.full(len(epochs), reference)))
            ahead = epochs[history.mean(1) > reference]
            measured = (
                f"epoch {ahead[0]}"
                if len(ahead)
                else f"never; ends {history[-1].mean() / reference - 1:+.1%}"
            )
            claims.append(
                Claim(
                    5,
                    f"GMLB passes WMMSE, N = {elements}",
                    "within a few epochs",
                    measured,
                    bool(len(ahead)),
                    "at any epoch",
                )
            )
        save_both(line_figure(series, "Epoch", "Sum rate (bit/s/Hz)"), self.folder / "figure-5")
        return claims

    def against_elements(self) -> list[Claim]:
        sizes = [4, 32] if self.quick else [2**power for power in range(8)]
        means = self._sweep(6, "elements", snr_db=20, elements=sizes)
        lead = _lead(means, "WMMSE").max().item()
        ablation = _lead(means, "unregulated GMLB")[-1].item()
        return [
            Claim(
                6,
                "GMLB's largest lead over WMMSE",
                "+2.2%",
                f"{lead:+.1%}",
                lead >= 0.011,
                "half the claim",
            ),
            Claim(
                6,
                f"The regulator's gain at N = {sizes[-1]}",
                "significant",
                f"{ablation:+.1%}",
                ablation > 0.03,
                "3% above",
            ),
        ]

    def energy(self) -> list[Claim]:
        """One method at a time in this process, since energy counters cover the whole processor."""
        sizes = [4, 8] if self.quick else [4, 8, 16, 32]
        names = ["dual (ours)", "GMLB", "WMMSE", "AO", "DNN"]
        methods = {name: self.methods[name] for name in names}
        rows = [
            ris.compare(
                ris.rician(samples=self.samples, elements=size), methods, watts=self.watts
            ).rows
            for size in sizes
        ]
        metered = rows[0][0].joules is not None and "GPU only" not in rows[0][0].energy_source
        costs = np.array(
            [[row.joules if metered else row.cpu_seconds for row in each] for each in rows]
        ).T
        cost = dict(zip(names, costs / costs[1, 0], strict=True))
        basis = (
            f"energy, {rows[0][0].energy_source}" if metered else "CPU time; energy not measured"
        )
        series = [Series(name, sizes, each) for name, each in cost.items()]
        figure = line_figure(
            series,
            "Surface elements N",
            "Cost relative to GMLB at N = 4",
            yscale="log",
            xticks=sizes,
        )
        figure.axes[0].set_title(basis, fontsize=9)
        save_both(figure, self.folder / "figure-7")
        growth = cost["GMLB"][1] - 1
        ratio = {name: cost["GMLB"][-1] / each[-1] for name, each in cost.items()}
        return [
            Claim(
                5,
                "GMLB's cost from N = 4 to 8",
                "+55%",
                f"{growth:+.0%} ({basis})",
                growth <= 0.55,
                "no more",
            ),
            Claim(
                7,
                f"GMLB's energy over WMMSE's, N = {sizes[-1]}",
                "0.3",
                f"{ratio['WMMSE']:.2g} ({basis})",
                ratio["WMMSE"] <= 0.6,
                "twice the claim",
            ),
            *(
                Claim(
                    7,
                    f"GMLB's energy over {name}'s, N = {sizes[-1]}",
                    "near 0.01",
                    f"{ratio[name]:.2g} ({basis})",
                    ratio[name] <= 0.03,
                    "0.03",
                )
                for name in ("AO", "DNN")
            ),
        ]


def _lead(means: Any, rival: str) -> Any:
    return means.sel(algorithm="GMLB") / means.sel(algorithm=rival) - 1


def _local_minima(surface: Any) -> int:
    windows = np.lib.stride_tricks.sliding_window_view(
        surface, (9, 9)
    )  # wide, or valleys count many times
    return int((windows.reshape(*windows.shape[:2], 81).argmin(-1) == 40).sum())
