"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
