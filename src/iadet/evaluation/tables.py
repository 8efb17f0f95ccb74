"""A report's figures as tables of text, which the terminal, Markdown and the page all show."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from iadet.evaluation.paper import Precisions, Times
from iadet.evaluation.robot import CAUSES
from iadet.evaluation.summary import Figures

NOTHING = "\N{EN DASH}"
MODES = {
    "A": "during annotation",
    "N": "after unassisted annotation",
    "M": "after assisted annotation",
    "B": "after assisted annotation, from A",
}

Columns = dict[str, Callable[[Figures], str]]


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, *([[escape_markdown(cell) for cell in row] for row in self.rows])]
        lines.insert(1, ["---", *["--:"] * (len(self.header) - 1)])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]&])", r"\\\1", text)


def figure(*path: str, style: str = ".3f", absent: str = NOTHING) -> Callable[[Figures], str]:
    """A column of the figure at `path`, with its standard deviation if the seeds differ in it."""

    def cell(figures: Figures) -> str:
        value, spread = (_at(part, path) for part in (figures, figures["spread"]))
        if value is None:
            return absent
        return f"{value:{style}} ± {spread:{style}}" if spread else f"{value:{style}}"

    return cell


TIMES: Columns = {
    "Images": figure("images", style=".0f"),
    "t_A (s)": figure("t_assisted", style=".0f"),
    "t_N (s)": figure("t_unassisted", style=".0f"),
    "t_A / t_N": figure("ratio"),
    "Saved": lambda figures: f"{1 - figures['ratio']:.1%}",
    "Floor": figure("floor"),
}
DETAILS: Columns = {
    "Ratio, images 2 to 10": figure("ratio_2_to_10"),
    "Ratio, last half": figure("ratio_last_half"),
    "IoU of accepted boxes": figure("accepted_iou"),
    "Images with a box": figure("positives", style=".0f"),
    "Boxes per empty image": figure("boxes_per_empty_image"),
    "Wait, p95 (ms)": figure("wait_p95_ms", style=".0f"),
}
LOST_CLICKS: Columns = {name.capitalize(): figure("lost_clicks", cause, style=".0f") for cause, name in CAUSES.items()}


def tabulate(report: Figures, columns: Columns, *, mean: bool) -> Table:
    lines = [
        [row["name"], "not measured", *[""] * (len(columns) - 1)]
        if row["not_measured"]
        else [row["name"], *(cell(row) for cell in columns.values())]
        for row in report["rows"]
    ]
    if mean and len(lines) > 1:
        lines.append(["Mean", *(cell(report) for cell in columns.values())])
    return Table(["", *columns], lines)


def precision_columns(report: Figures) -> Columns:
    """The final AP50 of each mode that was measured, as in the paper's Table 2."""
    columns = {f"AP50, {mode}": figure("ap50", mode) for mode in report.get("ap50", ())}
    return columns | ({"A / N": figure("a_over_n", style=".1%")} if report["settings"]["modes"] else {})


def precisions_by_mode(report: Figures) -> Table:
    columns = {
        "AP50": ("ap50", ".3f", NOTHING),
        "AP50, 11 points": ("ap50_voc07", ".3f", NOTHING),
        f"Time to AP50 {report['settings']['target_ap']:g} (s)": ("time_to_ap", ".0f", "not reached"),
    }
    lines = [
        [
            f"{row['name']}: {mode}, {MODES[mode]}",
            figure("test_images", style=".0f")(row),
            *(figure(name, mode, style=style, absent=absent)(row) for name, style, absent in columns.values()),
        ]
        for row in report["rows"]
        for mode in row.get("ap50", ())
    ]
    return Table(["", "Test images", *columns], lines)


def beside_paper(table: Table, theirs: Sequence[Times | Precisions | None]) -> Table:
    """`theirs` holds the paper's figures for each row. Under a mean goes theirs, if they have every row."""
    known = [figures for figures in theirs if figures]
    if not known:
        return table
    if isinstance(known[0], Times):
        columns = {"Paper: images": ".0f", "Paper: t_A": ".0f", "Paper: t_N": ".0f", "Paper: t_A / t_N": ".3f"}
    else:
        columns = {"Paper: A": ".3f", "Paper: N": ".3f", "Paper: B": ".3f", "Paper: A / N": ".1%"}
    means = [fmean(column) for column in zip(*known, strict=True)] if len(known) == len(theirs) else None
    lines = [
        row + (list(map(format, figures, columns.values())) if figures else [NOTHING] * len(columns))
        for row, figures in zip(table.rows, [*theirs, means], strict=False)
    ]
    return Table([*table.header, *columns], lines)


def _at(figures: Figures | None, path: Sequence[str]) -> object:
    for name in path:
        figures = figures and figures[name]
    return figures
