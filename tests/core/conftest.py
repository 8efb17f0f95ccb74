import pytest

from iadet import Project


@pytest.fixture
def project(photos):
    with Project(photos) as opened:
        opened.folder.scan()
        opened.add_classes("cat", "dog")
        yield opened
