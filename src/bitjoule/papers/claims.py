"""A paper's claims beside what was measured."""

from pathlib import Path
from typing import Any, NamedTuple

from bitjoule.files.atomic import replacing
from bitjoule.files.table import write_rows


class Claim(NamedTuple):
    figure: int
    claim: str
    claimed: str
    measured: str
    holds: bool
    test: str  # what it takes to hold


def write_claims(claims: list[Claim], folder: Path) -> str:
    """Write claims.csv and claims.md. Returns the latter's table."""
    rows = [[*claim[:4], "yes" if claim.holds else "no", claim.test] for claim in claims]
    write_rows(folder / "claims.csv", Claim._fields, rows)
    lines: list[list[Any]] = [
        ["Figure", "Claim", "Claimed", "Measured", "Holds", "Test"],
        ["---"] * 6,
        *rows,
    ]
    table = "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
    with replacing(folder / "claims.md") as temporary:
        temporary.write_text(table, encoding="utf-8")
    return table
