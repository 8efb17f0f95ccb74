"""Whether a file still holds the pixels that were labelled."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from iadet.errors import UnreadableImageError
from iadet.images.decode import content_digest, read_header
from iadet.images.scan import Found, look
from iadet.records import ImageRecord

WAS = "was:"
"""While an image is marked as changed, its digest names the labelled file, so that its return is noticed."""


class Content(NamedTuple):
    bytes: int
    digest: str | None


def labelled_content(record: ImageRecord) -> Content:
    if not (record.digest or "").startswith(WAS):
        return Content(record.bytes, record.digest)
    _, size, digest = str(record.digest).split(":")
    return Content(int(size), digest or None) if record.changed else Content(record.bytes, None)


def as_listed(record: ImageRecord) -> Found:
    return Found(record.path, record.bytes, record.modified_ns)


class Contents:
    """Reads the files of one folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._digests: dict[Found, str] = {}

    def digest(self, file: Found, *, remember: bool = True) -> str | None:
        """None if the file cannot be read, or is no longer as it was found."""
        if file in self._digests:
            return self._digests[file]
        with suppress(UnreadableImageError):
            digest = content_digest(self._root / file.path)
            if look(self._root, file.path) == file:
                if remember:
                    self._digests[file] = digest
                return digest
        return None

    def refreshed(self, record: ImageRecord, file: Found | None) -> ImageRecord:
        """The record of an image whose file is now `file`."""
        if file is None:
            return replace(record, missing=True)
        same_stamp = file[1:] == (record.bytes, record.modified_ns)
        now = replace(record, path=file.path, bytes=file.bytes, modified_ns=file.modified_ns, missing=False)
        if same_stamp and not (record.problem or record.changed):
            return now
        if record.width or record.problem:
            now = self.measured(now)
        if not record.revision:
            return replace(now, digest=None)
        if same_stamp and not record.changed:
            return now
        before = labelled_content(record)
        if before.digest:
            same = self.digest(file) == before.digest
        else:
            # It was never hashed, so its sizes are all that there is to go by.
            same = file.bytes == before.bytes and (now.width, now.height) == (record.width, record.height)
            same &= not (record.changed and record.bytes == before.bytes)
        marker = before.digest if same else f"{WAS}{before.bytes}:{before.digest or ''}"
        return replace(now, changed=not same, digest=marker)

    def measured(self, record: ImageRecord) -> ImageRecord:
        """With its header read anew. A labelled image keeps its size while it is unreadable."""
        try:
            header = read_header(self._root / record.path)
        except UnreadableImageError as error:
            record = replace(record, problem=error.cause)
            return record if record.revision else replace(record, width=0, height=0)
        return replace(
            record,
            width=header.width,
            height=header.height,
            captured_at=header.captured_at,
            note=header.note,
            problem=None,
        )
