"""Writing a report: JSON, a CSV of steps, Markdown, and one page that needs no other file."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import rich.box
import rich.table
from jinja2 import StrictUndefined, Template
from rich.console import Console

from iadet.errors import StorageError
from iadet.evaluation import charts, tables
from iadet.evaluation.records import Row
from iadet.evaluation.robot import CAUSES
from iadet.evaluation.summary import Figures, finish_times
from iadet.evaluation.tables import Table, escape_markdown
from iadet.files import replacing
from iadet.formats.spreadsheet import as_text, encode_rows


@dataclass(frozen=True)
class Outline:
    """What differs between the report of a simulation and those of the experiments."""

    name: str
    """The files' stem."""
    title: str
    table: Table
    mean: bool
    """The rows are tasks, whose mean says something, not variants of one task."""
    source: str = ""


@contextmanager
def output_folder(out: Path) -> Iterator[None]:
    """Find out before the runs, not after, that `out` cannot be written. A failure leaves no new empty folder."""
    existed = out.exists()
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise StorageError(f"{out}: cannot be a folder for the report ({error.strerror})") from error
    try:
        yield
    finally:
        if not existed:
            with suppress(OSError):
                out.rmdir()


def write_report(out: Path, outline: Outline, report: Figures, rows: Sequence[Row]) -> None:
    drawn = {
        "advantage": charts.advantage(report, mean=outline.mean),
        "time": charts.time_spent(report),
    } | ({"ap": charts.precision_over_time(report)} if "ap50" in report else {})
    texts = {
        ".json": json.dumps(report, indent=1, ensure_ascii=False),
        ".html": _page(outline, report, drawn),
        ".md": _markdown(outline, report),
        "-steps.csv": _steps(rows),
        "-timing.json": json.dumps(_timing(rows), indent=1, ensure_ascii=False),
    } | {f"-{name}.svg": svg for name, svg in drawn.items()}
    for ending, text in texts.items():
        with replacing(out / f"{outline.name}{ending}", durable=False) as partial:
            partial.write_text(text, encoding="utf-8", newline="")


def show(out: Path | None, outline: Outline, report: Figures) -> None:
    """Print the main table, and where the page is."""
    table = rich.table.Table(box=rich.box.SIMPLE_HEAD, title=outline.title, title_justify="left", pad_edge=False)
    for number, name in enumerate(outline.table.header):
        table.add_column(name.replace(": ", "\n"), justify="right" if number else "left", no_wrap=True)
    for line in outline.table.rows:
        table.add_row(*line)
    # Wide enough for any table: a figure cut short would be worse than a line that wraps.
    Console(markup=False, highlight=False, emoji=False, width=1000).print(table)
    for row in report["rows"]:
        if row["not_measured"]:
            print(f"{row['name']}: not measured: {row['not_measured']}")
    if out:
        print(f"Report: {out / outline.name}.html")


def conditions(report: Figures) -> dict[str, str]:
    """How the figures came about, in words."""
    settings, learner = report["settings"], report["learner"]
    rates = dict.fromkeys(f"{row['rate']:g}" for row in report["rows"])
    costs = (
        f"virtual: v = {settings['speed']:g} training images a second, {settings['look_seconds']:g} s for a first "
        f"look at an image, {settings['refresh_seconds']:g} s to refresh its proposals"
    )
    facts = {
        "Dataset": [report["dataset"], settings["with_empty"] and "with images that lack the class"],
        "Learner": [
            learner["name"],
            *(f"{name}={value}" for name, value in learner["options"].items()),
            learner["batch_size"] and f"b = {learner['batch_size']}",
            settings["hide_names"] and "class names hidden",
            f"order {settings['order']}",
        ],
        "Robot": [
            f"R = {' or '.join(rates)} interactions a second",
            f"accepts a box at IoU {settings['iou']:g}",
            "keeps the boxes it accepts" if settings["keep_accepted"] else "saves the true boxes",
            settings["longest_pause"] and f"gives the learner at most {settings['longest_pause']:g} s an image",
        ],
        "Clock": [costs if settings["clock"] == "virtual" else "real time"],
        "Test set": [
            "ap50" in report and (report["test"] or "the images left out of the pool"),
            settings["modes"] and f"at most {settings['budget']:g} s of training after annotation",
        ],
        "Seeds": [
            ", ".join(map(str, report["seeds"])) + (" (± is their standard deviation)" if report["spread"] else "")
        ],
    }
    facts |= {f"Not measured ({row['name']})": [row["not_measured"]] for row in report["rows"]}
    return {name: ", ".join(filter(None, parts)) for name, parts in facts.items() if any(parts)}


def _page(outline: Outline, report: Figures, drawn: dict[str, str]) -> str:
    source = files("iadet.evaluation").joinpath("report.html").read_text(encoding="utf-8")
    page: str = Template(source, autoescape=True, undefined=StrictUndefined).render(
        outline=outline,
        report=report,
        headline={name: cell(report) for name, cell in tables.TIMES.items()},
        charts=drawn,
        lost=tables.tabulate(report, tables.LOST_CLICKS, mean=outline.mean),
        details=tables.tabulate(report, tables.DETAILS, mean=outline.mean),
        precisions=tables.precisions_by_mode(report),
        conditions=conditions(report),
    )
    return page


def _markdown(outline: Outline, report: Figures) -> str:
    facts = conditions(report) | ({"Paper": outline.source} if outline.source else {})
    notes = "\n".join(f"- {escape_markdown(f'{name}: {text}')}" for name, text in facts.items())
    return f"## {escape_markdown(outline.title)}\n\n{outline.table.markdown()}\n\n{notes}\n"


def _steps(rows: Sequence[Row]) -> str:
    lines = [
        {
            "row": as_text(row.name),
            "seed": run.learner.seed,
            "image": number,
            "path": as_text(step.path),
            "predicted": int(step.predicted),
            "tp": step.matched,
            "fp": step.shown - step.matched,
            "fn": step.objects - step.matched,
            "interactions": step.interactions,
            "unassisted_interactions": step.unassisted,
            "wait": round(step.wait, 4),
            "t_assisted": round(assisted, 4),
            "t_unassisted": round(unassisted, 4),
        }
        | {f"lost_{cause}": round(step.lost.get(cause, 0.0), 4) for cause in CAUSES}
        for row in rows
        for run, result in zip(row.runs, row.results, strict=False)
        for number, (step, assisted, unassisted) in enumerate(
            zip(result.steps, *finish_times(result.steps, run.settings.rate), strict=True), 1
        )
    ]
    return encode_rows([list(lines[0]), *(list(line.values()) for line in lines)]).decode()


def _timing(rows: Sequence[Row]) -> list[Figures]:
    entries = []
    for row in rows:
        for run, result in zip(row.runs, row.results, strict=False):
            timing = dict(result.timing)
            if "learner_seconds" in timing:
                running = timing["annotation_seconds"] - timing["learner_load_seconds"]
                timing["share_outside_learner"] = 1 - timing["learner_seconds"] / running
            entries.append({"row": row.name, "seed": run.learner.seed} | {k: round(v, 4) for k, v in timing.items()})
    return entries
