"""Options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

Command = TypeVar("Command", bound=Callable[..., None])

File = Annotated[Path, Argument(help="The problem: .mat, .npz, .npy, .h5, .csv or .xlsx.")]
Seed = Annotated[int, Option(help="The same seed gives the same answer.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of the summary.")]
Threads = Annotated[int | None, Option(help="Every core by default.")]
Watts = Annotated[
    str | None, Option(help="Power per busy core, to estimate energy where it cannot be measured.")
]
Settings = Annotated[
    list[str] | None, Option("--option", help="An option, as key=value. Repeat it for more.")
]
Folder = Annotated[Path, Option("--output", "-o", help="A new folder, or that of an earlier run.")]

_ARRAY = "The variable and its axes, like "
_SAMPLE_AXIS = {"sample_axis": "first or last, where the shapes fit both."}
ARRAYS = {
    "ris": {
        "bs_ris": _ARRAY + '"G[n,m]"; add s for samples.',
        "ris_user": _ARRAY + '"conj(h_rk)[n,k]".',
        "direct": _ARRAY + '"conj(h_dk)[m,k]".',
        "cascade": _ARRAY + '"A[n,m,k]", in place of the two links.',
    }
    | _SAMPLE_AXIS,
    "power": {"gains": _ARRAY + '"H[r,t]" for receiver and transmitter; add s for samples.'}
    | _SAMPLE_AXIS,
}
FLAGS = {
    "ris": {},
    "power": {
        "db": "The gains are in dB.",
        "amplitudes": "The gains are amplitudes.",
        "losses": "The file holds path losses, not gains.",
    },
}
FIELDS = {
    "ris": {
        "power": "The transmit budget, like 30dBm or 1W.",
        "noise": "Like -90dBm; or one for each user, between commas.",
        "weights": "One for each user, like 1,2,1.",
        "phase_bits": "Allow only 2^bits phases.",
        "states": "A CSV or .xlsx table of an element's measured states.",
        "min_amplitude": "Below 1, amplitude depends on phase.",
        "steepness": "Of that dependence; 1.6 by default.",
        "phase_offset": "Of that dependence; 77.4deg by default.",
        "csi_error": "The channels are estimates, with this relative error variance.",
        "objective": "sum-rate or energy-efficiency.",
        "constraints": "Your own, as module:function, between commas.",
        "mu": "Watts drawn per watt sent.",
        "p_circuit": "Fixed power drawn.",
        "p_element": "Power drawn by each element.",
    },
    "power": {
        "p_max": "The limit, like 20dBm; or one for each link, between commas. 1W by default.",
        "mu": "Watts drawn per watt sent; 4 by default.",
        "p_circuit": "Fixed power drawn by each link; 1W by default.",
        "weights": "One for each link, like 1,2,1.",
        "noise": "Like -110dBm. 1 by default, for gains already divided by it.",
        "bandwidth": "Like 180kHz. Without it, results are per hertz.",
        "objective": "wsee (the default), gee, wmee or sum-rate.",
        "constraints": "Your own, as module:function, between commas.",
    },
}
VARIABLES = {
    "ris": {"precoder": _ARRAY + '"W[m,k]".', "phases": _ARRAY + '"theta[n]", in radians.'},
    "power": {"power": _ARRAY + '"p[t]", in watts.'},
}
SCENARIO = {
    "ris": {
        "antennas": "M.",
        "elements": "N.",
        "users": "K.",
        "snr_db": "Power over noise, in dB.",
        "frequency": "The carrier of geometric, like 28GHz.",
    },
    "power": {
        "users": "Links.",
        "stations": "Base stations.",
        "antennas": "At each station.",
        "drops": "uniform or balanced.",
    },
}


def with_options(
    panel: str, helps: Mapping[str, str], flags: bool = False
) -> Callable[[Command], Command]:
    """Give a command that takes `**keywords` an option for each entry."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        kept = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        for name, text in helps.items():
            option = Option(
                f"--{name.replace('_', '-')}", help=text.replace("[", r"\["), rich_help_panel=panel
            )
            annotation: Any = Annotated[bool, option] if flags else Annotated[str | None, option]
            kept.append(
                inspect.Parameter(
                    name,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=False if flags else None,
                    annotation=annotation,
                )
            )
        command.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in kept}
        return command

    return decorate


def reads_problem(kind: str) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        command = with_options("Reading the file", ARRAYS[kind])(command)
        command = with_options("Reading the file", FLAGS[kind], flags=True)(command)
        return with_options("The problem (these override the file)", FIELDS[kind])(command)

    return decorate


def given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in keywords.items() if value is not None and value is not False
    }


def problem_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with the user's own functions imported."""
    from bitjoule.core.user_code import import_function

    chosen = given(keywords)
    if ":" in chosen.get("objective", ""):
        chosen["objective"] = import_function(chosen["objective"], Path.cwd())
    if "constraints" in chosen:
        names = chosen["constraints"].split(",")
        chosen["constraints"] = [import_function(name.strip(), Path.cwd()) for name in names]
    return chosen


def settings(pairs: list[str] | None) -> dict[str, Any]:
    from bitjoule.core.family import parse_options

    return {key: value for pair in pairs or () for key, value in parse_options(pair).items()}
