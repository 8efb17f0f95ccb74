"""Generated pictures of fruit on a cloth, for trying the product with no data of one's own."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from iadet.records import Box

SAMPLE_CLASSES = ("apple", "lemon")
WIDTH, HEIGHT = 640, 480
CLOTHS = ((150, 176, 204), (214, 203, 182), (158, 186, 178), (190, 184, 204), (120, 140, 168), (200, 206, 210))
LIGHT = (-0.42, -0.52, 0.74)

Field = NDArray[np.floating[Any]]


class _Grid(NamedTuple):
    """A sprite's pixels: `x`, `y` from -1 to 1 on the page, and `u`, `v` turned with the object."""

    x: Field
    y: Field
    u: Field
    v: Field


def write_samples(folder: Path, count: int = 40, seed: int = 0) -> dict[str, list[Box]]:
    """Write `count` pictures into `folder`, and return their true boxes by relative path."""
    folder.mkdir(parents=True, exist_ok=True)
    weave = _weave(np.random.default_rng(seed))
    truth = {}
    for index in range(count):
        name = f"table-{index + 1:03}.jpg"
        picture, truth[name] = _scene(np.random.default_rng([seed, index]), weave)
        picture.save(folder / name, quality=90)
    return truth


def _scene(rng: np.random.Generator, weave: Field) -> tuple[Image.Image, list[Box]]:
    picture = _cloth(rng, weave)
    for _ in range(rng.integers(3, 8)):
        leaf = _leaf(rng, _grid(int(rng.integers(55, 110)), rng.uniform(0, 2 * np.pi)))
        _lay(picture, leaf, int(rng.integers(-30, WIDTH - 40)), int(rng.integers(-30, HEIGHT - 40)), lift=2)
    kinds = [*SAMPLE_CLASSES, *map(str, rng.choice(SAMPLE_CLASSES, rng.integers(0, 5)))]
    boxes: list[Box] = []
    for kind in kinds:
        draw, turn = (_apple, rng.normal(0, 0.5)) if kind == "apple" else (_lemon, rng.uniform(0, np.pi))
        fruit = draw(rng, _grid(int(rng.integers(76, 131)), turn))
        fruit = fruit.crop(fruit.getbbox())
        for _ in range(200):
            x, y = int(rng.integers(4, WIDTH - fruit.width - 4)), int(rng.integers(4, HEIGHT - fruit.height - 4))
            right, bottom = x + fruit.width, y + fruit.height
            if all(
                x > b.box[2] - 8 or right < b.box[0] + 8 or y > b.box[3] - 8 or bottom < b.box[1] + 8 for b in boxes
            ):
                _lay(picture, fruit, x, y, lift=fruit.width // 14)
                boxes.append(Box(kind, (float(x), float(y), float(right), float(bottom))))
                break
    return picture, boxes


def _weave(rng: np.random.Generator) -> Field:
    threads = rng.normal(0, 0.018, (HEIGHT, 1)) + rng.normal(0, 0.018, (1, WIDTH))
    return (1 + threads + rng.normal(0, 0.012, (HEIGHT, WIDTH))).astype(np.float32)


def _cloth(rng: np.random.Generator, weave: Field) -> Image.Image:
    x, y = np.arange(WIDTH, dtype=np.float32)[None], np.arange(HEIGHT, dtype=np.float32)[:, None]
    turn, pitch, depth = rng.uniform(-0.6, 0.6), rng.uniform(0.05, 0.11), rng.uniform(0.02, 0.06)
    along, across = pitch * float(np.cos(turn)), pitch * float(np.sin(turn))
    checks = np.clip(5 * np.sin(along * x + across * y), -1, 1) + np.clip(5 * np.sin(along * y - across * x), -1, 1)
    shade = (depth * checks + _blotches(rng, (WIDTH, HEIGHT), 4) * 0.05 + 1) * np.roll(weave, rng.integers(WIDTH), 1)
    grey = Image.fromarray(np.clip(shade * 170, 0, 255).astype(np.uint8))
    colour = np.add(CLOTHS[rng.integers(len(CLOTHS))], rng.normal(0, 5, 3))
    grey.putpalette(np.clip(np.outer(np.arange(256) / 170, colour), 0, 255).astype(np.uint8).tobytes())
    return grey.convert("RGB")


def _apple(rng: np.random.Generator, grid: _Grid) -> Image.Image:
    from_top = np.arctan2(grid.u, -grid.v)
    outline = 0.9 + 0.04 * np.cos(from_top) - 0.16 * np.exp(-((from_top / 0.33) ** 2)) - 0.04 * np.cos(2 * from_top)
    reach = np.hypot(grid.u, grid.v) / outline
    ripeness = np.clip(rng.uniform(0.35, 1.1) + 0.22 * _blotches(rng, grid.x.shape, 4) + 0.3 * grid.u, 0, 1)
    colour = _mix((176, 190, 64), (rng.uniform(180, 214), rng.uniform(26, 50), 38), ripeness)
    stalk = np.clip(2 - np.abs(grid.u - 0.25 * (grid.v + 0.55) ** 2) / 0.025, 0, 1) * (np.abs(grid.v + 0.72) < 0.17)
    hollow = 1 - 0.55 * np.exp(-((grid.u / 0.22) ** 2) - ((grid.v + 0.58) / 0.1) ** 2)
    colour = _mix(_lit(colour * hollow[..., None], grid, reach, gloss=120), (78, 52, 30), stalk)
    return _sprite(colour, np.maximum(_cover(reach), stalk))


def _lemon(rng: np.random.Generator, grid: _Grid) -> Image.Image:
    tips = 1 + 0.17 * np.exp(-((np.arctan2(grid.v, np.abs(grid.u)) / 0.16) ** 2))
    reach = np.hypot(grid.u / 0.84, grid.v / rng.uniform(0.67, 0.72)) / tips
    greenness = np.clip(rng.uniform(-0.2, 0.3) + 0.15 * _blotches(rng, grid.x.shape, 3) + 0.25 * grid.u**4, 0, 1)
    peel = 1 + 0.02 * _blotches(rng, grid.x.shape, 48)
    colour = _mix((252, rng.uniform(204, 226), 48), (170, 196, 52), greenness) * peel[..., None]
    return _sprite(_lit(colour, grid, reach, gloss=70), _cover(reach))


def _leaf(rng: np.random.Generator, grid: _Grid) -> Image.Image:
    side = grid.v - rng.uniform(-0.25, 0.25) * (grid.u**2 - 0.5)
    reach = np.abs(side) / rng.uniform(0.3, 0.42) + (grid.u / 0.95) ** 2
    veins = np.maximum(np.exp(-((side / 0.025) ** 2)), 0.4 * np.cos(11 * (grid.u - np.abs(side))) ** 30)
    green = _mix((46, 104, 52), (120, 150, 58), np.clip(rng.uniform(0, 1) + 0.5 * grid.u * side, 0, 1))
    colour = _mix(green * (1 + 0.1 * np.sign(side))[..., None], (168, 196, 120), 0.7 * veins)
    return _sprite(colour, _cover(reach))


def _grid(size: int, turn: float) -> _Grid:
    x, y = np.meshgrid(*[np.linspace(-1, 1, size, dtype=np.float32)] * 2)
    cos, sin = float(np.cos(turn)), float(np.sin(turn))
    return _Grid(x, y, cos * x + sin * y, cos * y - sin * x)


def _blotches(rng: np.random.Generator, size: tuple[int, ...], across: int) -> Field:
    """Smooth noise with about `across` patches to a side."""
    coarse = Image.fromarray(rng.standard_normal((across, across), np.float32))
    return np.asarray(coarse.resize((size[0], size[1]), Image.Resampling.BICUBIC))


def _mix(first: Field | tuple[float, ...], second: tuple[float, ...], share: Field) -> Field:
    start = np.asarray(first, np.float32)
    return start + (np.asarray(second, np.float32) - start) * share[..., None]


def _lit(colour: Field, grid: _Grid, reach: Field, gloss: float) -> Field:
    """Shade a rounded body whose outline lies where `reach` is 1."""
    inside = np.minimum(reach, 1)
    slope = inside / np.maximum(np.hypot(grid.x, grid.y), 1e-6)
    facing = np.clip(slope * (LIGHT[0] * grid.x + LIGHT[1] * grid.y) + LIGHT[2] * np.sqrt(1 - inside**2), 0, 1)
    return np.asarray(colour * (0.56 + 0.46 * facing)[..., None] + gloss * facing[..., None] ** 36)


def _cover(reach: Field) -> Field:
    return np.clip((1 - reach) * len(reach) / 3, 0, 1)


def _sprite(colour: Field, cover: Field) -> Image.Image:
    return Image.fromarray(np.clip(np.dstack([colour, 255 * cover]), 0, 255).astype(np.uint8))


def _lay(picture: Image.Image, sprite: Image.Image, x: int, y: int, lift: int) -> None:
    """Paste `sprite` over its shadow, which falls `lift` pixels away."""
    margin = 3 * lift
    shadow = sprite.getchannel("A").crop((-margin, -margin, sprite.width + margin, sprite.height + margin))
    shadow = shadow.point(lambda alpha: alpha // 2).filter(ImageFilter.GaussianBlur(lift))
    picture.paste((28, 26, 40), (x - margin + lift, y - margin + lift), shadow)
    picture.paste(sprite, (x, y), sprite)
