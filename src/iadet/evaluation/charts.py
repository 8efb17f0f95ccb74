"""A report's charts, as SVG text."""

import io
import math
import warnings
from collections.abc import Callable
from functools import wraps
from itertools import cycle, product
from typing import Any, Concatenate, ParamSpec

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from iadet.evaluation.robot import CAUSES
from iadet.evaluation.summary import Figures
from iadet.evaluation.tables import MODES

P = ParamSpec("P")

INK, GREY, FAINT = "#1d2530", "#6b7684", "#e6e9ee"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # told apart by the colour-blind too
DASHES = ("-", "--", ":", "-.")
WIDTH = 10
PANELS_ACROSS = 3
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "iadet",  # else ids are random, and one seed would not give one page
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9.5,
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
}


def _chart(draw: Callable[Concatenate[Figure, P], None]) -> Callable[P, str]:
    @wraps(draw)
    def as_svg(*args: P.args, **options: P.kwargs) -> str:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, with its own fonts
            figure, text = Figure((WIDTH, 3.6)), io.StringIO()
            draw(figure, *args, **options)
            figure.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        return text.getvalue()[text.getvalue().index("<svg") :]

    return as_svg


def _measured(report: Figures) -> list[Figures]:
    return [row for row in report["rows"] if not row["not_measured"]]


@_chart
def advantage(figure: Figure, report: Figures, *, mean: bool) -> None:
    """The paper's Figures 3 and 5."""
    axes, rows = figure.subplots(), _measured(report)
    mean = mean and len(rows) > 1
    lines = [
        axes.plot(*row["advantage"].values(), dash, color=colour, linewidth=1 if mean else 1.8)[0]
        for row, (dash, colour) in zip(rows, cycle(product(DASHES, COLOURS)), strict=False)
    ]
    names = [row["name"] for row in rows]
    if mean:
        lines += axes.plot(*report["advantage"].values(), color=INK, linewidth=2.8)
        names.append("mean, smoothed")
    lines.append(axes.axhline(1, color=GREY, linewidth=1, linestyle=(0, (4, 3))))
    axes.set(xlabel="Annotation time (s)", ylabel="k_A(t) / k_N(t)", xlim=(0, None))
    figure.legend(lines, [*names, "no assistance"], loc="outside right upper", ncols=math.ceil(len(lines) / 16))


@_chart
def precision_over_time(figure: Figure, report: Figures) -> None:
    """The paper's Figure 4: a panel for each row, and in it a line for each mode and seed."""
    rows = _measured(report)
    across, down = min(len(rows), PANELS_ACROSS), math.ceil(len(rows) / PANELS_ACROSS)
    figure.set_figheight(0.6 + 2.9 * down)
    legend = {}
    for number, row in enumerate(rows, 1):
        axes = figure.add_subplot(down, across, number)
        for run, (mode, colour, marker) in product(row["runs"], zip(MODES, COLOURS, "os^D", strict=False)):
            if scores := run["ap"].get(mode):
                points = [score["t"] for score in scores], [score["ap50"] for score in scores]
                (legend[f"{mode}: {MODES[mode]}"],) = axes.plot(*points, color=colour, marker=marker, markersize=3.5)
        axes.set(title=row["name"], xlabel="Time since annotation began (s)", ylabel="Test AP50")
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=len(legend))


@_chart
def time_spent(figure: Figure, report: Figures) -> None:
    """Each row's t_A as a share of t_N, split into the floor and the causes of lost clicks."""
    axes, rows = figure.subplots(), _measured(report)
    figure.set_figheight(1.2 + 0.32 * len(rows))
    lost = np.array([[row["lost_clicks"][cause] for cause in CAUSES] for row in rows])
    floors, ratios = np.array([[row["floor"], row["ratio"]] for row in rows]).T
    shares = lost / lost.sum(1, keepdims=True).clip(min=1e-9) * (ratios - floors)[:, None]
    places, left = np.arange(len(rows)), np.zeros(len(rows))
    parts = zip(["floor", *CAUSES.values()], [floors, *shares.T], ["#b9c1cc", *COLOURS], strict=True)
    for name, widths, colour in parts:
        bars = axes.barh(places, widths, 0.66, left, color=colour, label=name)
        left = left + widths
    axes.bar_label(bars, [f"{ratio:.3f}" for ratio in ratios], padding=5)
    axes.axvline(1, color=GREY, linewidth=1, linestyle=(0, (4, 3)))
    axes.set_yticks(places, [row["name"] for row in rows])
    axes.set(xlabel="Share of the unassisted time", xlim=(0, max(1, ratios.max()) * 1.07), ylim=(len(rows) - 0.4, -0.6))
    axes.grid(False, axis="y")
    figure.legend(loc="outside upper center", ncols=1 + len(CAUSES))
