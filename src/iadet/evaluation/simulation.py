"""`simulate`: how much annotation time the tool would save on a labelled dataset."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from iadet.evaluation import tables
from iadet.evaluation.batch import measure
from iadet.evaluation.planning import make_plan
from iadet.evaluation.report import Outline, output_folder, show, write_report
from iadet.evaluation.summary import Figures, summarise
from iadet.project.base import AnyPath

NAMED_CLASSES = 4


def simulate(
    dataset: AnyPath,
    classes: str | Sequence[str] = (),
    *,
    out: AnyPath | None = None,
    separately: bool = False,
    verbose: bool = False,
    **options: Any,
) -> Figures:
    """Let the paper's robot label `dataset`, and return what report.json holds. The files go to `out`, if given.

        report = simulate("VOCdevkit", "sheep", images=100, seeds=range(3))
        print(report["ratio"], report["spread"]["ratio"])

    `classes` (default: all) are labelled at once, or `separately` in a run each.
    `options` are those of `make_plan` and of `Settings`; `learner` is a name, `LearnerSettings` or a factory.
    """
    plan = make_plan(dataset, **options)
    typed = [classes] if isinstance(classes, str) else classes
    names = list(dict.fromkeys(map(plan.dataset.class_named, typed))) or plan.dataset.classes_in_use()
    together = ", ".join(names) if len(names) <= NAMED_CLASSES else f"{len(names)} classes"
    rows = [plan.row(name, [name]) for name in names] if separately else [plan.row(together, names)]
    folder = None if out is None else Path(out).expanduser()
    with output_folder(folder) if folder else nullcontext():
        measure(rows, progress=verbose)
        report = summarise(plan, rows)
        table = tables.tabulate(report, tables.TIMES | tables.precision_columns(report), mean=True)
        outline = Outline("report", f"Simulated annotation of {together}", table, mean=True)
        if folder:
            write_report(folder, outline, report, rows)
    if verbose:
        show(folder, outline, report)
    return report
