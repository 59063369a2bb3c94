"""generate, for both kinds of problem, and train."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from bitjoule.cli import options
from bitjoule.cli.display import describe, describe_result, emit, progress_bar, settings_from_file
from bitjoule.cli.options import Json, Seed, Settings, Threads
from bitjoule.cli.problems import check_outputs, library, other_inputs
from bitjoule.errors import InputError

Output = Annotated[Path, Option("--output", "-o", help="The file to write: .npz, .mat or .h5.")]
Samples = Annotated[int | None, Option(help="How many channels to draw.")]


def _generate(
    kind: str, scenario: str, output: Path, pairs: list[str] | None, keywords: dict[str, Any]
) -> Any:
    from bitjoule.files.write import ARRAY_SUFFIXES

    check_outputs(output, ARRAY_SUFFIXES, [])
    parameters = {
        name: int(text) if isinstance(text, str) and text.isdecimal() else text
        for name, text in options.problem_keywords(keywords).items()
    }
    if "states" in parameters:
        from bitjoule.ris import load_states

        parameters["states"] = load_states(str(parameters["states"]))
    return library(kind).FAMILY.generate(scenario, **parameters | options.settings(pairs))


@options.with_options("The problem", options.FIELDS["ris"])
@options.with_options("The scenario (--option sets the rest)", options.SCENARIO["ris"])
def generate_ris(
    output: Output,
    scenario: Annotated[str, Option(help="rician, geometric or moving.")] = "rician",
    samples: Samples = None,
    option: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Draw channels from a seeded scenario."""
    problem = _generate(
        "ris", scenario, output, option, keywords | {"samples": samples, "seed": seed}
    )
    problem.save(output)
    emit(as_json, problem.settings(), describe(problem), output)


def _limits(text: str) -> Any:
    import numpy as np

    from bitjoule.fields import number, whole_number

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


@options.with_options("The problem", options.FIELDS["power"])
@options.with_options("The scenario", options.SCENARIO["power"])
def generate_power(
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
        str, Option("--method", "-m", help='The method that labels, like "global(tol=1e-3)".')
    ] = "global",
    seed: Seed = 0,
    threads: Threads = None,
    as_json: Json = False,
    **keywords: Any,
) -> None:
    """Draw networks from the multi-cell scenario, as a labelled data set."""
    from bitjoule.core.metering import Meter
    from bitjoule.files.write import check_fits

    problem = _generate(
        "power", "multicell", output, None, keywords | {"samples": samples, "seed": seed}
    )
    problem = problem.at_each_p_max(_limits(each_p_max)) if each_p_max else problem
    check_fits(output, problem.gains.nbytes)
    with progress_bar("Labelling") as progress:
        result = (
            library("power").solve(
                problem, method, seed=seed, threads=threads, meter=Meter(), progress=progress
            )
            if labels
            else None
        )
    problem.save(output, result)
    record, text = describe_result(result) if result else ({}, "")
    brief = {
        name: each
        for name, each in record.items()
        if name in ("mean", "unit", "status", "largest_gap")
    }
    emit(as_json, problem.settings() | brief, f"{describe(problem)}\n{text}".strip(), output)


@options.reads_problem("power")
def train(
    file: Annotated[Path, Argument(help="Problems to learn from. A data set's labels are used.")],
    output: Annotated[Path, Option("--output", "-o", help="The policy file to write: .npz.")],
    method: Annotated[
        str, Option("--method", "--policy", "-m", help="qnn, ann, qnn-direct or ann-direct.")
    ] = "ann-direct",
    epochs: Annotated[int | None, Option(help="Passes over the training samples.")] = None,
    widths: Annotated[
        str | None,
        Option(help="Hidden layers, like 32,16,8,4; or each layer's qubits, like 5,4,3,2."),
    ] = None,
    option: Settings = None,
    plot: Annotated[Path | None, Option(help="Draw the histories: .png, .pdf or .svg.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
    **fields: Any,
) -> None:
    """Train a policy. Ctrl-C ends early and saves the best so far."""
    from bitjoule import power
    from bitjoule.power.loading import load_labels

    check_outputs(output, (".npz",), [plot], file, *other_inputs(file, fields))
    chosen = options.settings(
        [*(option or ()), *([f"widths=[{widths.strip('[]')}]"] if widths else ())]
    ) | options.given({"epochs": epochs})
    problem = power.load(file, **options.problem_keywords(fields))
    # Labels belong to the problem as it was stored, so they are of no use once it is changed.
    labels = None if options.given(fields).keys() - {"sample_axis"} else load_labels(file, problem)
    with progress_bar("Training") as progress:
        policy = power.train(
            method.lower(), problem, labels=labels, seed=seed, progress=progress, **chosen
        )
    policy.save(output)
    report: Any = policy.report
    if plot:
        report.plot(plot)
    record = {name: each for name, each in vars(report).items() if name != "history"} | {
        "shares": report.shares
    }
    record["from_file"] = settings_from_file(problem)
    emit(as_json, record, f"{describe(problem)}\n{report}", output, plot)
    if report.interrupted:
        raise SystemExit(130)
