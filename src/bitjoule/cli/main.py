"""The command tree, and how it ends."""

import gc
import logging
import os
import re
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from bitjoule._version import __version__
from bitjoule.cli import datasets, inspecting, problems, studies
from bitjoule.errors import InputError

_INTERRUPTED = 130

app = Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_ris = Typer(
    no_args_is_help=True, help="Precoder and phases for a reconfigurable intelligent surface."
)
_power = Typer(
    no_args_is_help=True, help="Energy-efficient power control in interference networks."
)
problems.add_commands(_ris, "ris", "dual")
problems.add_commands(_power, "power", "global")
_ris.command("generate")(datasets.generate_ris)
_power.command("generate")(datasets.generate_power)
_power.command()(datasets.train)
app.add_typer(_ris, name="ris")
app.add_typer(_power, name="power")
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
