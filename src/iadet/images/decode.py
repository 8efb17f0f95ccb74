"""An image file as displayed: upright, 8-bit RGB."""

import hashlib
import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, UnidentifiedImageError

from iadet.errors import UnreadableImageError
from iadet.images import jpeg, png
from iadet.images.stored import CUT_SHORT, TOO_LARGE, Stored, UnusableError, first_of
from iadet.images.tones import from_planes, to_rgb
from iadet.limits import MAX_PIXELS

CANNOT_OPEN = "cannot be opened"
"""Starts each cause that lies outside the file, and so may pass while the file stays the same."""
NEEDS_HEIC = f"{CANNOT_OPEN} without the HEIC extra: pip install 'iadet[heic]'"
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
LARGE_PIXELS = 50_000_000
"""Larger images are decoded one at a time, since the page asks for several pictures at once."""

_decoding_large = threading.Lock()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class Header:
    """The displayed size, and what else can be known without decoding."""

    width: int
    height: int
    captured_at: str | None = None
    """ISO 8601, on the camera's clock."""
    note: str | None = None
    """What the picture leaves out of the file, or how it was put together."""
    orientation: int = 1
    """The EXIF turn, 1 to 8, from the stored pixels to the displayed ones."""


def read_header(path: Path | str) -> Header:
    """Decodes no pixels, unless the file lacks its end and may be cut short."""
    with opened(path) as source:
        stored = source.stored
        if not stored.ends_well:
            source.pixels((1, 1))
        return Header(*source.size, stored.captured_at, stored.note, stored.orientation)


def load(path: Path, at_least: tuple[int, int] | None = None) -> Image.Image:
    """The displayed pixels. With `at_least`, they may be reduced down to that size, where that is quicker."""
    with opened(path) as source:
        return source.pixels(at_least)


def content_digest(path: Path) -> str:
    """Names a file's content. Editing the keywords or dates of a JPEG or PNG leaves it the same."""
    with opened(path) as source:
        if source.stored.format in ("JPEG", "PNG") and source.stored.ends_well:
            digest = hashlib.sha256(source.without_metadata())
            digest.update(bytes([source.stored.orientation]))
        else:
            digest = hashlib.file_digest(source.rewound(), "sha256")
        return digest.hexdigest()[:32]


@contextmanager
def opened(path: Path | str) -> Iterator["Source"]:
    """Whatever goes wrong in the block becomes an UnreadableImageError."""
    try:
        with io.FileIO(path) as file:
            yield Source(io.BufferedReader(file, 4096))
    except Exception as error:  # decoders answer damaged input with errors of every kind
        raise UnreadableImageError(path, _cause(error)) from error


class Source:
    """An open image file. Its format is told by its content, whatever its name says."""

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self.stored = stored = _describe(file)
        if not stored.width or not stored.height:
            raise UnusableError("the file is damaged")
        if stored.width * stored.height > MAX_PIXELS:
            raise UnusableError(TOO_LARGE)
        self.size = self._turned((stored.width, stored.height))

    def rewound(self) -> io.BufferedReader:
        self._file.seek(0)
        return self._file

    def without_metadata(self) -> bytes:
        data = self.rewound().read()
        strip = {"JPEG": jpeg.without_metadata, "PNG": png.without_metadata}.get(self.stored.format)
        return strip(data) if strip else data

    def pixels(self, at_least: tuple[int, int] | None = None) -> Image.Image:
        with _decoding_large if self.size[0] * self.size[1] > LARGE_PIXELS else nullcontext():
            return self._decode(at_least)

    def _decode(self, at_least: tuple[int, int] | None) -> Image.Image:
        image = None
        if self.stored.format == "TIFF":
            from iadet.images import tiff

            if (image := tiff.decode(self._file)) is None:
                # Pillow turns a TIFF as it loads it.
                return _bare(self._with_pillow(None))
        elif self.stored.deep:
            image = _deep_png(self.rewound().read())
        else:
            image = self._with_pillow(at_least)
        turn = TURNS.get(self.stored.orientation)
        return _bare(image if turn is None else image.transpose(turn))

    def _with_pillow(self, at_least: tuple[int, int] | None) -> Image.Image:
        file: IO[bytes] = self.rewound()
        is_jpeg = self.stored.format == "JPEG"
        if is_jpeg:
            # Pillow refuses some pictures for their metadata alone; only CMYK needs its profile.
            data = file.read() if self.stored.ends_well else jpeg.mended(file.read())
            file = io.BytesIO(jpeg.without_metadata(data) if self.stored.plain else data)
        elif self.stored.format == "PNG" and self.stored.ends_well:
            file = io.BytesIO(self.without_metadata())
        image = Image.open(file, formats=[self.stored.format])
        if at_least and is_jpeg:
            image.draft(None, self._turned((max(1, at_least[0]), max(1, at_least[1]))))
        image.load()
        return to_rgb(image)

    def _turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.stored.orientation >= 5 else size


