"""solve, compare and evaluate, which are the same for both kinds of problem."""

import dataclasses
import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from bitjoule.cli import options
from bitjoule.cli.display import (
    describe,
    describe_result,
    describe_value,
    emit,
    progress_bar,
    settings_from_file,
)
from bitjoule.cli.options import File, Json, Seed, Settings, Threads, Watts

KINDS = ("ris", "power")

_METHOD = 'A name, "name(key=value)", module:function, or for power a policy file.'
Convergence = Annotated[
    Path | None, Option(help="Record the convergence history, and draw it in this file.")
]


def library(kind: str) -> Any:
    return importlib.import_module(f"bitjoule.{kind}.api")


def loading(kind: str) -> Any:
    return importlib.import_module(f"bitjoule.{kind}.loading")


def other_inputs(file: Path, fields: Mapping[str, Any]) -> list[str | Path]:
    """The files that options name: a table of states, and those in descriptions."""
    from bitjoule.files.description import other_files
    from bitjoule.files.finding import beside

    texts = [value for value in fields.values() if isinstance(value, str)]
    described = [beside(file.expanduser(), name) for text in texts for name in other_files(text)]
    return [fields.get("states") or "", *described]


def check_outputs(
    output: Path | None, suffixes: tuple[str, ...], figures: list[Path | None], *inputs: Any
) -> None:
    """Before the work. Any of `inputs` that names a file is protected."""
    from bitjoule.files.atomic import check_output
    from bitjoule.files.write import FIGURE_SUFFIXES

    files = [
        Path(name).expanduser()
        for each in inputs
        if each
        for name in {str(each), str(each).partition("(")[0]}
    ]
    for path, allowed in [(output, suffixes), *((figure, FIGURE_SUFFIXES) for figure in figures)]:
        if path:
            files.append(check_output(path, allowed, *files))


def add_commands(app: Typer, kind: str, default: str) -> None:
    @app.command()
    @options.reads_problem(kind)
    def solve(
        file: File,
        output: Annotated[
            Path | None, Option("--output", "-o", help="Save the result: .mat, .npz, .h5 or .csv.")
        ] = None,
        method: Annotated[str, Option("--method", "-m", help=_METHOD)] = default,
        option: Settings = None,
        start: Annotated[Path | None, Option(help="An earlier result to start from.")] = None,
        plot: Annotated[
            Path | None, Option(help="Draw the first sample's solution: .png, .pdf or .svg.")
        ] = None,
        convergence: Convergence = None,
        seed: Seed = 0,
        threads: Threads = None,
        watts: Watts = None,
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Find the best answer for every sample in a file."""
        import bitjoule as bj
        from bitjoule.files.write import RESULT_SUFFIXES, check_fits

        api = library(kind)
        check_outputs(
            output,
            RESULT_SUFFIXES,
            [plot, convergence],
            file,
            method,
            start,
            *other_inputs(file, fields),
        )
        chosen = api.FAMILY.method(method, options.settings(option))
        problem = api.load(file, **options.problem_keywords(fields))
        if output:
            check_fits(output, len(problem) * problem.answer_bytes)
        with progress_bar("Solving") as progress:
            result = api.solve(
                problem,
                chosen,
                seed=seed,
                start=start and api.load_result(start),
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
        record, text = describe_result(result)
        record["from_file"] = settings_from_file(problem)
        emit(as_json, record, f"{describe(problem)}\n{text}", output, plot, convergence)

    @app.command()
    @options.reads_problem(kind)
    def compare(
        file: File,
        method: Annotated[
            list[str] | None,
            Option(
                "--method",
                "--methods",
                "-m",
                help=f"{_METHOD} Repeat it, or use commas. By default the usual baselines.",
            ),
        ] = None,
        output: Annotated[
            Path | None, Option("--output", "-o", help="Save the table as .csv.")
        ] = None,
        plot: Annotated[Path | None, Option(help="Draw the table: .png, .pdf or .svg.")] = None,
        convergence: Convergence = None,
        seed: Seed = 0,
        threads: Threads = None,
        watts: Watts = None,
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Run several methods on the same samples."""
        import re

        import bitjoule as bj

        api = library(kind)
        names = [name.strip() for each in method or () for name in re.split(r",(?![^(]*\))", each)]
        check_outputs(output, (".csv",), [plot, convergence], file, *other_inputs(file, fields))
        problem = api.load(file, **options.problem_keywords(fields))
        with progress_bar("Comparing") as progress:
            compared = api.compare(
                problem,
                names or None,
                seed=seed,
                history=bool(convergence),
                threads=threads,
                watts=watts,
                progress=progress,
            )
        if output:
            compared.save(output)
        if plot and compared.results:
            compared.plot(plot)
        if convergence and compared.results:
            bj.plots.convergence(compared, convergence)
        record = {
            "unit": compared.unit,
            "rows": list(map(dataclasses.asdict, compared.rows)),
            "failures": compared.failures,
            "from_file": settings_from_file(problem),
        }
        emit(
            as_json,
            record,
            f"{describe(problem)}\n\n{compared}",
            output,
            *([plot, convergence] if compared.results else []),
        )
        if compared.failures:
            raise SystemExit(1)

    @app.command()
    @options.with_options("Reading the answer", options.VARIABLES[kind])
    @options.reads_problem(kind)
    def evaluate(
        file: File,
        answer: Annotated[Path, Argument(help="A saved result, or anyone's file with the answer.")],
        as_json: Json = False,
        **fields: Any,
    ) -> None:
        """Score an answer, and name any constraint that it breaks."""
        api = library(kind)
        described = {name: fields.pop(name) for name in options.VARIABLES[kind]}
        problem = api.load(file, **options.problem_keywords(fields))
        problem, variables = loading(kind).load_answer(
            answer, problem, options.given(described), fields["sample_axis"]
        )
        scored = api.evaluate(problem, **variables)
        record, text = describe_value(scored)
        record["from_file"] = settings_from_file(problem)
        verdict = "; ".join(scored.violations)
        text += f"\nFeasible  no: {verdict}" if verdict else "\nFeasible  yes"
        emit(
            as_json,
            record | {"feasible": not verdict, "violations": scored.violations},
            f"{describe(problem)}\n{text}",
        )
