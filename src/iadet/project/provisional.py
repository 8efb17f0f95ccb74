"""A new project that exists only if its first job succeeds."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from iadet.project.opening import locate


@contextmanager
def removed_on_failure(images: Path, project: Path | None) -> Iterator[None]:
    """If the block fails, remove the store and the folders that it made. Close the project inside the block."""
    layout = locate(images, project)
    is_new = not layout.store.exists()
    made = [folder for folder in (layout.cache, layout.root, *layout.root.parents) if not folder.exists()]
    try:
        yield
    except BaseException:
        # A server that started meanwhile may hold someone's work.
        if is_new and not layout.server_lock.exists():
            for file in layout.root.glob(f"{layout.store.name}*"):
                file.unlink()
            for folder in made:
                with suppress(OSError):
                    folder.rmdir()
        raise
