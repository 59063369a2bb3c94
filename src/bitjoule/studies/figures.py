"""The figures that a study asks for, or gets by default, each with its numbers as CSV."""

import contextlib
import dataclasses
import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bitjoule.errors import InputError, unknown
from bitjoule.files.atomic import replacing
from bitjoule.files.write import FIGURE_SUFFIXES
from bitjoule.studies.parameters import plain, written

if TYPE_CHECKING:
    import xarray

_SHARED = {"of": str, "hue": str, "reference": str, "style": str, "legend": str}
_SHARED |= {"xlabel": str, "ylabel": str}
_OPTIONS: dict[str, dict[str, type]] = {
    "sweep": _SHARED | {"x": str, "bands": bool, "notes": bool},
    "cdf": _SHARED | {"notes": bool},
}
_SUFFIXES = (*FIGURE_SUFFIXES, ".csv", ".tex")
_USUAL_SUFFIXES = (".png", ".pdf", ".csv")
_DEFAULT_NAME = re.compile(r"(value|feasible)(-vs-\w+(-\d+)?)?\.(pdf|png|csv)")
_RECORD = ".figures.json"  # the files that the last run wrote for its figures
_MOST_PAGES = 32


@dataclass(frozen=True)
class Wanted:
    """One figure."""

    stem: str
    options: dict[str, Any]
    plot: str = "sweep"
    suffixes: tuple[str, ...] = _USUAL_SUFFIXES
    select: dict[str, list[int]] = dataclasses.field(default_factory=dict)  # places along axes


def read_figures(
    given: Any, style: Any, axes: Mapping[str, list[Any]], metrics: Collection[str]
) -> list[Wanted]:
    """`axes` includes `algorithm`."""
    if style is None and not given:
        return []
    from bitjoule.plots.style import style_named

    style_named(style)
    entries = given if isinstance(given, list | tuple) else [given]
    figures = [_read(entry, axes, metrics) for entry in entries]
    names = [each.stem.lower() for each in figures]
    for name in names:
        if names.count(name) > 1 or name in ("results", "means"):
            raise InputError(f"The figure's name {name!r} is taken. Give it another file.")
    return figures


def _read(entry: Any, axes: Mapping[str, list[Any]], metrics: Collection[str]) -> Wanted:
    from bitjoule.plots.quantities import QUANTITIES
    from bitjoule.plots.style import LEGENDS, STYLES

    if not isinstance(entry, Mapping):
        raise InputError('figures should be tables: [[figures]], then keys such as x = "power".')
    options = {str(key).lower(): value for key, value in entry.items()}
    plot, file = options.pop("plot", "sweep"), options.pop("file", None)
    select = _selection(options.pop("select", {}), axes)
    if str(plot) not in _OPTIONS:
        raise unknown("plot", plot, _OPTIONS)
    varying = [name for name in axes if name != "algorithm"]
    choices: dict[str, Collection[str]] = {
        "x": varying,
        "hue": varying,
        "of": [*QUANTITIES, *metrics],
        "reference": axes["algorithm"],
        "style": STYLES,
        "legend": LEGENDS,
    }
    for key, value in options.items():
        if key not in _OPTIONS[plot]:
            raise unknown(
                f"key of a {plot} figure", key, ["plot", "file", "select", *_OPTIONS[plot]]
            )
        if not isinstance(value, _OPTIONS[plot][key]):
            wanted = "true or false" if _OPTIONS[plot][key] is bool else "text"
            raise InputError(f"A figure's {key} is {value!r}. Give {wanted}.")
        if value not in choices.get(key, [value]):
            raise unknown(f"figure's {key}", value, choices[key])
    if "x" in options and options["x"] == options.get("hue"):
        raise InputError(f"A figure has {options['x']} as both x and hue. Give two axes.")
    stem, suffixes = _files(_usual_name(plot, options) if file is None else str(file))
    return Wanted(stem, options, plot, suffixes, select)


def _usual_name(plot: str, options: Mapping[str, Any]) -> str:
    if plot == "cdf":
        return f"cdf-of-{options.get('of', 'rates')}"
    return "-vs-".join(filter(None, [options.get("of", "value"), options.get("x")]))


