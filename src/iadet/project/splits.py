"""Dividing images among training, validation and test."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from iadet.errors import InputError
from iadet.formats.labels import LabelledImage, Progress, silent
from iadet.formats.naming import SPLITS
from iadet.formats.source import folder_of
from iadet.layout import Layout
from iadet.project.near_copies import scenes
from iadet.records import Split
from iadet.store.files import shuffle_key, sort_key

USUAL_SHARES = (80.0, 20.0)

Groups = dict[str, list[LabelledImage]]


def checked_shares(shares: Sequence[float]) -> dict[Split, float]:
    """The shares that are not zero, summing to 1."""
    if len(shares) not in (2, 3) or not all(0 <= share < math.inf for share in shares) or not shares[0]:
        raise InputError("a split is the shares of train and val, and perhaps test: 80,20 or 70,15,15")
    return {split: share / sum(shares) for split, share in zip(SPLITS, shares, strict=False) if share}


def assign(
    images: Sequence[LabelledImage],
    shares: dict[Split, float],
    seed: int,
    by_folder: bool,
    layout: Layout,
    progress: Progress = silent,
) -> dict[int, Split]:
    """A split for each image that has none, which brings the whole as near to `shares` as it can.

    It reads the pixels, to keep near copies on one side.
    """
    if all(image.split for image in images):
        return {}
    groups: Groups = defaultdict(list)
    for image in images:
        groups[folder_of(image.path) if by_folder else image.path].append(image)
    paths = [image.path for image in images]
    groups = _joined(groups, dict(zip(paths, scenes(layout, paths, progress), strict=True)), shares)
    assigned: dict[int, Split] = {}
    free = []
    for name, members in groups.items():
        if earlier := [image.split for image in members if image.split]:
            if len(earlier) < len(members):
                usual = Counter(earlier).most_common(1)[0][0]
                assigned |= {image.id: usual for image in members if not image.split}
        else:
            free.append(name)
    sizes = Counter([*(image.split for image in images if image.split), *assigned.values()])
    total = sum(sizes[split] for split in shares) + sum(len(groups[name]) for name in free)
    # Large folders go first, so that small ones can even things out. The annotation order has another seed.
    free.sort(key=lambda name: (-len(groups[name]), shuffle_key(f"split/{name}", seed)))
    for place, name in enumerate(free):
        empty = [split for split in shares if not sizes[split]]
        choices = empty if len(empty) >= len(free) - place else list(shares)
        chosen = max(choices, key=lambda split: shares[split] * total - sizes[split])
        sizes[chosen] += len(groups[name])
        assigned |= {image.id: chosen for image in groups[name]}
    return assigned


def _joined(groups: Groups, scene_of: dict[str, int], shares: dict[Split, float]) -> Groups:
    """`groups`, with those that share a scene made one."""
    from scipy.cluster.hierarchy import DisjointSet  # SciPy would slow the server's start

    leaders = DisjointSet(groups)
    names, first_with = sorted(groups, key=sort_key), dict[int, str]()
    for name in names:
        for image in groups[name]:
            leaders.merge(name, first_with.setdefault(scene_of[image.path], name))
    sizes = Counter(leaders[name] for name in names for _ in groups[name])
    # A scene that is nearly the whole set would leave nothing to validate on, so it is cut into long stretches.
    most, stretch = len(scene_of) * (1 + max(shares.values())) / 2, len(scene_of) * min(shares.values())
    joined: Groups = defaultdict(list)
    filling: dict[str, str] = {}
    for name in names:
        scene = leaders[name]
        if scene not in filling or (sizes[scene] > most and len(joined[filling[scene]]) >= stretch):
            filling[scene] = name
        joined[filling[scene]] += groups[name]
    return joined
