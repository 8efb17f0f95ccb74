"""What a file's header says, in the same terms for every format."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from PIL import Image
from PIL.ExifTags import IFD, Base

from iadet.limits import MAX_PIXELS

CUT_SHORT = "the file is cut short"
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 1_000_000} megapixels"
# Pillow turns a picture by this tag and browsers do not, so a file that has it is never handed on as it is.
XMP_TURN = re.compile(rb'tiff:Orientation(="|>)[2-8]')


class UnusableError(Exception):
    """A cause in words for the user. `decode` adds the file's name."""


@dataclass(slots=True)
class Stored:
    """The picture as the file holds it, before any turn."""

    format: str
    width: int = 0
    height: int = 0
    orientation: int = 1
    captured_at: str | None = None
    note: str | None = None
    ends_well: bool = True
    """If not, only decoding can tell whether the picture is all there."""
    plain: bool = False
    """One picture of 8-bit RGB or grey, which every program decodes alike."""
    deep: bool = False
    """More than 8 bits a sample."""

    @property
    def needs_no_conversion(self) -> bool:
        return self.plain and self.ends_well and self.orientation == 1

    def take_exif(self, block: bytes) -> None:
        # Damaged metadata is common, fails in many ways, and is no reason to refuse the picture.
        with suppress(Exception):
            exif = Image.Exif()
            exif.load(block)
            self.set_orientation(exif.get(Base.Orientation))
            camera = exif.get_ifd(IFD.Exif)
            self.set_time(
                camera.get(Base.DateTimeOriginal), camera.get(Base.DateTimeDigitized), exif.get(Base.DateTime)
            )

    def set_orientation(self, value: object) -> None:
        self.orientation = int(value) if isinstance(value, int) and 1 <= value <= 8 else 1

    def set_time(self, *candidates: object) -> None:
        """Take the first that is a real time; cameras with no clock write zeros or blanks."""
        for text in candidates:
            with suppress(ValueError):
                year, month, day, hour, minute, second = map(int, re.findall(r"[0-9]{1,4}", str(text))[:6])
                self.captured_at = datetime(year, month, day, hour, minute, second).isoformat()
                return


def first_of(count: int, what: str) -> str | None:
    return f"only the first of {count} {what} is shown" if count > 1 else None
