"""The image list, the gallery, addresses and progress."""

import os

from playwright.sync_api import expect

from browser.driving import propose
from iadet.project import Project
from iadet.records import Box

A, B, C = (50, 60, 150, 160), (300, 200, 420, 300), (480, 330, 600, 440)


def test_a_long_list_is_searched_filtered_and_scrolled(folder, serve, open_editor):
    (folder / "zoo").mkdir()
    for index in range(3000):
        os.link(folder / "table-001.jpg", folder / f"zoo/frame{index}.jpg")
    with Project(folder) as project:
        project.folder.scan()
        project.save("zoo/frame77.jpg", [Box("lemon", A)])
        project.save("zoo/frame78.jpg", [Box("apple", A)])
    editor = open_editor(serve())
    page, rows = editor.page, editor.page.locator("#image-rows li")
    editor.says("2 of 3,010 done")
    expect(rows.first.locator("img")).to_have_js_property("naturalWidth", 56)
    page.locator("#images").evaluate("list => list.scrollTop = list.scrollHeight")
    expect(rows.last).to_contain_text("frame2999.jpg")
    assert rows.count() < 20

    page.get_by_label("Filter by state").select_option("done")
    expect(rows).to_have_count(2)
    page.get_by_label("Filter by class").select_option(label="lemon")
    expect(rows).to_have_count(1)
    rows.first.click()
    expect(page.locator("#path")).to_have_text("zoo/frame77.jpg")
    editor.button("Show all").click()
    editor.press("/")
    page.keyboard.type("ZOO 1234\n")
    expect(page.locator("#path")).to_have_text("zoo/frame1234.jpg")

    address = f"#image={editor.id}"
    assert page.url.endswith(address)
    assert open_editor(editor.server, address).path == "zoo/frame1234.jpg"


def test_the_gallery_relabels_and_removes_many_boxes_and_jumps_to_one(folder, serve, open_editor):
    with Project(folder) as project:
        project.folder.scan()
        first = project.save("table-001.jpg", [Box("apple", A), Box("lemon", B), Box("apple", C)]).id
        second = project.save("table-002.jpg", [Box("apple", (x, 10, x + 4, 40)) for x in range(0, 600, 4)]).id
    editor = open_editor(serve())
    page, crops = editor.page, editor.page.locator(".crops button")
    editor.press("Shift+R")
    expect(crops.first.locator("img")).to_have_js_property("naturalWidth", 100)
    crops.nth(1).click()
    crops.nth(3).click(modifiers=["Shift"])
    editor.says("3 selected")
    assert editor.serious_findings() == []
    editor.press("c")
    page.keyboard.type("lemon\n")
    editor.says("Changed 3 boxes to “lemon”.")
    assert [box["label"] for box in editor.saved(first)["boxes"]] == ["apple", "lemon", "lemon"]
    expect(crops.nth(1)).to_have_accessible_name("Box 3 of table-002.jpg")
    page.locator(".scroller").evaluate("grid => grid.scrollTop = grid.scrollHeight")
    expect(crops).to_have_count(149)

    editor.press("Control+a", "Delete")
    editor.says("This class has no boxes yet.")
    assert len(editor.saved(second)["boxes"]) == 2
    editor.press("Control+z")
    crops.first.dblclick()
    editor.says("1 box selected")
    assert (editor.id, len(editor.saved(second)["boxes"])) == (first, 150)


def test_progress_counts_interactions_as_the_paper_does(folder, serve, open_editor):
    server = serve()
    propose(folder, "table-001.jpg", [("apple", A, 0.9), ("apple", B, 0.9)])
    propose(folder, "table-002.jpg", [("apple", A, 0.9), ("lemon", B, 0.9)])
    editor = open_editor(server)
    editor.go("Space")
    editor.click(300, 250, button="right")
    editor.draw(*C)
    editor.go("Space")
    editor.press("Shift+P")
    # By hand 5 + 5; with proposals 1, then 1 + 1 to remove + 2 to draw.
    for text in ("2 of 10", "4 in 2 classes", "75% of 4 shown", "5 of 10 by hand (50%)"):
        expect(editor.page.get_by_role("dialog")).to_contain_text(text)
    expect(editor.page.locator(".chart polyline")).to_have_count(3)
    assert editor.serious_findings() == []
