from contextlib import ExitStack

import pytest
from format_samples import pictures

from iadet import Project


@pytest.fixture
def open_project(tmp_path):
    """Opens a new, scanned project on tmp_path/images, after adding the named pictures there."""
    with ExitStack() as stack:
        opened = []

        def new(*names, images=tmp_path / "images"):
            opened.append(stack.enter_context(Project(pictures(images, *names), tmp_path / f"project{len(opened)}")))
            opened[-1].folder.scan()
            return opened[-1]

        yield new
