"""Fit the stacker's starting weights, the table WEIGHTS of learners/fused/evidence.py.

    python benchmarks/priors.py PROJECT/models/default.safetensors ...

Each file holds a project's trials: what was predicted for each image before its label was known. Every project
counts about the same, however crowded its images are. Prints the table, and how the loss on each project compares
when that project is left out of the fit.
"""

import sys

import numpy as np
from safetensors.torch import load_file

from iadet.boxes import RIGHT_IOU
from iadet.learners.fused.evidence import DETECTED, GLANCED, OF_THE_HEAD, WEIGHTS
from iadet.learners.fused.stacker import PRIOR, regress_by_source
from iadet.learners.fused.trials import unpack_trials

OBJECTS_PER_PROJECT = 100


def cases(path):
    """Evidence, whether each box was right, its source, and its weight."""
    verdicts = [v for trial in unpack_trials(load_file(path)["judged"]).values() for v in trial.verdicts.values()]
    x, overlaps, sources = (
        np.concatenate([getattr(v, n) for v in verdicts]) for n in ("evidence", "overlaps", "sources")
    )
    right = overlaps >= RIGHT_IOU
    return x, right, sources, np.full(len(x), min(OBJECTS_PER_PROJECT / right.sum(), 1), np.float32)


def fit(projects):
    joined = [np.concatenate(column) for column in zip(*projects, strict=True)]
    weights = regress_by_source(*joined, np.zeros_like(PRIOR), np.full(len(WEIGHTS), 0.3))
    # There are fewer trials with the head than without, so what the two share starts from the latter.
    pull = np.full(len(WEIGHTS), 6.0)
    pull[0] = pull[OF_THE_HEAD] = 0.3
    weights[DETECTED] = regress_by_source(*joined, weights[[GLANCED] * 3], pull)[DETECTED]
    return weights


def loss(project, weights):
    x, right, sources, _ = project
    logits = (x * weights[sources]).sum(1)
    return np.logaddexp(0, np.where(right, -logits, logits)).sum() / right.sum()


if __name__ == "__main__":
    projects = {path: cases(path) for path in sys.argv[1:]}
    for path, project in projects.items():
        others = fit([other for other in projects.values() if other is not project])
        print(
            f"{path}: {loss(project, PRIOR):.3f} with today's table, {loss(project, others):.3f} fitted on the others"
        )
    for name, row in zip(WEIGHTS, fit(projects.values()).T, strict=True):
        print(f'    "{name}": {tuple(round(float(weight), 1) + 0.0 for weight in row)},')
