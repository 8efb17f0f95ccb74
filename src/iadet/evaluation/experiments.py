"""The paper's Tables 1 to 4, each with its figure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from iadet.errors import InputError
from iadet.evaluation import paper, tables
from iadet.evaluation.batch import measure
from iadet.evaluation.planning import Plan, make_plan
from iadet.evaluation.report import Outline, output_folder, show, write_report
from iadet.evaluation.settings import ABLATED_LEARNER
from iadet.evaluation.summary import Figures, summarise
from iadet.project.base import AnyPath

Change = Callable[[Plan], Plan]


def _rate(rate: float) -> Change:
    return lambda plan: replace(plan, settings=replace(plan.settings, rate=rate))


def _switch(**options: str) -> Change:
    return lambda plan: replace(plan, learner=replace(plan.learner, options={**plan.learner.options, **options}))


def _faster_rcnn(plan: Plan) -> Plan:
    return replace(plan, learner=replace(plan.learner, name="fasterrcnn"), factory=None)


@dataclass(frozen=True)
class _Experiment:
    title: str
    theirs: Mapping[str, paper.Times | paper.Precisions]
    """The paper's figures, by class or by variant."""
    variants: Mapping[str, Change] = field(default_factory=dict)
    """Without any, the rows are classes."""
    defaults: Mapping[str, object] = field(default_factory=dict)


EXPERIMENTS = {
    "table1": _Experiment("Table 1: annotation time by class", paper.TABLE_1),
    "table2": _Experiment("Table 2: final AP50 by time of training", paper.TABLE_2, defaults={"modes": True}),
    "table3": _Experiment(
        "Table 3: annotation time by the annotator's speed",
        paper.TABLE_3,
        {"R=1": _rate(1.0), "R=0.2": _rate(0.2), "R=5": _rate(5.0)},
    ),
    "table4": _Experiment(
        "Table 4: annotation time by way of fine-tuning",
        paper.TABLE_4,
        {
            "random": _switch(start="random", head="fresh"),  # there is no trained output to name
            "smallerlr": _switch(lr_scale="0.1"),
            "baseline": _switch(),
            "frozen": _switch(frozen="true"),
            "repeated": _switch(repeats="10"),
            "fasterrcnn": _faster_rcnn,
        },
        {"learner": ABLATED_LEARNER},
    ),
}


def experiment(
    name: str,
    dataset: AnyPath,
    out: AnyPath,
    *,
    classes: Sequence[str] = (),
    rows: Sequence[str] = (),
    fresh: bool = False,
    verbose: bool = False,
    **options: Any,
) -> Figures:
    """Measure the table `name`, write it to `out` beside the paper's figures, and return its report.

    Finished runs are kept under `out`, and not done again unless `fresh`. `classes` replace the paper's;
    `rows` picks some of Table 3's or 4's. `options` are those of `simulate`.
    """
    if name not in EXPERIMENTS:
        raise InputError(f"there is no experiment {name!r}; choose from {', '.join(EXPERIMENTS)}")
    chosen, folder = EXPERIMENTS[name], Path(out).expanduser()
    if unknown := [row for row in rows if row not in chosen.variants]:
        raise InputError(f"{name} has no row {unknown[0]!r}; choose from {', '.join(chosen.variants) or '--classes'}")
    plan = make_plan(dataset, **{**chosen.defaults, **options})
    typed = classes or ([paper.ABLATED_CLASS] if chosen.variants else chosen.theirs)
    names = list(dict.fromkeys(map(plan.dataset.class_named, typed)))
    if chosen.variants:
        pairs = [(label, row) for label in names for row in chosen.variants if row in rows or not rows]
        lines = [chosen.variants[row](plan).row(f"{label}, {row}", [label]) for label, row in pairs]
        theirs = [chosen.theirs[row] if label.casefold() == paper.ABLATED_CLASS else None for label, row in pairs]
    else:
        lines = [plan.row(label, [label]) for label in names]
        theirs = [chosen.theirs.get(label.casefold()) for label in names]
    with output_folder(folder):
        measure(lines, kept_in=folder / "runs", fresh=fresh, progress=verbose)
        report, mean = summarise(plan, lines), not chosen.variants
        columns = {"Images": tables.TIMES["Images"]} | tables.precision_columns(report)
        table = tables.tabulate(report, columns if chosen.theirs is paper.TABLE_2 else tables.TIMES, mean=mean)
        source = f"“{paper.TITLE}”: {paper.SETUP}" if any(theirs) else ""
        outline = Outline(name, chosen.title, tables.beside_paper(table, theirs), mean, source)
        write_report(folder, outline, report, lines)
    if verbose:
        show(folder, outline, report)
    return report
