"""A JPEG file's structure. Reading it here is several times quicker than opening it with Pillow."""

import io
import re
import struct
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import Image

from iadet.images.stored import CUT_SHORT, XMP_TURN, Stored, UnusableError

SIGNATURE = b"\xff\xd8\xff"
END = b"\xff\xd9"
SCAN, EXIF_OR_XMP, PROGRESSIVE = 0xDA, 0xE1, 0xC2
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
FRAMES_THAT_BROWSERS_READ = (0xC0, 0xC1, PROGRESSIVE)
# All application segments and comments, but for JFIF and Adobe, which say how the colours are coded.
METADATA = frozenset(range(0xE1, 0xEE)) | {0xEF, 0xFE}
TAIL_BYTES = 256
MOST_SEGMENTS = 100_000
ROWS_THAT_MAY_LACK, DETAIL_THAT_MAY_LACK, BYTES_THAT_MAY_LACK = 0.05, 0.25, 256


def describe(file: IO[bytes]) -> Stored:
    stored, exif_seen, turned_by_xmp, pixels_start = Stored("JPEG"), False, False, 0
    for marker, start, end in _segments(file):
        if marker in FRAMES:
            bits, stored.height, stored.width, channels = struct.unpack(">BHHB", file.read(6))
            if bits != 8:
                raise UnusableError("a JPEG of more than 8 bits; convert it to TIFF")
            stored.plain = marker in FRAMES_THAT_BROWSERS_READ and channels in (1, 3)
        elif marker == EXIF_OR_XMP:
            body = file.read(end - start - 4)
            if not body.startswith(b"Exif\0"):
                turned_by_xmp |= bool(XMP_TURN.search(body))
            elif not exif_seen:
                exif_seen = True
                stored.take_exif(body)
        pixels_start = end
    stored.plain &= not turned_by_xmp
    file.seek(max(pixels_start, file.seek(0, io.SEEK_END) - TAIL_BYTES))
    if END not in file.read():
        # Phones put videos and depth maps after the picture.
        file.seek(pixels_start)
        stored.ends_well = END in file.read()
    return stored


def without_metadata(data: bytes) -> bytes:
    """The same pixels, with no profile or tag by which a browser would alter them."""
    kept, position = [], 0
    for marker, start, end in _segments(io.BytesIO(data)):
        if marker in METADATA:
            kept.append(data[position:start])
            position = end
    return b"".join([*kept, data[position:]])


def mended(data: bytes) -> bytes:
    """A file that lacks its end, closed so that it decodes. It is refused if it lacks more than a little."""
    # A copy in progress may have its full length already, in zeros.
    data = data.rstrip(b"\0").removesuffix(b"\xff")
    segments = list(_segments(io.BytesIO(data)))
    frame, frame_start, _ = next(segment for segment in segments if segment[0] in FRAMES)
    scans = data[segments[-1][1] :]
    if frame == PROGRESSIVE:
        lacking, allowed = _unrefined_share(scans, channels=data[frame_start + 9]), DETAIL_THAT_MAY_LACK
    else:
        lacking, allowed = _blank_share(data + END), ROWS_THAT_MAY_LACK
    if lacking > allowed and len(scans) * lacking > BYTES_THAT_MAY_LACK * (1 - lacking):
        raise UnusableError(CUT_SHORT)
    return data + END


def _segments(file: IO[bytes]) -> Iterator[tuple[int, int, int]]:
    """Marker, start and end of each segment up to the first scan, with `file` at the segment's body."""
    position = 2
    for _ in range(MOST_SEGMENTS):
        file.seek(position)
        head = file.read(4)
        if len(head) < 4:
            raise UnusableError(CUT_SHORT)
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # padding, which decoders pass over
            position += 1
            continue
        end = position + 2 + max(2, head[2] << 8 | head[3])
        yield head[1], position, end
        if head[1] == SCAN:
            return
        position = end
    raise UnusableError("the file is damaged")


def _blank_share(data: bytes) -> float:
    """The decoder leaves mid-grey the rows for which it had no data."""
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    image.draft(None, (1, 1))
    rows = np.asarray(image, np.int16).reshape(image.height, -1)
    painted = np.flatnonzero((np.abs(rows - 128) > 1).any(axis=1))
    return 1 - (int(painted[-1]) + 1) / image.height if len(painted) else 1.0


def _unrefined_share(scans: bytes, channels: int) -> float:
    """A progressive file loses detail, not rows: the share of coefficients whose last scan never began."""
    refined: set[tuple[int, int]] = set()
    for found in re.finditer(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]", scans):
        body = scans[found.end() : found.end() + found[0][3] - 2]
        if len(body) == found[0][3] - 2 and body[-1] & 0x0F == 0:
            refined.update((channel, k) for channel in body[1:-3:2] for k in range(body[-3], body[-2] + 1))
    return 1 - len(refined) / (64 * channels)
