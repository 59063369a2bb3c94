"""Saving with the fonts that publishers take, also through a figure's own `savefig`."""

import contextlib
import functools
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.collections import FillBetweenPolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure


def embed_truetype(figure: Figure) -> None:
    """Matplotlib's default is Type 3, and it reads the choice from a global setting as it saves."""
    vars(figure)["savefig"] = functools.partial(savefig, figure)


def savefig(figure: Figure, fname: Any, **options: Any) -> None:
    named = Path(fname).suffix[1:] if isinstance(fname, str | Path) else ""
    with contextlib.ExitStack() as stack:
        # PdfPages embeds its fonts as it closes, and must find the setting as it was for each page.
        if not hasattr(fname, "get_pagecount"):
            stack.enter_context(matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}))
        if str(options.get("format") or named).lower() in ("eps", "ps"):
            _make_opaque(figure, stack)
        type(figure).savefig(figure, fname, **options)


def _make_opaque(figure: Figure, stack: contextlib.ExitStack) -> None:
    """PostScript has no transparency, and would fill each band in its line's full colour."""
    for band in figure.findobj(FillBetweenPolyCollection):
        alpha = band.get_alpha()
        if alpha is not None and len(colours := band.get_facecolor()):
            colour = to_rgb(colours[0])  # type: ignore[arg-type]
            stack.callback(band.set, alpha=alpha, color=colour)
            band.set(alpha=None, color=[1 - alpha * (1 - part) for part in colour])
