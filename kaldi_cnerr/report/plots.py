"""The page's plots, as SVG. No text of the user's goes into them."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.scoring.metrics import Tally

_POINTS = 300
_COLOURS = {"ink": "#000001", "rule": "#000002", "blue": "#000003", "orange": "#000004"}
"""Stand-ins for the style sheet's colours, which follow the system's theme."""
_LINES = (_COLOURS["blue"], "-", "o"), (_COLOURS["orange"], "--", "s")
_STYLE = {
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"),
        _COLOURS["ink"],
    ),
}
FRAME = 0.21, 0.15, 0.72, 0.81
"""The left, bottom, width and height of the axes, within which the page marks the threshold."""


def _reliability(tally: Tally) -> tuple[Floats, Floats]:
    words, confidence, right = tally.reliability()
    filled = words > 0
    return confidence[filled] / words[filled], right[filled] / words[filled]


def _precision_recall(tally: Tally) -> tuple[Floats, Floats]:
    precision, recall, _ = tally.curve()
    return recall, precision


def _misses(tally: Tally) -> tuple[Floats, Floats]:
    _, recall, false_alarms = tally.curve()
    return np.r_[0, false_alarms], np.r_[1, 1 - recall]


def _review(tally: Tally) -> tuple[Floats, Floats]:
    reviewed = (tally.right + tally.wrong).cumsum() / tally.words
    return np.r_[0, reviewed], np.r_[0, tally.curve()[1]]


@dataclass(frozen=True)
class Plot:
    name: str
    """As script/threshold.js knows it."""
    title: str
    x_label: str
    y_label: str
    points: Callable[[Tally], tuple[Floats, Floats]]
    diagonal: str = ""
    """What the diagonal stands for, if it is drawn."""

    def svg(self, tallies: dict[str, Tally]) -> str:
        # A fixed salt and no date make the same bytes each time.
        with style.context(["default", _STYLE | {"svg.hashsalt": self.title}]):
            figure = Figure(figsize=(3.4, 3.1))
            axes = figure.add_axes(FRAME)
            for (name, tally), (colour, dash, mark) in zip(tallies.items(), _LINES, strict=False):
                x, y = _thinned(*self.points(tally))
                marker = mark if len(x) <= 12 else ""
                axes.plot(x, y, c=colour, ls=dash, marker=marker, ms=4, label=name, clip_on=False)
            if self.diagonal:
                axes.plot([0, 1], [0, 1], ":", color="grey", label=self.diagonal, zorder=1)
            axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=self.x_label, ylabel=self.y_label)
            for axis in axes.xaxis, axes.yaxis:
                axis.set_major_formatter(PercentFormatter(1))
            axes.grid(color=_COLOURS["rule"])
            axes.legend(frameon=False, fontsize=9)
            text, metadata = io.StringIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
            figure.savefig(text, format="svg", metadata=metadata, transparent=True)
        svg = "<svg" + text.getvalue().partition("<svg")[2]
        for name, stand_in in _COLOURS.items():
            svg = svg.replace(stand_in, f"var(--{name})")
        return svg


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Points at even distances along the curve."""
    if len(x) <= _POINTS:
        return x, y
    along = np.r_[0, np.nan_to_num(np.hypot(np.diff(x), np.diff(y))).cumsum()]
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _POINTS)))
    return x[kept], y[kept]


PLOTS = (
    Plot(
        "reliability",
        "Reliability",
        "Confidence",
        "Words that are right",
        _reliability,
        "Calibrated",
    ),
    Plot(
        "precision", "Precision and recall", "Recall of wrong words", "Precision", _precision_recall
    ),
    Plot("misses", "Misses and false alarms", "Right words flagged", "Wrong words missed", _misses),
    Plot("review", "Return on review", "Words reviewed", "Wrong words found", _review, "At random"),
)
