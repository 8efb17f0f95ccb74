"""Faults that the user can act on. Each message names the thing at fault and the cause."""

OUT_OF_MEMORY_WORDS = ("out of memory", "can't allocate memory", "_alloc_failed")
"""As CUDA and MPS, torch's CPU allocator, and cuBLAS and cuDNN put it."""


class IadetError(Exception):
    """Shown to the user as one message, with no traceback."""


class InputError(IadetError):
    """A file, option or request that cannot be used. Nothing was changed."""


class UnreadableImageError(InputError):
    """An image file that cannot be shown."""

    def __init__(self, path: object, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.path, self.cause = path, cause


class NotFoundError(InputError):
    """No such image, class or revision."""


class StaleRevisionError(InputError):
    """The image was saved by someone else after the caller read it."""


class StorageError(IadetError):
    """The project's files cannot be read or written."""


class ModelError(IadetError):
    """A model cannot be fetched, loaded or run."""


def first_line(error: Exception) -> str:
    """Of a library's message, which may run to pages, or be empty."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or any(words in str(error).lower() for words in OUT_OF_MEMORY_WORDS)
