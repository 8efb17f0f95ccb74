"""Pictures that a browser can show."""

import io
from pathlib import Path

from iadet.images.decode import load


def preview(path: Path) -> tuple[bytes, str]:
    """The displayed picture, perhaps reduced, and its media type."""
    encoded = io.BytesIO()
    load(path).save(encoded, "JPEG", quality=92)
    return encoded.getvalue(), "image/jpeg"
