"""Starting, scanning, the status, and backups."""

from contextlib import ExitStack

import iadet
from iadet import Project
from timed.clock import SAME, TENFOLD, Timer, command, python
from timed.inputs import labelled
from timed.running import browsing, serving

FIRST = "From the command to a new project's first image"


def run(count, kept, scratch):
    images, project = labelled(count, kept, scratch)
    command("`iadet --help`", SAME, "--help", repeat=5)
    with browsing() as editor, ExitStack() as stack:

        def start(name):
            editor.server = stack.enter_context(serving(images, scratch / name, settled=False))
            return editor.server

        editor.time(FIRST, SAME, lambda: start("page") and editor.open())
        stack.close()
        over_http = Timer("HTTP", lambda: [editor.server.process])
        over_http(FIRST, SAME, lambda: start("http").next())

    with Project(images, scratch / "new") as opened:
        python("First scan", TENFOLD, opened.folder.scan)
        python("Scan with nothing changed", TENFOLD, opened.folder.scan)
        python("Read every header", TENFOLD, lambda: opened.folder.measure_all(range(1, count + 1)))
        moved = (images / "new").rename(images / "moved")
        try:
            assert python("Scan after a tenth was moved", TENFOLD, opened.folder.scan).renamed
        finally:
            moved.rename(images / "new")

    command("Status, with a scan", TENFOLD, "status", images, "--project", project)
    with Project(images, project) as opened:
        python("Status, with a scan", TENFOLD, opened.status)
        python("Back up", TENFOLD, opened.back_up)
    command("Back up", TENFOLD, "backups", images, "--project", project, "--take")
    command("Restore", TENFOLD, "restore", images, "--project", project)
    python("Restore", TENFOLD, lambda: iadet.restore(images, project))