def _describe(file: IO[bytes]) -> Stored:
    start = file.read(64)
    if start.startswith(jpeg.SIGNATURE):
        return jpeg.describe(file)
    if start.startswith(png.SIGNATURE):
        return png.describe(file)
    if start.startswith(TIFF_SIGNATURES):
        from iadet.images import tiff

        return tiff.describe(file)
    if not start:
        raise UnusableError("the file is empty")
    formats = ["WEBP", "BMP", "GIF", "AVIF"]
    brands = start[8 : int.from_bytes(start[:4], "big")] if start[4:8] == b"ftyp" else b""
    if (b"hei" in brands or b"hev" in brands) and b"avi" not in brands:
        _register_heic()
        formats = ["HEIF"]
    return _describe_with_pillow(file, formats)


def _describe_with_pillow(file: IO[bytes], formats: list[str]) -> Stored:
    length = file.seek(0, io.SEEK_END)
    image = Image.open(file, formats=formats)
    stored = Stored(str(image.format), *image.size, note=first_of(getattr(image, "n_frames", 1), "frames"))
    stored.take_exif(image.info.get("exif") or b"")
    if stored.format == "WEBP":
        stored.plain = image.mode == "RGB" and not stored.note and "icc_profile" not in image.info
    elif stored.format == "BMP":
        file.seek(2)
        stored.ends_well = int.from_bytes(file.read(4), "little") <= length
    return stored


def _register_heic() -> None:
    try:
        import pillow_heif
    except ImportError:
        raise UnusableError(NEEDS_HEIC) from None
    pillow_heif.register_heif_opener()


def _deep_png(data: bytes) -> Image.Image:
    """Pillow keeps only the upper 8 bits of 16-bit colour."""
    import imagecodecs

    planes = list(np.moveaxis(np.atleast_3d(imagecodecs.png_decode(png.without_metadata(data))), 2, 0))
    alpha = planes.pop() if len(planes) in (2, 4) else None
    return from_planes(planes, colour=len(planes) == 3, alpha=alpha)


def _bare(image: Image.Image) -> Image.Image:
    """With no profile or tag left, whatever is saved from the image shows just these pixels."""
    if image.format not in (None, "JPEG", "PNG", "TIFF"):
        image = image.copy()  # a reader such as WebP's keeps state of its own in `info`
    image.info = {}
    return image


def _cause(error: Exception) -> str:
    if isinstance(error, UnusableError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError):
        return TOO_LARGE
    if isinstance(error, UnidentifiedImageError):
        return "not an image, or damaged"
    if isinstance(error, MemoryError):
        return f"{CANNOT_OPEN} (not enough memory)"
    if isinstance(error, OSError) and error.strerror:
        return f"{CANNOT_OPEN} ({error.strerror})"
    return CUT_SHORT if "truncated" in str(error).lower() else "the file is damaged"
