"""A PNG file's structure. Pillow decodes the whole picture to look for its orientation."""

import io
import itertools
import struct
import zlib
from collections.abc import Iterator
from typing import IO

from iadet.images.stored import CUT_SHORT, XMP_TURN, Stored, UnusableError, first_of

SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB = 0, 2
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
TAIL_BYTES = 256
MOST_TAG_BYTES = 2**20


def describe(file: IO[bytes]) -> Stored:
    stored = Stored("PNG")
    for kind, length in _chunks(file):
        if kind == b"IDAT":
            break
        if kind == b"IHDR":
            stored.width, stored.height, bits, colour = struct.unpack(">IIBB", file.read(10))
            stored.plain, stored.deep = bits == 8 and colour in (GREY, RGB), bits == 16
        elif kind == b"eXIf":
            stored.take_exif(file.read(min(length, MOST_TAG_BYTES)))
        elif kind == b"acTL":
            stored.plain, stored.note = False, first_of(int.from_bytes(file.read(4), "big"), "frames")
        elif kind == b"tRNS" or (kind == b"iTXt" and XMP_TURN.search(file.read(min(length, MOST_TAG_BYTES)))):
            stored.plain = False
    file.seek(max(0, file.seek(0, io.SEEK_END) - TAIL_BYTES))
    stored.ends_well = b"IEND\xaeB`\x82" in file.read()
    return stored


def without_metadata(data: bytes) -> bytes:
    """The same pixels, with no profile, gamma or tag by which a browser would alter them."""
    file, kept = io.BytesIO(data), [SIGNATURE]
    for kind, length in _chunks(file):
        if kind in PIXEL_CHUNKS:
            chunk = data[file.tell() - 8 : file.tell() + length + 4]
            if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:], "big"):
                raise UnusableError("the file is damaged")
            kept.append(chunk)
    return b"".join(kept)


def has_late_exif(file: IO[bytes]) -> bool:
    """Browsers ignore EXIF that follows the pixels, but Pillow turns the picture by it."""
    return b"eXIf" in itertools.dropwhile(b"IDAT".__ne__, (kind for kind, _ in _chunks(file)))


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Kind and length of each chunk, with `file` at the chunk's body."""
    position, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        file.seek(position)
        head = file.read(8)
        if len(head) < 8 or not head[4:].isalnum():
            raise UnusableError(CUT_SHORT)
        length, kind = struct.unpack(">I4s", head)
        yield kind, length
        position += length + 12
