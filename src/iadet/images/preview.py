"""Pictures that a browser can show."""

import io
from pathlib import Path

from PIL import Image

from iadet.images.decode import opened

LONGEST_SIDE = 4096
SHORTEST_SIDE = 64
"""A strip's short side is not reduced below this, so the picture must be drawn at the image's own size."""
MOST_LOSSLESS_PIXELS = 1_500_000


def preview(path: Path) -> tuple[bytes, str]:
    """The displayed picture, halved until it fits LONGEST_SIDE, and its media type."""
    with opened(path) as source:
        stored, (width, height) = source.stored, source.size
        if stored.needs_no_conversion and max(width, height) <= LONGEST_SIDE:
            return source.without_metadata(), f"image/{stored.format.lower()}"
        factor = 1 << ((max(width, height) - 1) // LONGEST_SIDE).bit_length()
        across, down = (min(factor, max(1, side // SHORTEST_SIDE)) for side in source.size)
        image = source.pixels((width // across, height // down))
    # The decoder may have done some of the reducing.
    rest = (max(1, round(across * image.width / width)), max(1, round(down * image.height / height)))
    image = image if rest == (1, 1) else image.reduce(rest)
    return encode(image, lossless=stored.format != "JPEG" and image.width * image.height <= MOST_LOSSLESS_PIXELS)


def encode(image: Image.Image, *, lossless: bool = False) -> tuple[bytes, str]:
    encoded = io.BytesIO()
    if lossless:
        image.save(encoded, "PNG", compress_level=1)
    else:
        image.save(encoded, "JPEG", quality=92, subsampling=0)
    return encoded.getvalue(), "image/png" if lossless else "image/jpeg"
