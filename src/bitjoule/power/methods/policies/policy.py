"""A trained network as a method, and its file."""

import dataclasses
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from bitjoule import neural
from bitjoule.core.method import Answer, Method, Run, Status, option
from bitjoule.errors import InputError
from bitjoule.fields import Array, Field, as_numbers
from bitjoule.files.atomic import check_output
from bitjoule.files.stored import load_arrays
from bitjoule.files.write import save_arrays
from bitjoule.power.methods.local import Local
from bitjoule.power.methods.objectives import TUNED
from bitjoule.power.methods.policies import encoding
from bitjoule.power.methods.policies.kinds import KINDS
from bitjoule.power.methods.policies.report import HISTORIES, Report
from bitjoule.power.problem import Problem
from bitjoule.quantum import Network

PUBLISHED_ACTIVATIONS = (neural.elu, neural.relu)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Policy(Method):
    """A network from gains to feasible powers. `train` makes one, and `replace` sets its options.

    Inference needs only NumPy. A sample far outside the training range gets the status
    OUT_OF_RANGE.

    Args:
        polish: Go on from the network's powers with the local method. The name gains "+local".
        shots: For a quantum policy, read the output from this many measurements.
    """

    kind: str
    users: int
    objective: str
    network: Any  # a quantum.Network, or a list of (weights, biases)
    standard: Array  # (2, features): their mean and spread in training
    ranges: Array
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    report: Report | None = None
    source: Path | None = None
    polish: bool = option(False)
    shots: int | None = option(None, 1, 10**15)

    honours: ClassVar[frozenset[str]] = frozenset(TUNED)
    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def name(self) -> str:  # type: ignore[override]
        return f"{self.kind}+local" if self.polish else self.kind

    def label(self) -> str:
        return self.name + (f"(shots={self.shots})" if self.shots else "")

    def _arrays(self) -> dict[str, Array]:
        parts = (
            self.network.unitaries
            if isinstance(self.network, Network)
            else [each for pair in self.network for each in pair]
        )
        return {"standard": self.standard, "ranges": self.ranges} | {
            f"part_{i}": part for i, part in enumerate(parts)
        }

    def identity(self) -> Any:
        digest = hashlib.sha256(b"".join(array.tobytes() for array in self._arrays().values()))
        return [*super().identity(), digest.hexdigest()]

    def accept(self, problem: Any) -> Problem:
        if not isinstance(problem, Problem):
            raise InputError("A policy controls power. Give it a bitjoule.power.Problem.")
        if (problem.users, problem.objective) != (self.users, self.objective):
            raise InputError(
                f"This policy was trained for {self.users} links and the objective "
                f"{self.objective}, but the problem has {problem.users} links and "
                f"{problem.objective}. Train one for it."
            )
        if self.shots and not isinstance(self.network, Network):
            raise InputError(
                f"{self.kind} is a classical network, so it takes no shots. Leave them out."
            )
        super().accept(problem)
        return problem

    def seconds(self, problem: Problem) -> float:
        return 1e-6 * problem.entries

    def chunk(self, problem: Problem) -> int:
        return max(1, 2**15 // problem.entries)

    def _inputs(self, problem: Problem) -> tuple[encoding.View, Array]:
        view = encoding.view(problem, self.kind == "ann")
        qubits = self.network.widths[0] if isinstance(self.network, Network) else None
        return view, encoding.inputs(view.links, self.kind == "ann", self.standard, qubits)

    def encode(self, problem: Problem) -> Array:
        """The network's input for each sample; for a quantum policy, the state to prepare."""
        return self._inputs(self.accept(problem))[1]

    def shares(self, problem: Problem, seed: int = 0) -> Array:
        """(S, L): the network's power for each link, as a share of its cap (`ann`: of p_max)."""
        view, inputs = self._inputs(self.accept(problem))
        return view.by_link(self.outputs(inputs, seed, problem.first))

    def outputs(self, inputs: Array, seed: int = 0, first: int = 0) -> Array:
        """The shares for encoded inputs, in the network's own order of the links."""
        if self.kind == "ann":
            return 10 ** np.minimum(
                neural.forward(np, self.network, inputs, PUBLISHED_ACTIVATIONS), 0
            )
        if self.kind == "ann-direct":
            return neural.sigmoid(np, neural.forward(np, self.network, inputs))
        chances = self.network.probabilities(inputs, self.shots, seed, first)
        return (
            encoding.read_largest(chances, self.users)
            if self.kind == "qnn"
            else encoding.read_pairs(np, chances, self.users)
        )

    def __call__(self, problem: Problem, run: Run) -> Answer:
        view, inputs = self._inputs(problem)
        variables = (view.powers(self.outputs(inputs, run.seed, problem.first)),)
        status = np.where(
            encoding.out_of_range(problem, self.ranges), Status.OUT_OF_RANGE, Status.CONVERGED
        )
        if self.polish:
            return Local(restarts=0)(problem, run._replace(start=variables))._replace(status=status)
        return Answer(variables, status)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file of plain arrays, with the training report."""
        settings: dict[str, Any] = {
            name: getattr(self, name)
            for name in ("kind", "users", "objective", "training", "polish", "shots")
        }
        arrays = self._arrays()
        if self.report:
            settings["report"] = {
                name: each for name, each in vars(self.report).items() if name != "history"
            }
            arrays |= self.report.history
        save_arrays(
            check_output(path, (".npz",), self.source), arrays, (), "policy", {"settings": settings}
        )

    def __repr__(self) -> str:
        return f"Policy({self.label()}, {self.users} links, {self.objective})"


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Open a file that `Policy.save` wrote. Nothing in it is run or unpickled."""
    arrays, record = load_arrays(path, "policy")
    try:
        settings = json.loads(record["settings"])
        quantum = settings["kind"] in ("qnn", "qnn-direct")
        numbers = Field("", "complex" if quantum else "real", low=-1e30)
        parts = [
            as_numbers("A layer", arrays[f"part_{i}"], numbers)
            for i in range(sum(name.startswith("part_") for name in arrays))
        ]
        if "report" in settings:
            settings["report"] = Report(
                {name: arrays[name] for name in HISTORIES}, **settings["report"]
            )
        standard, ranges = (
            as_numbers(name, arrays[name], Field("", low=-1e30)) for name in ("standard", "ranges")
        )
        network = Network(parts) if quantum else list(zip(parts[::2], parts[1::2], strict=True))
        policy = Policy(**settings, network=network, standard=standard, ranges=ranges)
        trial = Problem(gains=np.eye(policy.users), objective=policy.objective)
        if policy.kind not in KINDS or not (standard[1] > 0).all():
            raise ValueError("its kind or scaling is invalid")
        trial.check_variables(policy.replace(polish=False)(trial[:], Run(0, np.zeros(1))).variables)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged policy ({error}). Copy or train it again.") from None
    return policy
