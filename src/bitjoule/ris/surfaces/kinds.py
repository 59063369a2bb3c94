"""The keyword `surface`, and which other keywords go with each of its kinds."""

from collections.abc import Mapping
from typing import Any

from bitjoule.core.keywords import Choice, Keywords, keyword
from bitjoule.errors import InputError, unknown
from bitjoule.fields import Field
from bitjoule.ris.surfaces import SURFACES
from bitjoule.ris.surfaces.surface import Surface

KINDS = {surface.kind: surface for surface in SURFACES}
_OWNERS = {name: surface.kind for surface in SURFACES for name in surface.keywords.FIELDS}
_OWNERS["csi_error"] = Surface.kind


class KindKeywords(Keywords):
    surface: Choice = keyword(
        Field("", "text", per_sample=False, default=Surface.kind, help=f"{', '.join(KINDS)}.")
    )


def foreign_keywords(keywords: Mapping[str, Any]) -> list[str]:
    """Those that belong to another kind of surface than the one that is chosen."""
    kind = keywords.get("surface") or Surface.kind
    return [
        name for name, owner in _OWNERS.items() if owner != kind and keywords.get(name) is not None
    ]


def check_kind(problem: Any) -> None:
    kind = Surface.kind if problem.surface is None else problem.surface
    if not isinstance(kind, str) or kind not in KINDS:
        raise unknown("surface", kind, KINDS)
    for name in foreign_keywords(vars(problem)):
        raise InputError(
            f"{name} belongs to the surface {_OWNERS[name]!r}, but this one is {kind!r}. "
            f"Leave {name} out, or give surface={_OWNERS[name]!r}."
        )
    if problem.cascade is not None and not KINDS[kind].takes_cascade:
        raise InputError(
            f"A cascade does not say what the surface {kind!r} receives. Give bs_ris and ris_user."
        )
