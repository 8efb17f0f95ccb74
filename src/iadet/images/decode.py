"""An image file as displayed: upright, 8-bit RGB."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageFile, ImageOps

from iadet.errors import UnreadableImageError

ImageFile.LOAD_TRUNCATED_IMAGES = True


@dataclass(frozen=True)
class Header:
    width: int
    height: int
    captured_at: str | None = None
    note: str | None = None


def read_header(path: Path) -> Header:
    return Header(*load(path).size)


def load(path: Path, at_least: tuple[int, int] | None = None) -> Image.Image:
    """The displayed pixels. With `at_least`, they may be reduced down to that size, where that is quicker."""
    try:
        with path.open("rb") as file:
            return ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    except OSError as error:
        raise UnreadableImageError(path, str(error)) from error
