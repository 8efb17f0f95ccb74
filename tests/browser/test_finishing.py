"""When to stop, labelling the rest and finding mistakes, with a real worker whose learner finds coloured squares."""

import json
import re
from dataclasses import replace

import pytest
from finishing_inputs import install, write_pictures
from playwright.sync_api import expect
from serving import eventually

from browser.driving import near
from iadet.project import Project


@pytest.fixture
def truth(tmp_path, monkeypatch):
    install(tmp_path / "plugins", monkeypatch)
    return write_pictures(tmp_path / "squares", 48)


@pytest.fixture
def folder(truth, tmp_path):
    return tmp_path / "squares"


def label(folder, boxes_by_path):
    with Project(folder) as project:
        project.folder.scan()
        project.add_classes("red", "blue")
        for path, boxes in boxes_by_path.items():
            project.save(path, boxes)


def test_the_estimate_gives_its_reason_and_then_its_figures(truth, serve, open_editor):
    server = serve("red,blue", "spotter", ["--order", "random"])
    editor = open_editor(server)
    editor.press("Shift+P")
    editor.says("No estimate. Too few random images are done: 0 of 20.")
    editor.press("Escape")
    for _ in range(24):
        image = eventually(lambda: (view := server.next())["predicted"] and view)
        server.save(image, [(box.label, box.box) for box in truth[image["path"]]])
    editor.press("Shift+P")
    estimate = server.http.get("/estimate").json()
    value, low, high = estimate["objects_left"].values()
    figures = editor.page.locator(".estimate dd")
    expect(figures).to_have_count(5)
    expect(figures.nth(2)).to_have_text(f"{value:.0f} {low:.0f} to {high:.0f}")
    expect(figures.nth(1)).to_contain_text(f"{int(100 * estimate['recall']['low'] + 0.5)}% to")
    assert editor.findings_in_both_themes() == []


def test_label_the_rest_cancel_review_export_and_undo(truth, folder, serve, open_editor, tmp_path):
    label(folder, dict(list(truth.items())[:20]))
    (gate := tmp_path / "gate").write_text("30")  # the job stands still at the picture of this name
    editor = open_editor(serve("red,blue", "spotter", ["--set", f"gate={gate}"]))
    page, http = editor.page, editor.server.http
    editor.press("Shift+P")
    editor.says("When to stop")
    editor.press("Shift+L")
    editor.button("Label 28 images").click()
    expect(page.locator("dialog progress")).to_have_attribute("value", re.compile(r"0\.\d"))
    editor.button("Cancel").click()
    editor.says("The model has labelled")
    left = http.get("/model-boxes").json()["unlabelled"]
    editor.button(f"Label {left} images").click()
    editor.button("Cancel").wait_for()
    editor.press("Escape")
    gate.write_text("99")
    editor.button("See").click()
    editor.says("The model has labelled 28 images, and found objects in 21.")
    assert editor.findings_in_both_themes() == []

    queue = [image["id"] for image in http.get("/model-boxes").json()["images"]]
    editor.button("Review, least sure first").click()
    editor.says("The model's boxes: 1 of 21")
    assert (editor.settle().id, len(editor.proposals)) == (queue[0], len(truth[editor.path]))
    editor.go("Space")
    editor.go("ArrowRight")
    editor.says("3 of 21")
    assert editor.id == queue[2]
    assert [editor.saved(image_id)["state"] for image_id in queue[:2]] == ["done", "unseen"]
    editor.press("Shift+Q")
    expect(page.locator("#review")).to_be_hidden()

    for ticked, images in ((False, 21), (True, 41)):
        editor.press("Shift+E")
        page.get_by_label("Include the model's unchecked boxes on 20 images").set_checked(ticked)
        with page.expect_download() as download:
            editor.button("Download").click()
        assert len(json.loads(download.value.path().read_text())["images"]) == images

    editor.press("Shift+L")
    editor.button("Undo all").click()
    editor.button("Label 27 images").wait_for()
    assert http.get("/model-boxes").json()["labelled"] == 0
    assert editor.saved(queue[0])["boxes"]


def test_each_kind_of_mistake_is_shown_and_fixed_or_found_right(truth, folder, serve, open_editor):
    (moved,), (renamed,) = truth["05.png"], truth["09.png"]
    wrong = {
        "03.png": truth["03.png"][1:],
        "04.png": [moved],
        "05.png": [replace(moved, box=tuple(edge + 7 for edge in moved.box))],
        "09.png": [replace(renamed, label="red" if renamed.label == "blue" else "blue")],
        "08.png": [moved],
    }
    label(folder, dict(list(truth.items())[:24]) | wrong)
    editor = open_editor(serve("red,blue", "spotter"))
    http, bar = editor.server.http, editor.page.locator("#review")
    editor.button("Find label mistakes").click()
    editor.button("Check the done images").click()
    editor.says("Of 24 images checked, 5 may hold a mistake.")
    mistakes = http.get("/mistakes").json()["mistakes"]
    editor.button("Review, likeliest first").click()
    words = {"missing": "may be missing", "stray": "may be stray", "loose": "fit badly", "wrong_class": "wrong class"}
    assert {mistake["reason"] for mistake in mistakes} == set(words)
    for place, mistake in enumerate(mistakes, 1):
        expect(bar).to_contain_text(f"{place} of 5")
        expect(bar).to_contain_text(words[mistake["reason"]])
        x1, y1, *_ = mistake["box"]
        inside, far = editor.colour_at("boxes", x1 + 6, y1 + 6), editor.colour_at("boxes", (x1 + 60) % 120, y1 + 6)
        assert inside[3] == 0 < far[3], "all but the suspect is dimmed"
        if place == 1:
            assert editor.findings_in_both_themes() == []
        if mistake["path"] != "08.png":
            editor.press("y")
            expect(bar).to_contain_text("That box has been changed.")
        editor.go("Space")
        kept = wrong["08.png"] if mistake["path"] == "08.png" else truth[mistake["path"]]
        saved = sorted((box["label"], box["box"]) for box in editor.saved(mistake["image_id"])["boxes"])
        assert near(saved, sorted((box.label, list(box.box)) for box in kept), within=0)
    expect(bar).to_be_hidden()
    eventually(lambda: http.get("/mistakes").json()["total"] == 0)


def test_finding_an_image_right_can_be_undone(truth, folder, serve, open_editor):
    label(folder, dict(list(truth.items())[:24]) | dict.fromkeys(["04.png", "08.png"], truth["05.png"]))
    editor = open_editor(serve("red,blue", "spotter"))

    def left_to_review(count):
        eventually(lambda: editor.server.http.get("/mistakes").json()["total"] == count)

    editor.press("Shift+M")
    editor.button("Check the done images").click()
    editor.button("Review, likeliest first").click()
    editor.says("1 of 2")
    editor.settle().go("Space")
    left_to_review(1)
    editor.go("Control+z")
    editor.says("This image is a possible mistake again.")
    editor.says("1 of 2")
    left_to_review(2)
    editor.press("Control+Shift+z")
    left_to_review(1)
    editor.go("ArrowRight")
    editor.go("Space")
    left_to_review(0)

    editor.open().press("Shift+M")
    editor.button("Bring back 2 found right").click()
    editor.says("Of 24 images checked, 2 may hold a mistake.")
