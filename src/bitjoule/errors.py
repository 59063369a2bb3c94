"""The one exception for refused input, and wording that its messages share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Input that bitjoule refuses. The message names the cause and the remedy."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    choices = list(known)
    if not choices:
        return InputError(f"Unknown {kind} {name!r}: there are none. Leave it out.")
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")
