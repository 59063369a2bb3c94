"""Which code a sweep's values come from."""

import functools
import hashlib
import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_NOT_COMPUTING = ("cli", "plots", "papers")

# Every worker makes the digest, and a parser would take ten times as long as this pattern.
_PROSE_OR_STRING = re.compile(
    r"""
    \#.*                                                           # a comment
    | \n[ ]*r?"{3} (?:[^"\\]+|\\[\s\S]|"(?!""))*+ "{3} (?=[ ]*[\n#])  # a docstring
    | (?P<string>
        (?:[(\[,] \s* r?)?                                         # an argument is no docstring
        "{3} (?:\\[\s\S]|[^\\])*? "{3} | '{3} (?:\\[\s\S]|[^\\])*? '{3}
        | " (?:[^"\\]+|\\[\s\S])*+ "   | ' (?:[^'\\]+|\\[\s\S])*+ '
    )
    """,
    re.VERBOSE,
)


def bare_code(source: str) -> str:
    """Without comments, docstrings and blank lines."""
    code = _PROSE_OR_STRING.sub(lambda found: found["string"] or "", f"\n{source}\n")
    return "\n".join(filter(None, map(str.rstrip, code.split("\n"))))


@functools.cache
def source_digest(package: Path = PACKAGE) -> str:
    """The same on every platform, and changed by any edit that could change a value."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*.py")):
        if name.partition("/")[0] not in _NOT_COMPUTING:
            code = bare_code((package / name).read_text(encoding="utf-8"))
            digest.update(f"{name}\0{code}\0".encode())
    return digest.hexdigest()
