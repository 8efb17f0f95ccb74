"""A project that is named only for its model."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from iadet.layout import Layout
from iadet.models.stored import find_project, layout_of
from iadet.store import Store
from iadet.store.backups import open_backed_up


@contextmanager
def project_at(path: Path) -> Iterator[tuple[Layout, Store]]:
    """`path` is the project's own folder or its folder of images."""
    root = find_project(path)
    store = open_backed_up(Layout(root.parent, root))  # only the store knows where the images are
    with closing(store.db):
        yield layout_of(root, store), store
