"""Changing classes while working."""

from playwright.sync_api import expect
from serving import eventually

from browser.driving import propose

A, B, C = [50, 60, 150, 160], [300, 200, 420, 300], [480, 330, 600, 440]


def labels(image):
    return [box["label"] for box in image["boxes"]]


def live_names(server):
    return [entry["name"] for entry in server.http.get("/classes").json() if not entry["retired"]]


def test_add_rename_recolour_merge_and_delete(editor):
    page = editor.page
    editor.draw(*A)
    editor.press("c")
    page.keyboard.type("Pêche")
    assert editor.serious_findings() == []
    editor.press("Enter")
    editor.until("state.classId === 3")
    editor.draw(*B)
    editor.press("c")
    page.keyboard.type("LEM\n")
    editor.draw(*C)
    assert labels(editor.saved()) == ["apple", "Pêche", "lemon"]

    editor.button("Edit the class apple").click()
    page.get_by_label("Name", exact=True).fill("lemon")
    editor.expected_errors.append("422")
    editor.press("Enter")
    editor.says("There is already a class 'lemon'")
    assert editor.serious_findings() == []
    page.get_by_label("Name", exact=True).fill("pear")
    page.get_by_label("Colour", exact=True).fill("#0000ff")
    editor.button("Save").click()
    editor.button("Edit the class pear").wait_for()
    assert editor.colour_at("boxes", editor.boxes[0][1][0], 110) == [0, 0, 255, 255]

    editor.button("Edit the class Pêche").click()
    editor.button("Merge into…").click()
    page.keyboard.type("pear\n")
    editor.says("Merged “Pêche” and its 1 box into “pear”.")
    editor.press("Shift+C")
    editor.button("Delete…").click()
    editor.button("Delete").click()
    editor.says("Deleted “lemon” and its 1 box.")
    assert labels(editor.saved()) == [label for label, _ in editor.boxes] == ["pear", "pear"]

    editor.button("Undo").last.click()
    editor.says("Undone.")
    editor.press("Control+z")
    expect(page.locator("#classes li")).to_have_count(3)
    assert labels(editor.saved()) == ["pear", "Pêche", "lemon"]


def test_a_merge_and_a_deletion_can_be_undone_after_a_reload(editor):
    editor.draw(*A)
    editor.press("2")
    editor.draw(*B)
    editor.press("Shift+C")
    editor.button("Merge into…").click()
    editor.page.keyboard.type("apple\n")
    editor.says("Merged “lemon”")
    editor.press("Shift+C")
    editor.button("Delete…").click()
    editor.button("Delete").click()
    editor.says("Deleted “apple” and its 2 boxes.")
    editor.page.reload()
    editor.says("What are you labelling?")
    editor.press("Escape", "Control+z")
    rows = editor.page.get_by_role("dialog").get_by_role("listitem")
    expect(rows).to_contain_text(["Deleted “apple”", "Merged “lemon”"])
    assert live_names(editor.server) == [], "after a reload the key only asks"
    assert editor.findings_in_both_themes() == []
    for change in ("Deleted", "Merged"):
        rows.filter(has_text=change).get_by_role("button").click()
        expect(rows.filter(has_text=change)).to_have_count(0)
    assert labels(editor.saved()) == [label for label, _ in editor.boxes] == ["apple", "lemon"]


def test_an_undo_that_was_refused_can_be_tried_again(editor):
    editor.expected_errors.append("422")
    editor.draw(*A)
    editor.press("Shift+C")
    editor.button("Delete…").click()
    editor.button("Delete").click()
    editor.says("Deleted “apple” and its 1 box.")
    editor.server.http.post("/classes", json={"name": "apple"}).raise_for_status()
    editor.press("Control+z")
    editor.says("rename it to bring the old one back")
    editor.server.http.patch("/classes/3", json={"name": "pear"}).raise_for_status()
    editor.press("Control+z")
    editor.says("Undone.")
    assert labels(editor.saved()) == ["apple"]


def test_with_no_class_drawing_and_confirming_ask_for_one(serve, open_editor):
    editor = open_editor(serve(classes=""))
    for key in ("Space", "x"):
        editor.says("What are you labelling?")
        editor.press("Escape", key)
    editor.says("What are you labelling?")
    editor.press("Escape")
    editor.draw(*A)
    editor.page.keyboard.type("pear\n")
    editor.until("state.classId === 1")
    assert live_names(editor.server) == ["pear"]
    assert editor.saved(1)["state"] == "unseen"


def test_a_rename_elsewhere_does_not_bring_the_old_name_back(editor):
    # A tab in the background does not poll.
    editor.page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    editor.server.http.patch("/classes/1", json={"name": "pear"}).raise_for_status()
    editor.draw(*A)
    assert labels(editor.saved()) == ["pear"]
    assert live_names(editor.server) == ["pear", "lemon"]


def test_images_finished_before_a_class_existed_can_be_looked_at_again(editor):
    finished = []
    for _ in range(2):
        finished.append(editor.id)
        editor.go("x")
    waiting = editor.id
    editor.saved()
    editor.press("c")
    editor.page.keyboard.type("leaf\n")
    editor.button("Edit the class leaf").click()
    editor.says("You finished 2 images before this class existed.")
    editor.button("Look again").click()
    editor.until(f"state.doc.id === {finished[0]} && !state.loading")
    editor.draw(*A)
    editor.go("Space")
    assert editor.id == finished[1]
    editor.go("Space")
    assert editor.id == waiting
    editor.says("No image matches")
    assert labels(editor.saved(finished[0])) == ["leaf"]


def test_a_status_from_before_a_new_class_does_not_stop_the_page(editor):
    held = []
    editor.page.route("**/api/status", lambda route: held.append((route, route.fetch())), times=1)
    eventually(lambda: editor.read("1") and held)
    editor.read("state.classId = await (await import('/model/classes.js')).addClass('pear')")
    route, stale = held[0]
    with editor.page.expect_request("**/api/status"):
        route.fulfill(response=stale)
    assert editor.read("nameOf(state.classId)") == "pear"


def test_the_proposals_of_a_deleted_class_do_not_bring_it_back(folder, serve, open_editor):
    server = serve()
    propose(folder, "table-001.jpg", [("lemon", B, 0.9)])
    editor = open_editor(server)
    editor.draw(*A)
    editor.saved()
    assert editor.proposals
    server.http.delete("/classes/2").raise_for_status()
    editor.until("!state.doc.sheet.proposals.length")
    editor.go("Space")
    editor.saved()
    assert live_names(server) == ["apple"]
