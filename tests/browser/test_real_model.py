"""The whole loop, with the default learner on its pretrained weights."""

import json

from serving import eventually

from browser.driving import near
from iadet.boxes import best_overlap, stack


def use_help_inside_the_first_image(editor, truth):
    """Before any label exists: one click gives a lemon's box, and from that the rest are found."""
    first, *others = [box.box for box in truth if box.label == "lemon"]
    eventually(lambda: editor.read("state.doc.view.predicted"), 600)
    editor.page.reload()  # the stage may still hold the boxes of a glance
    editor.settle().press("Delete", "2")
    editor.click((first[0] + first[2]) / 2, (first[1] + first[3]) / 2, holding="Shift")
    ((label, box),) = eventually(lambda: editor.boxes)
    assert label == "lemon"
    assert best_overlap(stack([first]), stack([box])) >= 0.5

    editor.press("f")
    editor.until("state.found !== null")
    found = stack(box for label, box in editor.proposals if label == "lemon")
    assert best_overlap(stack(others), found).min() >= 0.5


def test_a_model_learns_from_drawn_boxes_and_its_accepted_proposals_reach_the_export(samples, serve, open_editor):
    truth, server = samples[1], serve(learner="default")
    editor = open_editor(server)
    use_help_inside_the_first_image(editor, truth[editor.path])
    for _ in range(3):
        editor.press("Delete")
        for box in truth[editor.path]:
            editor.press("1" if box.label == "apple" else "2")
            editor.click(*box.box[:2], holding="Alt")
            editor.click(*box.box[2:])
        # With a box selected no late proposal comes, which would have the page ask for a second Space.
        editor.press("j")
        editor.page.wait_for_timeout(300)
        editor.go("Space")

    path, true_boxes = editor.path, stack(box.box for box in truth[editor.path])

    def shows_most_objects():
        editor.press("m")
        shown = stack(box for _, box in editor.proposals)
        return (best_overlap(true_boxes, shown) >= 0.5).mean() > 0.5

    eventually(shows_most_objects, 600)
    proposals = editor.see_proposals()
    image_id = editor.id
    editor.go("Space")
    assert {box["origin"] for box in editor.saved(image_id)["boxes"]} == {"accepted"}

    editor.expected_errors.append("net::ERR_")
    server.stop()
    editor.says("The server is not answering")
    editor.server = serve()
    editor.until("!state.outage")
    editor.button("Export").click()
    with editor.page.expect_download() as download:
        editor.button("Download").click()
    coco = json.loads(download.value.path().read_text())
    assert len(coco["images"]) == 4
    names = {category["id"]: category["name"] for category in coco["categories"]}
    (exported,) = [image["id"] for image in coco["images"] if image["file_name"] == path]
    found = [(names[a["category_id"]], a["bbox"]) for a in coco["annotations"] if a["image_id"] == exported]
    assert near([(name, [x, y, x + w, y + h]) for name, (x, y, w, h) in found], proposals, within=0.02)
