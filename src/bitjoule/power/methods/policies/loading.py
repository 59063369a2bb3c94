"""Opening a policy's file."""

import json
import os
from typing import Any

import numpy as np

from bitjoule.core.method import Run
from bitjoule.errors import InputError
from bitjoule.fields import AXES, Array, Field, as_numbers, whole_number
from bitjoule.files.stored import load_arrays
from bitjoule.power.methods.policies import migration
from bitjoule.power.methods.policies.kinds import KINDS
from bitjoule.power.methods.policies.policy import Policy
from bitjoule.power.methods.policies.report import HISTORIES, Report
from bitjoule.power.problem import Problem


def load_policy(path: str | os.PathLike[str]) -> Policy:
    """Open a file that `Policy.save` wrote. Nothing in it is run or unpickled."""
    arrays, record = load_arrays(path, "policy")
    try:
        policy = _assemble(json.loads(record["settings"]), arrays)
        trial = Problem(gains=np.eye(policy.users), objective=policy.objective)
        plain = policy.replace(polish=False, gate_error=None)
        trial.check_variables(plain(trial[:], Run(0, np.zeros(1))).variables)
    except (AttributeError, KeyError, IndexError, TypeError, ValueError) as error:
        raise InputError(f"{path} is a damaged policy ({error}). Copy or train it again.") from None
    return policy


def _assemble(settings: dict[str, Any], arrays: dict[str, Array]) -> Policy:
    def numbers(name: str) -> Array:
        return as_numbers(name, arrays[name], Field("", low=-1e30))

    kind, standard = KINDS[settings["kind"]], numbers("standard")
    users = whole_number("users", settings["users"], 1, AXES["t"][1])
    if not (standard[1] > 0).all():
        raise ValueError("its scaling is invalid")
    if "further_ranges" in arrays:
        ranges = np.concatenate([numbers("ranges"), numbers("further_ranges")])
    else:
        objective = settings["objective"]
        ranges = migration.completed(kind, users, objective, standard, numbers("ranges"))
    count = sum(name.startswith("part_") for name in arrays)
    network = kind.assemble([arrays[f"part_{i}"] for i in range(count)])
    reported = settings.pop("report", None)
    policy = Policy(**settings, network=network, standard=standard, ranges=ranges)
    if reported is None:
        return policy
    report = Report({name: arrays[name] for name in HISTORIES}, **reported)
    return policy.replace(report=report.with_resources(policy.resources))
