"""From any depth and any channels to 8-bit RGB."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageOps

Plane = NDArray[Any]

BACKDROP = (128, 128, 128)
"""What shows through transparency. Both black and white objects stand out from it."""
TINTS = ("#ff0000", "#00ff00", "#0000ff", "#ff00ff", "#00ffff", "#ffff00", "#ffffff")
MOST_SAMPLES = 250_000
BULK_PERCENTILE, HEADROOM = 99.5, 4
BAND_PIXELS = 4_000_000


def to_rgb(image: Image.Image) -> Image.Image:
    """Any 8-bit Pillow mode. RGB and grey keep their stored values, whatever their profile."""
    if image.has_transparency_data:
        image = image.convert("RGBA")
        flat = Image.new("RGB", image.size, BACKDROP)
        # Some writers leave the alpha channel all zero.
        flat.paste(image, mask=image if image.getbbox() else None)
        return flat
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        from PIL import ImageCms

        try:
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass
    return image if image.mode == "RGB" else image.convert("RGB")


def from_planes(planes: Sequence[Plane], *, colour: bool, alpha: Plane | None = None) -> Image.Image:
    """With `colour`, the first three planes are red, green and blue, and keep their balance.

    Any other plane is a measurement of its own, with its own range and tint.
    """
    together = 3 if colour else 0
    bands = _to_8_bits(planes[:together]) + [_to_8_bits([plane])[0] for plane in planes[together:]]
    if len(bands) == 1:
        image = bands[0].convert("RGB")
    elif len(bands) == 2:
        image = Image.merge("RGB", (bands[1], bands[0], bands[1]))
    else:
        image = Image.merge("RGB", bands[:3])
        for index, band in enumerate(bands[3:], 3):
            image = ImageChops.lighter(image, ImageOps.colorize(band, "black", TINTS[index % len(TINTS)]))
    if alpha is not None:
        image.putalpha(_scaled(alpha, 0, opaque_value(alpha)))
    return to_rgb(image)


def opaque_value(alpha: Plane) -> float:
    return float(np.iinfo(alpha.dtype).max) if alpha.dtype.kind in "iu" else 1.0


def _to_8_bits(planes: Sequence[Plane]) -> list[Image.Image]:
    if all(plane.dtype == np.uint8 for plane in planes):
        return [Image.fromarray(plane) for plane in planes]
    low, high = _useful_range(planes)
    return [_scaled(plane, low, high) for plane in planes]


def _useful_range(planes: Sequence[Plane]) -> tuple[float, float]:
    """The values that become black and white.

    Medians of 3 x 3 pixels ignore hot and dead pixels but, unlike a percentile, not a few small bright objects.
    A larger glare may push the rest of the picture down to a quarter of the range, and no further.
    """
    values = np.concatenate([_medians(plane) for plane in planes])
    values = values[np.isfinite(values)]
    if not len(values) or values.min() == values.max():
        # A flat field with thin lines or dots: they are the picture.
        finite = [kept for plane in planes if len(kept := plane[np.isfinite(plane)])] or [np.zeros(1)]
        return min(float(kept.min()) for kept in finite), max(float(kept.max()) for kept in finite)
    low, bulk, high = map(float, np.percentile(values, [0, BULK_PERCENTILE, 100]))
    return low, min(high, low + HEADROOM * (bulk - low)) if bulk > low else high


def _medians(plane: Plane) -> NDArray[np.float64]:
    if min(plane.shape) < 3:
        return plane.ravel().astype(np.float64)
    step = math.ceil(math.sqrt(plane.size / MOST_SAMPLES))
    windows = np.lib.stride_tricks.sliding_window_view(plane, (3, 3))[::step, ::step]
    return np.sort(windows.astype(np.float64).reshape(-1, 9))[:, 4]


def _scaled(plane: Plane, low: float, high: float) -> Image.Image:
    gain = 255 / (high - low) if high > low else 0.0
    result = np.empty(plane.shape, np.uint8)
    rows = max(1, BAND_PIXELS // plane.shape[1])
    for top in range(0, len(plane), rows):
        band = plane[top : top + rows].astype(np.result_type(plane.dtype, np.float32))
        with np.errstate(all="ignore"):
            # Unlike clip, fmax turns NaN into black.
            result[top : top + rows] = np.fmin(np.fmax((band - low) * gain + 0.5, 0), 255)
    return Image.fromarray(result)
