"""generate, for both kinds of problem, and train."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option, Typer

from bitjoule.cli import keywords
from bitjoule.cli.display import emit, progress_bar
from bitjoule.cli.jobs import library
from bitjoule.cli.keywords import Entry
from bitjoule.cli.options import Json, Seed, Settings, Threads
from bitjoule.cli.problems import BY_DEFAULT, either, load_for, method_for, report
from bitjoule.cli.summaries import describe, describe_result
from bitjoule.core.extras import from_text
from bitjoule.core.family import Family
from bitjoule.core.metering import Meter
from bitjoule.errors import InputError
from bitjoule.fields import number, whole_number
from bitjoule.files.atomic import check_output
from bitjoule.files.description import is_none
from bitjoule.files.write import ARRAY_SUFFIXES, FIGURE_SUFFIXES, check_fits

Output = Annotated[Path, Option("--output", "-o", help="The file to write: .npz, .mat or .h5.")]
Samples = Annotated[int | None, Option(help="How many channels to draw.")]

_SHORTCUTS = {  # the scenarios' commonest parameters
    "ris": {
        "antennas": "M.",
        "elements": "N.",
        "users": "K.",
        "snr_db": "Power over noise, in dB.",
        "frequency": "The carrier of geometric, like 28GHz.",
        "behind": "In geometric, what lies behind a reflecting surface is reached or blocked.",
    },
    "power": {
        "users": "Links.",
        "stations": "Base stations.",
        "antennas": "At each station.",
        "drops": "uniform or balanced.",
    },
}
_BRIEF = ("mean", "mean_dbm", "unit", "status", "feasible_share", "largest_gap")


def add_commands(app: Typer, kind: str) -> None:
    family = library(kind).FAMILY
    panel = "The scenario (--option sets the rest)"
    entries = [
        Entry("scenario", f"{either(family.scenarios)}. By default the first.", panel),
        *(Entry(name, text, panel) for name, text in _SHORTCUTS[kind].items()),
        *keywords.setting_entries(family.problem, from_file=False),
    ]
    generate = keywords.with_options(entries)(_generate_ris if kind == "ris" else _generate_power)
    app.command("generate", epilog=_parameters(family))(generate)
    if family.load_policy:
        _add_train(app)


def _parameters(family: Family) -> str:
    """Each scenario's own."""
    common = {"samples", "seed", *family.problem.FIELDS}
    return "\n\n".join(
        f"{name} takes {', '.join(each for each in family.parameters(name) if each not in common)}."
        for name in family.scenarios
    )


def _generate(
    family: Family, output: Path, fields: Mapping[str, Any], options: Mapping[str, Any]
) -> Any:
    check_output(output, ARRAY_SUFFIXES)
    parameters: dict[str, Any] = {
        name: int(text) if isinstance(text, str) and text.isdecimal() else text
        for name, text in keywords.problem_keywords(fields).items()
        if not is_none(text)
    }
    scenario = str(parameters.pop("scenario", next(iter(family.scenarios))))
    extras = parameters.pop("extras", {})
    if functions := parameters.get("constraints"):
        parameters["constraints"] = [each for each in functions if not is_none(each)]
    if family.read_tables:
        parameters = family.read_tables(parameters, Path())
    problem = family.generate(scenario, **parameters | dict(options))
    if not extras:
        return problem
    return problem.replace(
        extras={name: from_text(name, text, problem.samples) for name, text in extras.items()}
    )


def _generate_ris(
    output: Output,
    samples: Samples = None,
    option: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
    **fields: Any,
) -> None:
    """Draw channels from a seeded scenario."""
    fields |= {"samples": samples, "seed": seed}
    problem = _generate(library("ris").FAMILY, output, fields, keywords.settings(option))
    problem.save(output)
    emit(as_json, problem.settings(), "\n".join(describe(problem)), output)


