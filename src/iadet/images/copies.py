"""Copies of images for a trainer, which must see the pixels that were labelled."""

import shutil
from pathlib import Path

from iadet.images import png
from iadet.images.decode import Source, opened

LOSSY_FORMATS = ("JPEG", "HEIF", "AVIF")
LONGEST_JPEG_SIDE = 65_500
SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}


def copy_suffix(path: Path) -> str:
    """The suffix for the file that `write_upright_copy` makes: the image's own, if that fits."""
    with opened(path) as source:
        fitting = SUFFIXES[_copy_format(source)]
    return path.suffix if path.suffix.lower() in fitting else fitting[0]


def write_upright_copy(source: Path, target: Path) -> None:
    """An upright 8-bit JPEG or PNG is copied byte for byte; any other file is written as displayed."""
    with opened(source) as original:
        kind = _copy_format(original)
        same = original.stored.needs_no_conversion and original.stored.format == kind
        same = same and not (kind == "PNG" and png.has_late_exif(original.rewound()))
        pixels = None if same else original.pixels()
    if pixels is None:
        shutil.copyfile(source, target)
    elif kind == "JPEG":
        pixels.save(target, kind, quality=95, subsampling=0)
    else:
        pixels.save(target, kind, compress_level=3)


def _copy_format(source: Source) -> str:
    return "JPEG" if source.stored.format in LOSSY_FORMATS and max(source.size) <= LONGEST_JPEG_SIDE else "PNG"