def _files(name: str) -> tuple[str, tuple[str, ...]]:
    path = Path(name)
    if not re.fullmatch(r"\w[\w .+-]{0,99}", name) or path.suffix.lower() not in ("", *_SUFFIXES):
        raise InputError(
            f"A figure's file is {name!r}. Give a plain name within the output folder, with no "
            f"ending or one of {', '.join(_SUFFIXES)}."
        )
    if not path.suffix:
        return name, _USUAL_SUFFIXES
    return path.stem, tuple(dict.fromkeys([path.suffix.lower(), ".csv"]))


def _selection(given: Any, axes: Mapping[str, list[Any]]) -> dict[str, list[int]]:
    if not isinstance(given, Mapping):
        raise InputError("A figure's select should be a table, like { elements = [16, 64] }.")
    places = {}
    for name, chosen in given.items():
        if name not in axes:
            raise unknown("axis to select on", name, axes)
        chosen = written(plain(chosen))
        values = chosen if isinstance(chosen, list) and chosen not in axes[name] else [chosen]
        for value in values or [chosen]:
            if value not in axes[name]:
                raise unknown(f"value of {name}", value, map(str, axes[name]))
        places[name] = [axes[name].index(value) for value in values]
    return places


def _usual(results: "xarray.Dataset") -> Iterator[Wanted]:
    """The value against each axis that varies, and the feasible share if any sample was not."""
    from bitjoule.plots import panels, quantities

    shown = ["value", "feasible"] if (results["feasible_share"] < 1).any() else ["value"]
    for of in shown:
        axes = sorted(panels.possible_x(quantities.read(results, of)), key=lambda each: len(each))
        varying = [axis.name for axis in axes if len(axis) > 1]
        points = math.prod(results["mean"].shape[:-1])
        if not varying and points <= panels.MOST_PANELS:
            yield Wanted(of, {"of": of})
        for x in varying:
            count, options = points // results.sizes[x], {"of": of, "x": x}
            if count <= panels.MOST_PANELS:
                yield Wanted(f"{of}-vs-{x}", options)
            elif x == varying[-1] and len(varying) > 1:
                paged = varying[-2]
                if count // results.sizes[paged] <= panels.MOST_PANELS:
                    for page in range(min(results.sizes[paged], _MOST_PAGES)):
                        yield Wanted(f"{of}-vs-{x}-{page + 1}", options, select={paged: [page]})


def write(
    results: "xarray.Dataset", folder: Path, wanted: list[Wanted], style: str | None, draw: bool
) -> None:
    """Without `draw`, only the figures' numbers are written."""
    earlier: list[str] = []
    with contextlib.suppress(OSError, ValueError, TypeError):
        earlier = list(json.loads((folder / _RECORD).read_bytes()))
    figures = wanted or list(_usual(results))
    paths = [
        [
            folder / f"{each.stem}{end}"
            for end in each.suffixes
            if draw or end not in FIGURE_SUFFIXES
        ]
        for each in figures
    ]
    names = [path.name for each in paths for path in each]
    for path in folder.iterdir():  # figures of an earlier study would now mislead
        if (path.name in earlier or _DEFAULT_NAME.fullmatch(path.name)) and path.name not in names:
            path.unlink()
    with replacing(folder / _RECORD) as temporary:
        temporary.write_text(json.dumps(names))
    for figure, files in zip(figures, paths, strict=True):
        _write_one(results.isel(figure.select), figure, files, style)


def _write_one(
    results: "xarray.Dataset", wanted: Wanted, paths: list[Path], style: str | None
) -> None:
    from bitjoule import plots
    from bitjoule.plots.style import save_each

    if pictures := [path for path in paths if path.suffix in FIGURE_SUFFIXES]:
        options = {"style": style} | wanted.options
        save_each(getattr(plots, wanted.plot)(results, **options), pictures)
    content = {key: wanted.options[key] for key in wanted.options.keys() & {"x", "of", "reference"}}
    if "x" not in content and wanted.plot == "sweep":
        content["hue"] = wanted.options.get("hue")
    for path in paths:
        if path not in pictures:
            plots.table(results, path, plot=wanted.plot, **content)
