"""Changes to classes and to many boxes, and what an annotator feels of them."""

from dataclasses import asdict

from iadet import Project
from timed.clock import SAME, TENFOLD, python
from timed.inputs import CLASSES, COMMON, RARE, labelled
from timed.running import beside_an_annotator, editing, says, serving

RENAME, RELABEL = "Rename a class", "Relabel 120 boxes"
MERGE, UNDO = "Merge a class that is in half the images", "Undo that"
DELETE = "Delete a class that is in one image of 20"


def run(count, kept, scratch):
    images, folder = labelled(count, kept, scratch)
    with Project(images, folder) as project:
        python(RENAME, SAME, lambda: project.change_class(CLASSES[1], name="other"))
        boxes = project.find_boxes(COMMON, limit=120)
        python(RELABEL, SAME, lambda: project.relabel_boxes(boxes, "other"))
        edit = python(MERGE, TENFOLD, lambda: project.merge_class(COMMON, "other"))
        python(UNDO, TENFOLD, lambda: project.undo_edit(edit.batch))
        python(DELETE, TENFOLD, lambda: project.delete_class(RARE))
        boxes = list(map(asdict, project.find_boxes(COMMON, limit=120)))

    with serving(images, folder) as server:
        server.time(RENAME, SAME, lambda: server.call("PATCH /classes/2", name="another"))
        server.time(RELABEL, SAME, lambda: server.call("POST /boxes/relabel", boxes=boxes, label="another"))
        server.time(DELETE, TENFOLD, lambda: server.call("DELETE /classes/3"))
        edit = server.time(MERGE, TENFOLD, lambda: server.call("POST /classes/1/merge", into=2)).json()
        server.time(UNDO, TENFOLD, lambda: server.call(f"POST /batches/{edit['batch']}/undo"))
        with editing(server) as editor:
            editor.press("Shift+R")
            editor.page.locator(".crops button").nth(119).wait_for()
            editor.press("Control+a", "c")
            editor.page.keyboard.type("another")
            editor.does(RELABEL, SAME, "Enter", says("Changed "))
            editor.press("Escape")
            editor.button(f"Edit the class {CLASSES[4]}").click()
            editor.button("Delete…").click()
            editor.does(DELETE, TENFOLD, editor.button("Delete").click, says("Deleted "))
        with beside_an_annotator(server, "the merge"):
            server.time(
                "The merge beside that annotator", TENFOLD, lambda: server.call("POST /classes/1/merge", into=2)
            )
