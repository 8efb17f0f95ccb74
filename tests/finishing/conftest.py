import pytest
from finishing_inputs import install, write_pictures

from iadet import Project
from iadet.store.scratch import skip_syncing


@pytest.fixture
def truth(tmp_path):
    return write_pictures(tmp_path / "squares", 60)


@pytest.fixture
def project(truth, tmp_path, monkeypatch):
    install(tmp_path / "plugins", monkeypatch)
    with Project(tmp_path / "squares") as opened:
        skip_syncing(opened.store.db)
        opened.folder.scan()
        opened.add_classes("red", "blue")
        yield opened


@pytest.fixture
def begun(project, truth):
    """The first 20 images are done."""
    for path in sorted(truth)[:20]:
        project.save(path, truth[path])
    return project
