"""solve, compare and evaluate, which are the same for both kinds of problem."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import bitjoule as bj
from bitjoule.cli import keywords
from bitjoule.cli.display import emit, progress_bar
from bitjoule.cli.jobs import library, loading
from bitjoule.cli.options import File, Json, Seed, Settings, Threads, Watts
from bitjoule.cli.summaries import describe, describe_result, describe_value, settings_from_file
from bitjoule.core.answers import variables_of
from bitjoule.core.comparison import TABLE_SUFFIXES
from bitjoule.core.family import Family, is_default
from bitjoule.core.method import Method
from bitjoule.core.problem import BaseProblem
from bitjoule.files.atomic import check_output
from bitjoule.files.write import FIGURE_SUFFIXES, RESULT_SUFFIXES, check_fits

METHOD = 'A name, "name(key=value)" or module:function'
BY_DEFAULT = "By default the best one for the problem."
Convergence = Annotated[
    Path | None, Option(help="Record the convergence history, and draw it in this file.")
]


def either(choices: Iterable[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def load_for(
    kind: str,
    file: Path,
    fields: Mapping[str, Any],
    outputs: Iterable[tuple[Path | None, tuple[str, ...]]],
    *named: str | Path | None,
) -> Any:
    """The problem. Outputs are checked before it is read, and then against the files that it read.

    Any of `named` that is a file, with or without options in parentheses, is protected too.
    """
    inputs = [
        Path(name).expanduser()
        for each in (file, *named)
        if each
        for name in {str(each), str(each).partition("(")[0]}
    ]
    wanted = [(path, suffixes) for path, suffixes in outputs if path]
    for path, suffixes in wanted:
        inputs.append(check_output(path, suffixes, *inputs))
    problem = library(kind).load(file, **keywords.problem_keywords(fields))
    for path, suffixes in wanted:
        check_output(path, suffixes, *problem.inputs)
    return problem


def method_for(
    family: Family, problem: BaseProblem, name: str | None, pairs: list[str] | None
) -> Method:
    if name is None or is_default(name):
        name = family.default(problem).name
    return family.method(name, keywords.settings(pairs))


def add_commands(app: Typer, kind: str) -> None:
    api = library(kind)
    policies = ", or a policy's file" if api.FAMILY.load_policy else ""
    methods = f"{METHOD}{policies}. The names: {', '.join(api.FAMILY.methods)}."
    figures = either(FIGURE_SUFFIXES)

    @app.command()
    @keywords.reads_problem(kind)
    def solve(
        file: File,
        output: Annotated[
            Path | None, Option("--output", "-o", help="Save the result: .mat, .npz, .h5 or .csv.")
        ] = None,
        method: Annotated[
            str | None, Option("--method", "-m", help=f"{methods} {BY_DEFAULT}")
        ] = None,
        option: Settings = None,
        start: Annotated[Path | None, Option(help="An earlier result to start from.")] = None,
        plot: Annotated[
            Path | None, Option(help=f"Draw the first sample's solution: {figures}.")
        ] = None,
        convergence: Convergence = None,
        seed: Seed = 0,
        threads: Threads = None,
        watts: Watts = None,
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Find the best answer for every sample in a file."""
        outputs = [
            (output, RESULT_SUFFIXES),
            (plot, FIGURE_SUFFIXES),
            (convergence, FIGURE_SUFFIXES),
        ]
        problem = load_for(kind, file, fields, outputs, method, start)
        chosen = method_for(api.FAMILY, problem, method, option)
        if output:
            check_fits(output, len(problem) * problem.answer_bytes)
        earlier = None
        if start:
            earlier = api.load_result(start)
            variables_of(earlier, problem.VARIABLES, start)
        with progress_bar("Solving") as progress:
            result = api.solve(
                problem,
                chosen,
                seed=seed,
                start=earlier,
                history=bool(convergence),
                threads=threads,
                meter=bj.Meter(watts),
                progress=progress,
            )
        if output:
            result.save(output)
        if plot:
            (bj.plots.surface if kind == "ris" else bj.plots.links)(problem, result, plot)
        if convergence:
            bj.plots.convergence(result, convergence)
        report(as_json, problem, *describe_result(problem, result), output, plot, convergence)

    @app.command()
    @keywords.reads_problem(kind)
    def compare(
        file: File,
        method: Annotated[
            list[str] | None,
            Option(
                "--method",
                "--methods",
                "-m",
                help=f"{methods} Repeat it, or use commas. By default the best one for the "
                "problem, which is also named default, and the usual baselines.",
            ),
        ] = None,
        reference: Annotated[
            str | None, Option(help="The method that differences are from; the first by default.")
        ] = None,
        output: Annotated[
            Path | None, Option("--output", "-o", help=f"Save the table: {either(TABLE_SUFFIXES)}.")
        ] = None,
        plot: Annotated[Path | None, Option(help=f"Draw the table: {figures}.")] = None,
        convergence: Convergence = None,
        seed: Seed = 0,
        threads: Threads = None,
        watts: Watts = None,
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Run several methods on the same samples."""
        names = [name.strip() for each in method or () for name in re.split(r",(?![^(]*\))", each)]
        outputs = [
            (output, TABLE_SUFFIXES),
            (plot, FIGURE_SUFFIXES),
            (convergence, FIGURE_SUFFIXES),
        ]
        problem = load_for(kind, file, fields, outputs)
        with progress_bar("Comparing") as progress:
            compared = api.compare(
                problem,
                names or None,
                reference=reference,
                seed=seed,
                history=bool(convergence),
                threads=threads,
                watts=watts,
                progress=progress,
            )
        if not compared.results:
            plot = convergence = None
        if output:
            compared.save(output)
        if plot:
            compared.plot(plot)
        if convergence:
            bj.plots.convergence(compared, convergence)
        record = {
            "unit": compared.unit,
            "less_is_better": compared.less_is_better,
            "reference": compared.reference,
            "rows": list(map(dataclasses.asdict, compared.rows)),
            "failures": compared.failures,
        }
        report(as_json, problem, record, ["", str(compared)], output, plot, convergence)
        if compared.failures:
            raise SystemExit(1)

    job = loading(kind)
    answers = keywords.array_entries(job.ANSWER_FIELDS, "Reading the answer", job.VOCABULARY)

    @app.command()
    @keywords.reads_problem(kind)
    @keywords.with_options(answers)
    def evaluate(
        file: File,
        answer: Annotated[Path, Argument(help="A saved result, or anyone's file with the answer.")],
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Score an answer, and name any constraint that it breaks."""
        described = keywords.given({name: fields.pop(name) for name in job.ANSWER_FIELDS})
        problem = load_for(kind, file, fields, [])
        problem, variables = job.load_answer(answer, problem, described, fields["sample_axis"])
        scored = api.evaluate(problem, **variables)
        record, lines = describe_value(problem, scored)
        verdict = "; ".join(scored.violations)
        lines.append(f"Feasible  no: {verdict}" if verdict else "Feasible  yes")
        record |= {"feasible": not verdict, "violations": scored.violations}
        report(as_json, problem, record, lines)


def report(
    as_json: bool,
    problem: BaseProblem,
    record: dict[str, Any],
    lines: list[str],
    *written: Path | None,
) -> None:
    """What a command made of a problem from a file."""
    about: dict[str, Any] = {
        "problem": problem.settings(),
        "from_file": settings_from_file(problem),
    }
    about |= {"read_as": problem.read_as, "set_aside": problem.set_aside}
    emit(as_json, record | about, "\n".join([*describe(problem), *lines]), *written)
