"""From sketches and their scores to a short list. Each function gives indices into its candidates, best first."""

import numpy as np

from iadet.boxes import Floats, Ints

NEAR_COPY = 0.85
"""Two sketches with a higher cosine show the same scene."""
COPIES_APART = 8
"""A near copy of one of the last so many images is held back."""
COPY_PENALTY = 0.5
"""As a share of the best score."""
ANOTHER_SCENE = 0.2
"""A distance. To prefer images that are farther still is to prefer oddities, which teach less."""
WORTH = 0.02, 0.3
"""The scores between which a higher one makes an image more worth labelling."""
NEARLY_ALL = 0.95


def best_spread(candidates: Floats, scores: Floats, seen: Floats, count: int) -> Ints:
    """By score, but a near copy of a recent image waits while anything nearly as good is left.

    `seen` are the sketches of the images served so far, latest last.
    """
    recent = seen[-COPIES_APART:] @ candidates.T > NEAR_COPY
    waits = (recent * np.arange(COPIES_APART - len(recent) + 1, COPIES_APART + 1)[:, None]).max(0, initial=0)
    scores, picked = scores.copy(), []
    for _ in range(min(count, len(candidates))):
        best = np.argmax(scores - COPY_PENALTY * waits / COPIES_APART * np.abs(scores.max()))
        picked.append(best)
        scores[best] = -np.inf
        waits = np.where(candidates @ candidates[best] > NEAR_COPY, COPIES_APART, np.maximum(waits - 1, 0))
    return np.array(picked, np.int64)


def farthest(candidates: Floats, worth: Floats, seen: Floats, count: int, enough: float = 2.0) -> Ints:
    """Greedy k-centre: each pick has the most `worth` times distance from all before it. Ties go to the first.

    Distances over `enough` count as equal.
    """
    distances = np.minimum(1 - (candidates @ seen.T).max(1, initial=-1), enough).clip(min=1e-6)
    picked = []
    for _ in range(min(count, len(candidates))):
        best = np.argmax(distances * worth)
        picked.append(best)
        distances = np.minimum(distances, (1 - candidates @ candidates[best]).clip(min=1e-6))
        distances[best] = -1
    return np.array(picked, np.int64)


def informative(candidates: Floats, scores: Floats, targets: Floats, seen: Floats, count: int) -> Ints:
    """New scenes that probably hold an object. Where all are new and all hold one, this is the order they came in.

    `targets` says which of the labelled images held one.
    """
    some_empty = targets.sum() < NEARLY_ALL * len(targets)
    worth = scores.clip(*WORTH) if some_empty else np.ones_like(scores)
    return farthest(candidates, worth, seen, count, ANOTHER_SCENE)
