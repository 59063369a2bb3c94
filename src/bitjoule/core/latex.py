"""Tables for LaTeX. They need no package, and users' text in them stays text."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from bitjoule.core.scales import Interval
from bitjoule.files.atomic import replacing

_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "&%$#_{}"}
    | {each: f"{{{each}}}" for each in "[]*"}  # a row's closing \\ would take these as options
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MOST_DIGITS = 6


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def interval(estimate: Interval, signed: bool = False) -> str:
    """Rounded to the second digit of its interval, or else to four digits."""
    value = float(estimate.centre)
    if math.isnan(value):
        return "--"
    width = float(estimate.half_width) if estimate.half_width > 0 else 0
    size = math.floor(math.log10(max(abs(value), width) or 1))
    last = max(math.floor(math.log10(width)) - 1, size + 1 - _MOST_DIGITS) if width else size - 3
    exponent = 0 if -4 <= size < _MOST_DIGITS else size
    decimals = max(0, exponent - last)
    text = f"{value / 10.0**exponent:{'+' if signed else ''}z.{decimals}f}"
    if width:
        text += rf" \pm {width / 10.0**exponent:.{decimals}f}"
    if exponent:
        text = rf"({text}) \cdot 10^{{{exponent}}}" if width else rf"{text} \cdot 10^{{{exponent}}}"
    return f"${text}$"


def write_tabular(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[str]], notes: Sequence[str] = ()
) -> None:
    """The header and the notes, which become comments, are plain text. The rows are LaTeX."""
    lines = [
        *(f"% {escape(note)}" for note in notes),
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\hline",
        " & ".join(map(escape, header)) + r" \\",
        r"\hline",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\hline",
        r"\end{tabular}",
    ]
    with replacing(path) as temporary:
        temporary.write_text("\n".join(lines) + "\n", encoding="utf-8")
