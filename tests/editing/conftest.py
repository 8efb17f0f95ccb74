import pytest

from iadet.project import Project


@pytest.fixture
def project(photos):
    with Project(photos) as opened:
        opened.folder.scan()
        yield opened
