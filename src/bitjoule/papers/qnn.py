"""Figures 4 to 9 of "Quantum-Driven Energy-Efficiency Optimization for Next-Generation …"."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule import plots, power
from bitjoule.papers.claims import Claim
from bitjoule.plots.style import Series, draw, label, legend, line_figure, new_figure, save_both
from bitjoule.quantum import Network
from bitjoule.studies.running import sweep

_RATES = {"η = 1/3": 1 / 3, "η = 1/5": 1 / 5, "η = 1/10": 1 / 10}
_WINDOW = 20  # batches in a moving average


class Reproduction:
    def __init__(self, folder: Path, quick: bool) -> None:
        self.folder, self.quick = folder, quick
        self.channels, self.long = (220, 12) if quick else (2200, 80)
        self._trained = functools.cache(self._train)

    def steps(self) -> list[Callable[[], list[Claim]]]:
        return [self.rounds, self.rates, self.long_run, self.against_limit]

    def _train(self, kind: str, epochs: int, drops: str = "uniform", **options: Any) -> Any:
        """On 102,000 samples, with 10,200 of other channels held out."""
        problem = power.multicell(samples=self.channels, drops=drops).at_each_p_max(
            10 ** (np.arange(-30, 21) / 10)
        )
        return power.train(kind, problem, epochs=epochs, validation=1 / 11, **options)

    def _batch_figure(
        self, number: int, policies: dict[str, Any], batches: int | None = None
    ) -> dict[str, Any]:
        curves = {
            name: np.convolve(
                each.report.history["batch_cost"][:batches], np.ones(_WINDOW) / _WINDOW, "valid"
            )
            for name, each in policies.items()
        }
        series = [
            Series(name, np.arange(len(curve)) + _WINDOW, curve) for name, curve in curves.items()
        ]
        save_both(
            line_figure(series, "Batch", f"Fidelity, mean of {_WINDOW} batches"),
            self.folder / f"figure-{number}",
        )
        return curves

    def rounds(self) -> list[Claim]:
        policies = {
            "one round": self._trained("qnn", 5, eta=1 / 3),
            "five rounds": self._trained("qnn", 5 if self.quick else 1, rounds=5),
        }
        curves = self._batch_figure(4, policies, 800)
        level = 0.98 * min(curve[-50:].mean() for curve in curves.values())
        one, five = (int(np.argmax(curve >= level)) + _WINDOW for curve in curves.values())
        return [
            Claim(
                4,
                "With five rounds the cost settles",
                "by batch 300",
                f"batch {five}",
                five <= 300,
                "98% of the final cost",
            ),
            Claim(
                4,
                "Five rounds settle sooner than one",
                "much sooner",
                f"batch {five} against {one}, before 400 or more spent on the other rounds",
                five <= 0.8 * one,
                "20% sooner",
            ),
        ]

    def rates(self) -> list[Claim]:
        policies = {name: self._trained("qnn", 5, eta=eta) for name, eta in _RATES.items()}
        self._batch_figure(5, policies)
        held = {name: each.report.history["validation_cost"] for name, each in policies.items()}
        series = [Series(name, np.arange(1, len(curve)), curve[1:]) for name, curve in held.items()]
        save_both(
            line_figure(series, "Epoch", "Validation fidelity", xticks=range(1, 6)),
            self.folder / "figure-6",
        )
        fast, middle, slow = held.values()
        return [
            Claim(
                5,
                "η = 1/3 is stable after 3 epochs",
                "stable",
                f"{fast[3]:.4f}, then {fast[5]:.4f} after 5",
                abs(fast[5] - fast[3]) < 0.005,
                "within 0.005",
            ),
            Claim(
                6,
                "η = 1/3 and 1/5 beat 1/10 after 4 epochs",
                "better",
                f"{fast[4]:.4f} and {middle[4]:.4f} against {slow[4]:.4f}",
                min(fast[4], middle[4]) > slow[4],
                "both above",
            ),
        ]

    def long_run(self) -> list[Claim]:
        histories = {
            name: self._trained(name.lower(), self.long, "uniform").report.history
            for name in ("QNN", "ANN")
        }
        quantum, epochs = histories["QNN"], np.arange(1, self.long + 1)
        series = [
            Series(name, epochs, quantum[f"{name}_cost"][1:]) for name in ("training", "validation")
        ]
        save_both(line_figure(series, "Epoch", "Fidelity"), self.folder / "figure-7")
        figure, (axes,) = new_figure()
        series = [
            Series(f"{name}, {part}", epochs, each[f"{part}_mse"][1:])
            for name, each in histories.items()
            for part in ("training", "validation")
        ]
        legend(figure, draw(axes, series), [each.label for each in series])
        label(axes, "Epoch", "MSE of p / p_max")
        axes.set_yscale("log")
        save_both(figure, self.folder / "figure-8")
        errors = {name: each["validation_mse"] for name, each in histories.items()}
        settled = {
            name: int(np.argmax(each <= 1.1 * each[-5:].mean())) for name, each in errors.items()
        }
        seen, held = 1 - quantum["training_cost"][-1], 1 - quantum["validation_cost"][-1]
        ratio = errors["QNN"][-1] / errors["ANN"][-1]
        return [
            Claim(
                7,
                "Training and validation errors agree",
                "same order",
                f"1 − fidelity: {seen:.3f} and {held:.3f}",
                0.5 < held / seen < 2,
                "a factor of 2",
            ),
            Claim(
                8,
                "Epochs for the QNN's and the ANN's MSE to settle",
                "70 and 80",
                f"{settled['QNN']} and {settled['ANN']}",
                settled["QNN"] <= settled["ANN"],
                "QNN no later, to 10% of its final MSE",
            ),
            Claim(
                8,
                "The QNN's MSE matches the ANN's",
                "similar",
                f"{errors['QNN'][-1]:.2g} against {errors['ANN'][-1]:.2g}",
                ratio < 2,
                "a factor of 2",
            ),
        ]

    def against_limit(self) -> list[Claim]:
        import xarray

        limits, results, claims = np.arange(-30, 21, 2), [], []
        for drops, epochs in (("uniform", self.long), ("balanced", 5)):
            quantum = self._trained("qnn", epochs, drops)
            classical = self._trained("ann", self.long, drops)
            untrained = quantum.replace(network=Network.random(quantum.network.widths))
            methods = {
                "optimum": "global",
                "QNN": quantum,
                "ANN": classical,
                "untrained QNN": untrained,
            } | {name: name for name in ("on-off", "selfish", "best-link", "full-power")}
            scenario = {
                "name": "multicell",
                "drops": [drops],
                "p_max": [f"{limit}dBW" for limit in limits],
            }
            study = {
                "kind": "power",
                "methods": methods,
                "samples": 100 if self.quick else 1000,
                "seed": 1,
                "scenario": scenario,
            }
            results.append(sweep(study, self.folder / f"sweep-9-{drops}", figures=False))
            means = results[-1]["mean"].squeeze("drops") / 1e6
            gaps = {
                name: (means.sel(algorithm="optimum") - means.sel(algorithm=name)).values
                for name in ("QNN", "ANN", "untrained QNN", "on-off")
            }
            for span, claimed, most in (
                ((-30, -18), "almost none", 0.025),
                ((-18, -10), "about 0.05", 0.075),
            ):
                gap = {
                    name: each[(limits >= span[0]) & (limits <= span[1])].mean()
                    for name, each in gaps.items()
                }
                measured = ", ".join(f"{name} {each:.3f}" for name, each in gap.items())
                what = f"Mbit/J below the optimum, {span[0]} to {span[1]} dBW, {drops} drops"
                claims.append(
                    Claim(
                        9,
                        what,
                        claimed,
                        measured,
                        max(gap["QNN"], gap["ANN"]) <= most,
                        f"QNN and ANN within {most}",
                    )
                )
        save_both(plots.sweep(xarray.concat(results, "drops"), "p_max"), self.folder / "figure-9")
        return claims