def _limits(text: str) -> Any:
    if ":" not in text:
        return text
    parts = text.split(":")
    if len(parts) != 3 or not parts[2].strip().isdecimal():
        raise InputError(
            f"Cannot read the limits {text!r}. Write FROM:TO:COUNT, like -30dBW:20dBW:51."
        )
    ends = [number("A limit", each, 1e-30, 1e30, "W") for each in parts[:2]]
    return np.geomspace(
        ends[0], ends[1], whole_number("The count of limits", int(parts[2]), 1, 10**6)
    )


def _generate_power(
    output: Output,
    samples: Samples = None,
    each_p_max: Annotated[
        str | None,
        Option(
            help="Repeat each channel at these limits: a list, or -30dBW:20dBW:51 for even steps "
            "in dB."
        ),
    ] = None,
    labels: Annotated[bool, Option(help="Label every sample with its optimum.")] = True,
    method: Annotated[
        str | None,
        Option(
            "--method", "-m", help=f'The method that labels, like "global(tol=1e-3)". {BY_DEFAULT}'
        ),
    ] = None,
    option: Settings = None,
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
    **fields: Any,
) -> None:
    """Draw networks from a seeded scenario, as a labelled data set."""
    api = library("power")
    options = keywords.settings(option)
    if each_p_max and (fields["p_max"] or "p_max" in options):
        raise InputError(
            "--each-p-max sets the limits, so --p-max has no effect. Give one of them."
        )
    problem = _generate(api.FAMILY, output, fields | {"samples": samples, "seed": seed}, options)
    if each_p_max:
        problem = problem.at_each_p_max(_limits(each_p_max))
    check_fits(output, problem.gains.nbytes)
    result = None
    record, lines = problem.settings(), describe(problem)
    if labels:
        chosen = method_for(api.FAMILY, problem, method, None)
        with progress_bar("Labelling") as progress:
            result = api.solve(
                problem, chosen, seed=seed, threads=threads, meter=Meter(), progress=progress
            )
        whole, result_lines = describe_result(problem, result)
        record |= {name: whole[name] for name in _BRIEF if name in whole}
        lines += result_lines
    problem.save(output, result)
    emit(as_json, record, "\n".join(lines), output)


def _add_train(app: Typer) -> None:
    from bitjoule import power
    from bitjoule.power.loading import load_labels
    from bitjoule.power.methods.policies.kinds import KINDS

    @app.command()
    @keywords.reads_problem("power")
    def train(
        file: Annotated[
            Path, Argument(help="Problems to learn from. A data set's labels are used.")
        ],
        output: Annotated[Path, Option("--output", "-o", help="The policy file to write: .npz.")],
        method: Annotated[
            str, Option("--method", "--policy", "-m", help=f"{either(KINDS)}.")
        ] = "ann-direct",
        epochs: Annotated[int | None, Option(help="Passes over the training samples.")] = None,
        widths: Annotated[
            str | None,
            Option(
                help="Hidden layers, like 32,16,8,4; or each layer's qubits, like 5,4,3,2. "
                "For gnn and qnn-circuit, use --option layers=N."
            ),
        ] = None,
        option: Settings = None,
        plot: Annotated[
            Path | None, Option(help=f"Draw the histories: {either(FIGURE_SUFFIXES)}.")
        ] = None,
        seed: Seed = 0,
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Train a policy. Ctrl-C ends early and saves the best so far."""
        pairs = list(option or ())
        if widths:
            pairs.append(f"widths=[{widths.strip('[]')}]")
        chosen = keywords.settings(pairs) | keywords.given({"epochs": epochs})
        problem = load_for("power", file, fields, [(output, (".npz",)), (plot, FIGURE_SUFFIXES)])
        # Labels belong to the problem as it was stored, so they are of no use once it is changed.
        is_changed = keywords.given(fields).keys() - {"sample_axis"}
        labels = None if is_changed else load_labels(file, problem)
        with progress_bar("Training") as progress:
            policy = power.train(
                method.lower(), problem, labels=labels, seed=seed, progress=progress, **chosen
            )
        policy.save(output)
        training: Any = policy.report
        if plot:
            training.plot(plot)
        record = {name: each for name, each in vars(training).items() if name != "history"}
        record["shares"] = training.shares
        report(as_json, problem, record, [str(training)], output, plot)
        if training.interrupted:
            raise SystemExit(130)
