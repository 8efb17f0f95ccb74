"""A backup that is taken while another process keeps saving."""

import time

from iadet import Box, Project
from iadet.store import database


def test_a_backup_ends_although_every_step_is_overtaken_by_a_save(project, monkeypatch):
    """The steps are larger than the copy's page cache, so an abandoned one is in the file."""
    project.store.settings.set("ballast", "x" * 2**24)
    with Project(project.layout.images) as server, monkeypatch.context() as patch:
        sides = list(range(10, 60))
        patch.setattr(database, "PAGES_PER_STEP", 1000)
        patch.setattr(time, "sleep", lambda _: server.save("1.png", [Box("cat", (1, 1, 9, sides.pop()))]))
        backup = project.back_up()
        patch.undo()
        saved = server.image("1.png").boxes
    assert 40 < len(sides) < 50
    (restored := project.layout.images.parent / "restored").mkdir()
    backup.rename(restored / project.layout.store.name)
    with Project(project.layout.images, restored) as copy:
        assert copy.image("1.png").boxes == saved
