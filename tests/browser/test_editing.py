"""Correcting boxes, undoing, and the view."""

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from serving import eventually

from browser.driving import near, propose

A, B, C = [50, 60, 150, 160], [300, 200, 420, 300], [480, 330, 600, 440]


def test_select_move_resize_nudge_and_change_class(folder, serve, open_editor):
    server = serve()
    propose(folder, "table-001.jpg", [("apple", A, 0.9), ("lemon", B, 0.8), ("apple", C, 0.7)])
    editor = open_editor(server)
    editor.hover(350, 250)
    editor.press("Enter")
    assert near(editor.boxes, [("lemon", B)])

    editor.drag(150, 160, 170, 180)
    assert near(editor.boxes[1:], [("apple", [50, 60, 170, 180])])
    editor.drag(100, 100, 20, 110)
    assert near(editor.boxes[1:], [("apple", [0, 70, 120, 190])]), "a move stops at the border"
    x1, y1, x2, y2 = editor.boxes[1][1]
    editor.press("ArrowRight", "ArrowRight", "Shift+ArrowDown", "Alt+ArrowLeft")
    assert near(editor.boxes[1:], [("apple", [x1 + 2, y1 + 10, x2 + 1, y2 + 10])], within=0.011)
    editor.press("Control+z")
    assert editor.boxes[1][1] == [x1, y1, x2, y2], "a run of nudges is one step"
    editor.press("2", "Escape")
    saved = editor.saved()
    assert [(box["label"], box["origin"]) for box in saved["boxes"]] == [("lemon", "accepted"), ("lemon", "edited")]

    editor.click(540, 380, click_count=2)
    editor.says("1 proposal selected")
    editor.press("Delete")
    assert (len(editor.boxes), editor.proposals) == (2, [])
    editor.press("j", "j", "Delete")
    assert near(editor.saved()["boxes"], [("lemon", [x1, y1, x2, y2])])
    editor.page.reload()
    assert editor.settle().proposals == [], "what was moved, removed or rejected is not proposed again"

    propose(folder, "table-001.jpg", [("apple", [300, 20, 400, 100], 0.9)])
    editor.button("Show 1 more").click()
    editor.press("h")
    assert editor.colour_at("boxes", x2, y1 + 50)[3] == 0
    editor.press("Space")
    editor.says("These proposals were hidden")
    assert editor.colour_at("boxes", x2, y1 + 50)[3] == 255
    assert editor.saved()["state"] == "in_progress"


def test_undo_and_redo_cross_images_and_take_back_a_confirmation(folder, serve, open_editor):
    server = serve()
    propose(folder, "table-001.jpg", [("apple", A, 0.9)])
    editor = open_editor(server)
    first = editor.id
    editor.draw(*B)
    editor.go("Space")
    second = editor.id
    editor.press("p")
    assert near(editor.saved()["boxes"], [("apple", B), ("apple", A)])
    assert editor.saved(first)["state"] == "done"

    editor.press("Control+z")
    editor.go("Control+z")
    assert (editor.id, editor.proposals) == (first, [["apple", A]])
    assert (editor.saved()["state"], len(editor.saved()["boxes"])) == ("in_progress", 1)
    assert editor.saved(second)["boxes"] == []
    editor.press("Control+Shift+z")
    editor.go("Control+y")
    assert (editor.saved(first)["state"], len(editor.saved(second)["boxes"])) == ("done", 2)

    editor.press("Delete", "r")
    editor.page.get_by_role("listbox").select_option(index=1)
    assert editor.serious_findings() == []
    editor.button("Restore this version").click()
    assert near(editor.saved()["boxes"], [("apple", B), ("apple", A)])


def test_skip_flag_and_nothing_here_up_to_the_last_image(folder, serve, open_editor):
    server = serve()
    propose(folder, "table-003.jpg", [("apple", A, 0.9)])
    editor = open_editor(server)
    ids = []
    for key in "suxxxxxxxxx":
        if key == "u":
            editor.button("Unsure").click()
        else:
            ids.append(editor.id)
            editor.go(key)
    editor.says("No images left to label")
    images = [editor.saved(image_id) for image_id in ids]
    assert [image["state"] for image in images] == ["skipped"] + 9 * ["done"]
    assert [image["flagged"] for image in images[:3]] == [False, True, False]
    assert images[2]["boxes"] == []
    assert editor.serious_findings() == []
    editor.button("See 1 skipped").click()
    editor.until(f"state.doc?.id === {ids[0]}")
    editor.go("Space")
    assert editor.saved(ids[0])["state"] == "done"


def test_zoom_and_pan_show_a_large_image_at_full_resolution(folder, serve, open_editor):
    stripes = np.zeros((1200, 9000), np.uint8)
    stripes[:, ::2] = 255
    Image.fromarray(stripes).save(folder / "a-wide.png", compress_level=1)
    editor = open_editor(serve())
    page = editor.page
    assert 100 < editor.colour_at("picture", 5000.5, 600)[0] < 155, "the preview blurs the stripes"
    editor.hover(5000, 600)
    anchor = editor.read("state.pointer")
    for _ in range(18):
        page.mouse.wheel(0, -100)
    editor.until("viewport().scale > 9")
    assert np.allclose(editor.read("state.pointer"), anchor), "the wheel zooms at the pointer"
    x, y = 2 * round(anchor[0] / 2), round(anchor[1])
    eventually(lambda: editor.colour_at("picture", x + 0.5, y)[0] > 220, 60)
    assert editor.colour_at("picture", x + 1.5, y)[0] < 35
    editor.draw(x, y, x + 5, y + 4)
    assert near(editor.saved()["boxes"], [("apple", [x, y, x + 5, y + 4])], within=0.15)

    start = editor.on_screen(x, y)
    editor.drag(x, y, x - 10, y, button="right")
    page.mouse.wheel(20, 30)
    editor.press("Shift+ArrowRight")
    scale = editor.read("viewport().scale")
    eventually(lambda: np.allclose(editor.on_screen(x, y), (start[0] - 10 * scale - 100, start[1] - 30), atol=1.5), 10)
    assert len(editor.boxes) == 1, "a right drag removes nothing"
    editor.press("z")
    assert editor.read("state.zoom") is None
    editor.press("+")
    expect(page.locator("#zoom")).to_have_text("15%")

    editor.press("i", "ArrowRight")
    assert page.locator("#picture").evaluate("canvas => getComputedStyle(canvas).filter").startswith("brightness(1.07")


def test_confirming_waits_for_a_click_to_end(editor):
    editor.draw(*A)
    first = editor.id
    editor.hover(*A[:2])
    editor.page.mouse.down(button="right")
    editor.press("Space")
    editor.says("Your click was not finished")
    editor.page.mouse.up(button="right")
    assert (editor.id, editor.boxes) == (first, [])


def test_a_right_drag_removes_nothing_from_a_fitted_image(editor):
    editor.draw(*A)
    editor.drag(*B, button="right")
    assert near(editor.boxes, [("apple", A)])


def test_a_double_click_moves_the_selection(editor):
    editor.draw(*A)
    editor.draw(*B)
    for x, y in ((100, 110), (360, 250)):
        editor.page.mouse.dblclick(*editor.on_screen(x, y))
    editor.press("Delete")
    assert near(editor.boxes, [("apple", A)]) and editor.read("state.gesture") is None
