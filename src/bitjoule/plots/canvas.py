"""Where a figure is drawn: on a new one in some style, or on the user's own axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bitjoule.errors import InputError, unknown
from bitjoule.fields import Array
from bitjoule.plots import style as styles
from bitjoule.plots.embedding import embed_truetype

Panels = Axes | Sequence[Axes] | Array | None


class Canvas:
    def __init__(
        self, count: int, style: str | None, ax: Panels, width: float = 4.2, height: float = 3.2
    ) -> None:
        self._style = styles.style_named(style)
        self._is_ours = ax is None
        if ax is None:
            self.figure, self.panels = styles.new_figure(count, width, height, self._style)
            return
        self.panels = np.ravel(np.array(ax, object)).tolist()
        if len(self.panels) != count or not all(isinstance(each, Axes) for each in self.panels):
            raise InputError(
                f"This figure has {count} panel(s), so give as many Matplotlib axes as ax. In a "
                "sweep, hue or a selection leaves fewer."
            )
        figure = self.panels[0].get_figure(root=True)
        assert figure is not None
        self.figure = figure
        if self._style != styles.DEFAULT:
            embed_truetype(figure)
            for axes in self.panels:
                styles.rule(axes)

    @property
    def is_stacked(self) -> bool:
        return self._style.columns == 1 or not self._is_ours

    def legend(
        self, lines: Sequence[Line2D], names: Sequence[str], where: str | None = None
    ) -> None:
        """By default below a figure of ours, and inside the user's axes."""
        where = where or ("below" if self._is_ours else "best")
        if where not in styles.LEGENDS:
            raise unknown("legend", where, styles.LEGENDS)
        if where == "below":
            styles.legend(self.figure, lines, names, self._style)
        elif where != "none":
            axes = self.panels[-1]
            handles, labels = axes.get_legend_handles_labels()
            earlier = {
                each: text for each, text in zip(handles, labels, strict=True) if each not in lines
            }
            options = styles.legend_options(self._style) | {"framealpha": 1, "edgecolor": "0.8"}
            box = axes.legend([*lines, *earlier], [*names, *earlier.values()], loc=where, **options)  # type: ignore[call-overload]
            box.get_frame().set_linewidth(0.5)
            styles.keep_as_text(box)

    def finish(self, path: styles.Destination) -> Figure:
        for axes in self.figure.axes if self._is_ours else self.panels:
            styles.set_type(axes, self._style)
        return styles.save(self.figure, path)
