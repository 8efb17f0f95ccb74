import os
from pathlib import Path

import pytest

from iadet import Box, Project


@pytest.fixture
def labelled(photos):
    """The photos, with a cat on 0.png and a backup of that."""
    with Project(photos) as project:
        project.save("0.png", [Box("cat", (1, 2, 30, 40))])
    return photos


@pytest.fixture
def with_frail_learner(tmp_path):
    """An environment in which `--learner frail` is installed as a plug-in."""
    package = tmp_path / "plugins" / "frail-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: frail\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[iadet.learners]\nfrail = frail_learner:Frail\n")
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(package.parent), str(Path(__file__).parent)])}
