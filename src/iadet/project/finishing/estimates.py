"""What a uniform sample of the images says of those that are left. Each figure is worked out as many likely values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]

LEAST_SAMPLES = 20
LEAST_WITH_BOXES = 5
"""A share of boxes needs this many images that have some."""
MOST_RECENT = 200
WORTH = 0.7
"""What a sample counts for. A bootstrap of few is too sure, and the model has changed a little since."""
PACE_DRIFT = 0.06
"""Nobody keeps exactly the same pace."""
DRAWS, GRID = 2000, 1000


@dataclass(frozen=True)
class Interval:
    """A middle value, and the range that holds the truth nine times in ten."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A figure is None when the sample is too small for it, and `notes` then says what it lacks."""

    samples: int
    images_left: int
    notes: list[str]
    precision: Interval | None = None
    recall: Interval | None = None
    objects_left: Interval | None = None
    """Objects in the images that are left."""
    objects_missed: Interval | None = None
    """Those of them that the model would not find."""
    seconds_left: Interval | None = None


@dataclass(frozen=True)
class Sample:
    """Images that were drawn uniformly from those still open, oldest first."""

    objects: Values
    seconds: Values
    """NaN where the time is unknown."""
    images_since: Values
    """How many images were finished, in whatever order, from this one on."""
    objects_since: Values
    """And how many objects those held."""
    clump: float
    """How many objects the image of a typical object holds."""
    trials: Values
    """(N, 3) for recent ones that the model had looked at: its right proposals, its proposals, the objects."""


def recent(count: int) -> int:
    """How many of the latest samples speak for the present: the model improves, and the annotator with it."""
    return min(count, max(LEAST_SAMPLES, count // 2), MOST_RECENT)


def estimate(sample: Sample, images_left: int) -> Estimate:
    count = len(sample.objects)
    if not images_left:
        return Estimate(count, 0, ["No image is left to label."])
    if count < LEAST_SAMPLES:
        return Estimate(count, images_left, [f"Too few random images are done: {count} of {LEAST_SAMPLES}."])
    random, notes = np.random.default_rng(0), []
    objects = _objects_left(sample, images_left, random)
    precision = recall = None
    if len(sample.trials) < LEAST_SAMPLES:
        notes.append(f"The model had looked at too few of the random images: {len(sample.trials)} of {LEAST_SAMPLES}.")
    else:
        precision, recall = _precision_and_recall(sample, images_left, objects, random)
        if precision is None:
            notes.append("Too few of the recent random images had proposals to give a precision.")
        if recall is None:
            notes.append("Too few of the recent random images held objects to give a recall.")
    if (seconds := _seconds_left(sample, images_left, objects, random)) is None:
        notes.append("Too few of the random images were labelled without a break to give a time.")
    missed = None if recall is None else objects * (1 - recall)
    figures = [(precision, 3), (recall, 3), (objects, 0), (missed, 0), (seconds, 0)]
    return Estimate(count, images_left, notes, *(_interval(values, digits) for values, digits in figures))


def _interval(values: Values | None, digits: int) -> Interval | None:
    return None if values is None else Interval(*np.quantile(values, [0.5, 0.05, 0.95]).round(digits).tolist())


def _objects_left(sample: Sample, images_left: int, random: np.random.Generator) -> Values:
    """A sample came from a pool that held what is left and all that was found since.

    So it still counts after another order has taken the pool's best images. The counts are quasi-Poisson.
    """
    counts, pool = sample.objects, images_left + sample.images_since
    most = 4 * (counts.sum() + 5 * sample.clump) / (1 / pool).sum()
    left = np.linspace(0, most**0.5, GRID + 1)[1:] ** 2
    means = (left[:, None] + sample.objects_since) / pool
    fit = (counts * np.log(means) - means).sum(1)
    # One imagined clump keeps a sample that happened to be even, or empty, from seeming sure.
    scatter = ((counts - means[fit.argmax()]) ** 2).sum() + sample.clump**2
    prior = np.gradient(left) ** 0.5  # a flat one would seldom allow that nearly nothing is left
    chances = prior * np.exp((fit - fit.max()) * (counts.sum() + sample.clump) / scatter)
    return random.choice(left, DRAWS, p=chances / chances.sum())


def _mixes(weights: Values, images_left: int, random: np.random.Generator) -> Values:
    """(DRAWS, N) how much of what is left may be like each sample: a Bayesian bootstrap, then a draw of that size."""
    shares = random.dirichlet(WORTH * weights, DRAWS)
    mixes = random.gamma(shares * images_left) + 1e-9 * shares
    return np.asarray(mixes / mixes.sum(1, keepdims=True))


def _precision_and_recall(
    sample: Sample, images_left: int, objects_left: Values, random: np.random.Generator
) -> tuple[Values | None, Values | None]:
    """The boxes of one image are right or wrong together, so it is images that are drawn."""
    trials, since = sample.trials, slice(-len(sample.trials), None)
    # Half an image that is all right and half that is all wrong, or a clean record would seem certain.
    size = (trials[:, 1:].sum() / max(np.count_nonzero(trials[:, 1:]), 1)) ** 0.5
    right, proposed, present = np.concatenate([trials, [[size, size, size], [0, size, size]]]).T
    mixes = _mixes(np.append(np.ones(len(trials)), [0.5, 0.5]), images_left, random)
    # Where another order has taken objects since, the false boxes of empty images weigh more.
    density = (objects_left + sample.objects_since[since].mean()) / (images_left + sample.images_since[since].mean())
    mixes[:, present > 0] *= np.minimum(objects_left / images_left / density, 1)[:, None]
    precision, recall = (
        mixes @ right / (mixes @ whole) if np.count_nonzero(whole[:-2]) >= LEAST_WITH_BOXES else None
        for whole in (proposed, present)
    )
    return precision, recall


def _seconds_left(sample: Sample, images_left: int, objects_left: Values, random: np.random.Generator) -> Values | None:
    """A time for each image and a time for each object, since what is left may be emptier than the sample."""
    timed = np.flatnonzero(~np.isnan(sample.seconds))
    if len(timed) < LEAST_SAMPLES - 1:  # the first image of a sitting has no time
        return None
    timed = timed[-recent(len(timed)) :]
    seconds, objects = sample.seconds[timed], sample.objects[timed]
    mixes = _mixes(np.ones(len(timed)), images_left, random)
    time, count = mixes @ seconds, mixes @ objects
    slope = (mixes @ (seconds * objects) - time * count) / (mixes @ objects**2 - count**2 + 1e-6)
    per_object = slope.clip(0, time / (count + 1e-6))
    total = (time - per_object * count) * images_left + per_object * objects_left
    return np.asarray(total * random.lognormal(0, PACE_DRIFT, DRAWS))
