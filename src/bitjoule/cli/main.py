"""The command tree, and how it ends."""

import gc
import logging
import os
import re
import sys
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup
from typer.main import get_group

from bitjoule._version import __version__
from bitjoule.cli import inspecting, studies
from bitjoule.cli.jobs import JOBS
from bitjoule.errors import InputError

_INTERRUPTED = 130

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Job(TyperGroup):
    """Builds its commands only once it is invoked, since their options need the job's parts."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from bitjoule.cli import datasets, problems

        job = Typer(add_completion=False)
        problems.add_commands(job, str(self.name))
        datasets.add_commands(job, str(self.name))
        self.commands = get_group(job).commands
        return super().parse_args(ctx, args)


for _name, _help in JOBS.items():
    app.add_typer(Typer(cls=_Job, no_args_is_help=True, help=_help), name=_name)
app.command()(inspecting.inspect)
app.command()(studies.sweep)
app.command()(studies.reproduce)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bitjoule {__version__}")
        raise Exit


@app.callback()
def _root(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Channels in, the best way to spend transmit power out."""


def _without_single_quotes(words: list[str]) -> list[str]:
    """cmd.exe passes single quotes on, and splits what they enclose at its spaces."""
    arguments = []
    start = 0
    while start < len(words):
        end = start
        option, quote, _ = words[start].partition("'")
        if quote and re.fullmatch(r"(--[\w-]+=)?", option):
            closing = (place for place in range(start, len(words)) if words[place].endswith("'"))
            end = next(closing, start)
        argument = " ".join(words[start : end + 1])
        arguments.append(re.sub(r"^(--[\w-]+=)?'(.*)'$", r"\1\2", argument))
        start = end + 1
    return arguments


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are shared out by sample
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    said: set[object] = set()
    logger = logging.getLogger("bitjoule")
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.addFilter(lambda record: record.msg not in said and not said.add(record.msg))  # type: ignore[func-returns-value]
    logger.setLevel(logging.INFO)
    try:
        app(_without_single_quotes(sys.argv[1:]), prog_name="bitjoule")
    except InputError as error:
        _fail(str(error), 2)
    except MemoryError:
        _fail("This does not fit in memory. Use fewer samples at a time.", 1)
    except Exception as error:
        if os.environ.get("BITJOULE_TRACEBACK"):
            raise
        _fail(f"{type(error).__name__}: {error} (set BITJOULE_TRACEBACK=1 to see where).", 1)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:  # without waiting for a thread that is deep in a compiler
            print("Interrupted.", file=sys.stderr, flush=True)
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
    finally:
        gc.freeze()  # spares the interpreter a slow last collection of Numba's objects


def _fail(message: str, code: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(code)
