"""A trained network as a method."""

import dataclasses
import hashlib
import os
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bitjoule.core.method import Answer, Method, Run, Status, option
from bitjoule.errors import InputError
from bitjoule.fields import Array
from bitjoule.files.atomic import check_output
from bitjoule.files.write import save_arrays
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.policies.encoding import View
from bitjoule.power.methods.policies.kinds import KINDS, Kind
from bitjoule.power.methods.policies.kinds.quantum import Quantum
from bitjoule.power.methods.policies.ranges import SELF_INTERFERENCE, out_of_range
from bitjoule.power.methods.policies.report import Report
from bitjoule.power.problem import Problem
from bitjoule.quantum.devices import MOST_SHOTS, Resources, frequencies

_POLISH = Local(restarts=0)


def check_honoured(kind: Kind, problem: Problem) -> None:
    """Refuse by name what this kind of policy would ignore."""
    ignored = sorted(problem.demands() - kind.honours)
    if not ignored:
        return
    able = [name for name, other in KINDS.items() if problem.demands() <= other.honours]
    remedy = f"Train {' or '.join(able)}" if able else "No policy does: use the default method"
    raise InputError(f"A {kind.name} policy does not handle {' and '.join(ignored)}. {remedy}.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Policy(Method):
    """A network from gains to feasible powers. `train` makes one, and `replace` sets its options.

    Inference needs only NumPy. A sample far outside the training range, in its gains or in its
    number of links, gets the status OUT_OF_RANGE.

    Args:
        polish: Go on from the network's powers with the local method. The name gains "+local".
        shots: For a quantum policy, read the output from this many measurements.
        gate_error: For a quantum policy, the chance that a two-qubit gate or a perceptron leaves
            its qubits maximally mixed.
    """

    kind: str
    users: int  # in training
    objective: str
    network: Any  # a quantum.Network or quantum.Circuit, or a list of (weights, biases)
    standard: Array  # (2, features): their mean and spread in training
    ranges: Array
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    report: Report | None = None
    sources: tuple[Path, ...] = ()
    polish: bool = option(False)
    shots: int | None = option(None, 1, MOST_SHOTS)
    gate_error: float | None = option(None, 0, 1)

    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.kind}+local" if self.polish else self.kind

    @property
    def _kind(self) -> Kind:
        return KINDS[self.kind]

    def _quantum(self, feature: str) -> Quantum:
        if not isinstance(self._kind, Quantum):
            raise InputError(
                f"{self.kind} is a classical network, so it has no {feature}. "
                "That is for quantum policies, such as qnn-circuit."
            )
        return self._kind

    @property
    def resources(self) -> Resources | None:
        """A quantum policy's qubits, two-qubit gates and depth."""
        return self.network.resources if isinstance(self._kind, Quantum) else None

    def _noise(self) -> dict[str, float]:
        return {name: each for name in ("shots", "gate_error") if (each := getattr(self, name))}

    def label(self) -> str:
        noise = ", ".join(f"{name}={each}" for name, each in self._noise().items())
        return f"{self.name}({noise})" if noise else self.name

    def _arrays(self) -> dict[str, Array]:
        # bitjoule 0.1 reads exactly five `ranges`, and passes over arrays that it does not know.
        first, further = np.split(self.ranges, [SELF_INTERFERENCE])
        parts = {f"part_{i}": part for i, part in enumerate(self._kind.parts(self.network))}
        return {"standard": self.standard, "ranges": first, "further_ranges": further} | parts

    def identity(self) -> Any:
        digest = hashlib.sha256(b"".join(array.tobytes() for array in self._arrays().values()))
        return [*super().identity(), digest.hexdigest()]

    def ignores(self, problem: Problem) -> Set[str]:
        return problem.demands() - self._kind.honours

    def accept(self, problem: Any) -> Problem:
        if not isinstance(problem, Problem):
            raise InputError("A policy controls power. Give it a bitjoule.power.Problem.")
        check_honoured(self._kind, problem)
        if problem.objective != self.objective:
            raise InputError(
                f"This policy was trained for the objective {self.objective}, but the problem has "
                f"{problem.objective}. Train one for it."
            )
        if problem.users != self.users and not self._kind.any_size:
            raise InputError(
                f"This policy was trained for {self.users} links, but the problem has "
                f"{problem.users} links. Train one for it, or a gnn, which serves any number."
            )
        for name in self._noise():
            self._quantum(name)
        if self.polish and (ignored := _POLISH.ignores(problem)):
            raise InputError(f"polish does not handle {min(ignored)}. Leave polish out.")
        return problem

    def seconds(self, problem: Problem) -> float:
        return 1e-6 * problem.entries

    def chunk(self, problem: Problem) -> int:
        return self._kind.chunk(problem)

    def _inputs(self, problem: Problem) -> tuple[View, Array]:
        view, shape = self._kind.view(problem), self._kind.shape_of(self.network)
        return view, self._kind.encode(view.links, self.standard, shape)

    def encode(self, problem: Problem) -> Array:
        """The network's input for each sample; for `qnn` and `qnn-direct`, the state to prepare."""
        return self._inputs(self.accept(problem))[1]

    def shares(self, problem: Problem, seed: int = 0) -> Array:
        """(S, L): the network's power for each link, as a share of its cap (`ann`: of p_max)."""
        view, inputs = self._inputs(self.accept(problem))
        return view.by_link(self.outputs(inputs, seed, problem.first))

    def outputs(self, inputs: Array, seed: int = 0, first: int = 0) -> Array:
        """The shares for encoded inputs, in the network's own order of the links."""
        return self._kind.outputs(self, inputs, seed, first)

    def to_qiskit(self, problem: Problem, measure: bool = True) -> Any:
        """One sample's Qiskit circuit, with its gains built in. It needs the `qiskit` extra."""
        self._quantum("circuit")
        if len(self.accept(problem)) > 1:
            raise InputError(
                f"A circuit is for one sample, and the problem has {len(problem)}. "
                "Give one of them, like problem[0]."
            )
        return self.network.to_qiskit(self.encode(problem)[0], measure)

    def decode(self, problem: Problem, counts: Any) -> Array:
        """The powers that the measurements of `to_qiskit`'s circuits stand for, without `polish`.

        Args:
            counts: For each sample, a dict from bit strings or outcomes' numbers to counts or
                chances, as Qiskit gives it; or a row with one for every outcome.
        """
        kind = self._quantum("counts to decode")
        view = kind.view(self.accept(problem))
        chances = frequencies(counts, kind.measured_qubits(self.network))
        if len(chances) != len(problem):
            raise InputError(
                f"The problem has {len(problem)} samples, but there are counts for "
                f"{len(chances)}. Give a list with each sample's counts."
            )
        power = view.powers(kind.decode(self, chances))
        return power if problem.samples else power[0]

    def __call__(self, problem: Problem, run: Run) -> Answer:
        view, inputs = self._inputs(problem)
        variables = (view.powers(self.outputs(inputs, run.seed, problem.first)),)
        sizes = self._kind.trusted_sizes(self)
        unfamiliar = out_of_range(problem, view.original, self.ranges, self.users, sizes)
        status = np.where(unfamiliar, Status.OUT_OF_RANGE, Status.CONVERGED)
        if self.polish:
            return _POLISH(problem, run._replace(start=variables))._replace(status=status)
        return Answer(variables, status)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file of plain arrays, with the training report."""
        names = ["kind", "users", "objective", "training", "polish", "shots"]
        version = self._kind.format_of(self.network)
        if self.gate_error:
            names.append("gate_error")
            version = max(version, 2)
        settings, arrays = {name: getattr(self, name) for name in names}, self._arrays()
        if self.report:
            settings["report"] = self.report.settings()
            arrays |= self.report.history
        path = check_output(path, (".npz",), *self.sources)
        save_arrays(path, arrays, (), "policy", {"settings": settings}, format_version=version)

    def __repr__(self) -> str:
        size = f"trained on {self.users}" if self._kind.any_size else self.users
        return f"Policy({self.label()}, {size} links, {self.objective})"
