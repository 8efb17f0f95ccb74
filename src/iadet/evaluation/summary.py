"""The figures of a report, from the steps and scores of its runs."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iadet.evaluation.planning import Plan
from iadet.evaluation.records import Result, Row, Run, Step
from iadet.evaluation.robot import CAUSES
from iadet.learners.protocol import LearnerSettings

Figures = dict[str, Any]
Series = NDArray[np.float64]

CURVE_POINTS = 100
SMOOTHING_POINTS = 11


def summarise(plan: Plan, rows: Sequence[Row]) -> Figures:
    """What report.json holds. At the top are the means over rows and seeds, and their spread over seeds."""
    entries = [_row_entry(row) for row in rows]
    measured = [row for row in rows if row.results]
    figures = [[_figures(*pair) for pair in zip(row.runs, row.results, strict=True)] for row in measured]
    report = _mean_and_spread([_combine(fmean, seed) for seed in zip(*figures, strict=True)]) | {
        "dataset": plan.dataset.source.resolve().name,
        "test": plan.test and plan.test.source.resolve().name,
        "seeds": list(plan.seeds),
        "settings": asdict(plan.settings),
        "learner": _learner_entry(plan.learner),
        "rows": entries,
        "advantage": _advantage(measured, SMOOTHING_POINTS),
    }
    return {name: _rounded(value) for name, value in report.items()}


def ratio(steps: Sequence[Step], rate: float) -> float | None:
    """t_A / t_N of these images."""
    spent = sum(step.interactions + step.wait * rate for step in steps)
    return spent / sum(step.unassisted for step in steps) if steps else None


def finish_times(steps: Sequence[Step], rate: float) -> tuple[Series, Series]:
    """When each image is done, with assistance and without."""
    assisted = np.cumsum([step.interactions / rate + step.wait for step in steps])
    return assisted, np.cumsum([step.unassisted / rate for step in steps])


def _learner_entry(learner: LearnerSettings) -> Figures:
    return {name: value for name, value in asdict(learner).items() if name != "seed"}


def _row_entry(row: Row) -> Figures:
    first = row.runs[0]
    entry: Figures = {
        "name": row.name,
        "classes": first.classes,
        "rate": first.settings.rate,
        "learner": _learner_entry(first.learner),
        "not_measured": row.problem,
    }
    if row.problem:
        return entry
    pairs = list(zip(row.runs, row.results, strict=True))
    figures = [_figures(*pair) for pair in pairs]
    runs = [
        {"seed": run.learner.seed, **own, "ap": {mode: list(map(asdict, s)) for mode, s in result.scores.items()}}
        for (run, result), own in zip(pairs, figures, strict=True)
    ]
    return entry | _mean_and_spread(figures) | {"runs": runs, "advantage": _advantage([row], 1)}


def _figures(run: Run, result: Result) -> Figures:
    steps, rate = result.steps, run.settings.rate
    assisted, unassisted = finish_times(steps, rate)
    overlaps = [overlap for step in steps for overlap in step.accepted_ious]
    strays = [step.shown for step in steps if not step.objects]
    figures = {
        "images": len(steps),
        "t_assisted": float(assisted[-1]),
        "t_unassisted": float(unassisted[-1]),
        "ratio": ratio(steps, rate),
        "floor": len(steps) / sum(step.unassisted for step in steps),
        "ratio_2_to_10": ratio(steps[1:10], rate),
        "ratio_last_half": ratio(steps[len(steps) // 2 :], rate),
        "boxes": sum(step.objects for step in steps),
        "positives": len(steps) - len(strays),
        "accepted_iou": fmean(overlaps) if overlaps else None,
        "boxes_per_empty_image": fmean(strays) if strays else None,
        "wait_p95_ms": float(np.percentile([step.wait for step in steps], 95)) * 1000,
        "lost_clicks": {cause: sum(step.lost.get(cause, 0.0) for step in steps) for cause in CAUSES},
    }
    return figures | (_test_figures(run, result) if run.test else {})


def _test_figures(run: Run, result: Result) -> Figures:
    final = {mode: scores[-1].ap50 for mode, scores in result.scores.items()}
    return {
        "test_images": len(run.test),
        "ap50": final,
        "ap50_voc07": {mode: scores[-1].ap50_voc07 for mode, scores in result.scores.items()},
        "time_to_ap": {
            mode: next((score.t for score in scores if score.ap50 >= run.settings.target_ap), None)
            for mode, scores in result.scores.items()
        },
        "a_over_n": final["A"] / final["N"] if final.get("N") else None,
    }


def _mean_and_spread(seeds: Sequence[Figures]) -> Figures:
    return {**_combine(fmean, seeds), "spread": _combine(stdev, seeds) if len(seeds) > 1 else None}


def _combine(statistic: Callable[[Sequence[float]], float], parts: Sequence[Any]) -> Any:
    """`statistic` of each figure. One that a part lacks, such as a time never reached, is None."""
    if isinstance(parts[0], dict):
        return {name: _combine(statistic, [part[name] for part in parts]) for name in parts[0]}
    if None in parts:
        return None
    value = statistic(parts)
    return int(value) if isinstance(parts[0], int) and value == int(value) else value


def _advantage(rows: Sequence[Row], window: int) -> Figures:
    """k_A(t) / k_N(t): at each time the mean of the runs still going, through a box filter of `window` points."""
    times = [
        finish_times(result.steps, run.settings.rate)
        for row in rows
        for run, result in zip(row.runs, row.results, strict=True)
    ]
    ends = [min(assisted[-1], unassisted[-1]) for assisted, unassisted in times]
    t = np.linspace(0, max(ends), CURVE_POINTS + 1)[1:]
    going = np.array([t <= end for end in ends])
    curves = np.array([_images_done(t, assisted) / _images_done(t, unassisted) for assisted, unassisted in times])
    box = np.ones(window)
    mean = np.convolve((curves * going).sum(0), box, "same") / np.convolve(going.sum(0), box, "same")
    return {"t": t.tolist(), "k_ratio": mean.tolist()}


def _images_done(t: Series, finished: Series) -> Series:
    """The image in hand counts by the share of it that is done, so the ratio is defined from the start."""
    return np.asarray(np.interp(t, [0.0, *finished], np.arange(len(finished) + 1)))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value
