"""TIFF files, from scans to microscope stacks."""

import logging
import math
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from iadet.images.stored import CUT_SHORT, TOO_LARGE, Stored, UnusableError, first_of
from iadet.images.tones import Plane, from_planes, opaque_value
from iadet.limits import MAX_PIXELS

MOST_SAMPLES = 4 * MAX_PIXELS
LEAST_OPAQUE_SHARE = 0.01
MOST_CHANNELS_LAST = 16
BLENDED = "{} channels are blended into one picture"

# Without a handler, its remarks on odd tags would go to the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def describe(file: IO[bytes]) -> Stored:
    with _open(file) as tiff:
        series = _pictures(tiff)
        page, pages = series[0].keyframe, _channel_pages(series[0])
        if _is_channels_last(series[0]):
            height, width, channels = series[0].shape
            if series[0].size > MOST_SAMPLES:
                raise UnusableError(TOO_LARGE)
            return Stored("TIFF", width, height, note=BLENDED.format(channels) if channels > 1 else None)
        stored = Stored("TIFF", page.imagewidth, page.imagelength)
        channels = len(pages) * page.samplesperpixel
        if stored.width * stored.height * channels * page.imagedepth > MOST_SAMPLES:
            raise UnusableError(TOO_LARGE)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))) > tiff.filehandle.size:
            stored.ends_well = False
        stored.set_orientation(page.tags.valueof("Orientation"))
        stored.set_time((page.tags.valueof("ExifTag") or {}).get("DateTimeOriginal"), page.tags.valueof("DateTime"))
        planes = sum(one.size // one.keyframe.size * one.keyframe.imagedepth for one in series) // len(pages)
        blended = len(pages) > 1 or len(page.extrasamples) > 0 or (_is_grey(page) and channels > 1)
        notes = [first_of(planes, "pages"), BLENDED.format(channels) if blended else None]
        stored.note = "; ".join(filter(None, notes)) or None
        return stored


def decode(file: IO[bytes]) -> Image.Image | None:
    """The first page, not yet turned. None for the colour models of print and video, which are Pillow's."""
    with _open(file) as tiff:
        series = _pictures(tiff)[0]
        page = series.keyframe
        if max(page.dataoffsets) >= tiff.filehandle.size:
            raise UnusableError(CUT_SHORT)
        if _is_channels_last(series):
            return from_planes(list(np.moveaxis(series.asarray(), 2, 0)), colour=False)
        if page.photometric == PHOTOMETRIC.PALETTE and page.bitspersample > 8:
            return from_planes(list(np.asarray(page.colormap)[:, page.asarray()]), colour=True)
        if not (_is_grey(page) or page.photometric == PHOTOMETRIC.RGB):
            return None
        # Each is (planar samples, depth, height, width, interleaved samples).
        arrays = [one.asarray(squeeze=False).reshape(page.shaped) for one in _channel_pages(series)]
        planes = [part[0, :, :, index] for array in arrays for part in array for index in range(part.shape[-1])]
        alpha = planes.pop() if _ends_in_alpha(page, planes[-1]) else None
        planes = [_brightness(plane, page) for plane in planes]
        return from_planes(planes, colour=not _is_grey(page), alpha=alpha)


def _open(file: IO[bytes]) -> tifffile.TiffFile:
    file.seek(0)
    # OME metadata may name other files; each file is an image of its own here.
    return tifffile.TiffFile(file, _multifile=False)


def _pictures(tiff: tifffile.TiffFile) -> list[tifffile.TiffPageSeries]:
    if not tiff.series:
        raise UnusableError(CUT_SHORT)
    return [one for one in tiff.series if not (one.keyframe.is_reduced or one.keyframe.is_mask)] or tiff.series[:1]


def _channel_pages(series: tifffile.TiffPageSeries) -> list[Any]:
    """The pages that hold the channels of the first plane."""
    axis = series.axes.find("C")
    stride = math.prod(series.shape[axis + 1 :]) // series.keyframe.size if axis >= 0 else 0
    indices = range(0, min(len(series), series.shape[axis] * stride), stride) if stride else [0]
    return [page for index in indices if (page := series[index]) is not None] or [series.keyframe]


def _is_channels_last(series: tifffile.TiffPageSeries) -> bool:
    """tifffile saves an array of (height, width, channels) that is no RGB as a page for each of its rows."""
    if series.kind != "shaped" or series.axes != "QYX":
        return False
    return series.shape[2] <= MOST_CHANNELS_LAST < min(series.shape[:2])


def _is_grey(page: tifffile.TiffPage) -> bool:
    return page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


def _ends_in_alpha(page: tifffile.TiffPage, last: Plane) -> bool:
    """Scientific writers tag any fourth channel as alpha. A true one is opaque somewhere."""
    tagged = page.extrasamples in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    return tagged and bool(np.mean(last == opaque_value(last)) >= LEAST_OPAQUE_SHARE)


def _brightness(plane: Plane, page: tifffile.TiffPage) -> Plane:
    if page.bitspersample < 8:
        plane = plane.astype(np.uint8) * (255 // (2**page.bitspersample - 1))
    if plane.dtype.kind == "c":
        plane = np.abs(plane)
    if "GDAL_NODATA" in page.tags and plane.dtype != np.uint8:
        plane = np.where(plane == page.nodata, np.float32("nan"), plane)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        plane = -plane if plane.dtype.kind == "f" else ~plane
    return plane
