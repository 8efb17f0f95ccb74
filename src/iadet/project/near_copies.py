"""Finding near copies, such as a video's frames, from their pixels alone: an export loads no model."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from iadet.boxes import Floats, Ints
from iadet.errors import UnreadableImageError
from iadet.files import replacing
from iadet.formats.labels import Progress, silent, tracked
from iadet.images.decode import load
from iadet.images.overlap import overlapping
from iadet.images.scan import sort_key
from iadet.layout import Layout

SIDE, WAVES = 32, 8
ALIKE = 0.9
"""The cosine of two fingerprints, above which their images are near copies."""
FLAT = 1.0
"""In grey levels. A picture with less contrast has no layout to compare."""
BLOCK, SORTINGS = 1024, 5
WAVE_SHAPES = np.cos(np.pi * np.arange(WAVES)[:, None] * (np.arange(SIDE) + 0.5) / SIDE) / SIDE


def scenes(layout: Layout, paths: Sequence[str], progress: Progress = silent) -> list[int]:
    """A number for each image, shared by those that a chain of near copies joins."""
    prints = _fingerprints(layout, paths, progress)
    by_name = np.array(sorted(range(len(paths)), key=lambda place: sort_key(paths[place])), np.int64)
    links = [(by_name, by_name)]
    for order in _sortings(prints, by_name):
        for start in range(0, len(order), BLOCK):
            block = order[start : start + BLOCK + 1]
            parts = _components(len(block), *np.nonzero(prints[block] @ prints[block].T > ALIKE))
            links.append((block, block[np.unique(parts, return_index=True)[1][parts]]))
    numbers: list[int] = _components(len(paths), *np.concatenate(links, 1)).tolist()
    return numbers


def fingerprint(image: Image.Image) -> Floats:
    """The picture's coarse layout as a unit vector, whatever its size and exposure. Zero if it is flat."""
    grey = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BOX).convert("L"), np.float32)
    # Unweighted, the slowest waves would decide alone, and any two landscapes would be alike.
    waves = (WAVE_SHAPES @ grey @ WAVE_SHAPES.T * np.hypot(*np.indices((WAVES, WAVES)))).ravel()
    length = np.linalg.norm(waves)
    unit: Floats = (waves / length if length > FLAT else 0 * waves).astype(np.float32)
    return unit


def _sortings(prints: Floats, by_name: Ints) -> Iterator[Ints]:
    """Orders in which near copies tend to be close, so that a large set need not compare every pair."""
    yield by_name
    chance = np.random.default_rng(0)
    for _ in range(SORTINGS if len(prints) > BLOCK else 0):
        yield np.lexsort((prints @ chance.standard_normal((prints.shape[1], 24)) > 0).T)


def _components(count: int, starts: Ints, ends: Ints) -> Ints:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(starts), np.bool_), (starts, ends)), shape=(count, count))
    parts: Ints = connected_components(links, directed=False)[1]
    return parts


def _fingerprints(layout: Layout, paths: Sequence[str], progress: Progress) -> Floats:
    file, known = layout.cache / "fingerprints.msgpack", {}
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.msgpack.decode(file.read_bytes(), type=dict[str, bytes])
    keys = list(overlapping(lambda path: _key(layout.images, path), paths))
    if new := {key: layout.images / path for key, path in zip(keys, paths, strict=True) if key not in known}:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
            made = threads.map(_read, new.values())
            known |= zip(tracked(list(new), "Finding near copies", progress), made, strict=True)
        with suppress(OSError):
            file.parent.mkdir(exist_ok=True)
            with replacing(file, durable=False) as partial:
                partial.write_bytes(msgspec.msgpack.encode({key: known[key] for key in keys}))
    return np.frombuffer(b"".join(known[key] for key in keys), "<f2").reshape(-1, WAVES**2).astype(np.float32)


def _key(folder: Path, path: str) -> str:
    with suppress(OSError):
        stat = (folder / path).stat()
        return f"{stat.st_size}-{stat.st_mtime_ns}/{path}"
    return f"gone/{path}"


def _read(path: Path) -> bytes:
    with suppress(UnreadableImageError):
        return fingerprint(load(path, (SIDE, SIDE))).astype("<f2").tobytes()
    return bytes(2 * WAVES**2)
