"""Sizes past which input is refused. docs/limits.md states them."""

MAX_PIXELS = 400_000_000
MAX_BOXES_PER_IMAGE = 50_000
MAX_CLASSES = 10_000
MAX_NAME_LENGTH = 200
MAX_REQUEST_BYTES = 32 * 2**20
MAX_LABEL_FILE_BYTES = 2 * 2**30
MAX_CACHE_BYTES = 4 * 2**30
