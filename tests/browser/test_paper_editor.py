"""The editor that the paper describes."""

from playwright.sync_api import expect

from browser.driving import near, propose
from iadet.project import Project
from iadet.records import ModelStatus

FIRST, SECOND = "table-001.jpg", "table-002.jpg"
A, B, C = [50, 60, 150, 160], [300, 200, 420, 300], [480, 330, 600, 440]


def test_a_newcomer_names_a_class_draws_and_removes_boxes(serve, open_editor):
    editor = open_editor(serve(classes=""))
    page = editor.page
    editor.says("What are you labelling?")
    assert editor.serious_findings() == []
    page.keyboard.type("sheep\n")
    editor.says("Click two opposite corners of each sheep.")

    editor.draw(150, 160, 50, 60)
    editor.drag(*B)
    editor.draw(320, 220, 380, 280)
    editor.draw(560, 400, 700, 470)
    assert near(editor.boxes, [("sheep", box) for box in (A, B, [320, 220, 380, 280], [560, 400, 640, 470])])
    red, green, blue, _ = editor.colour_at("boxes", editor.boxes[0][1][0], 110)
    assert red > 200 > 2 * max(green, blue)
    editor.hover(200.5, 100.5)
    expect(page.locator("#coordinates")).to_have_text("x 200, y 100")

    # Inside both nested boxes, but nearer to the inner one's border; then outside all of them.
    editor.click(335, 250, button="right")
    editor.click(540, 440, button="right")
    assert near(editor.boxes, [("sheep", A), ("sheep", B)])
    editor.click(200, 400)
    editor.press("Escape")
    first = editor.id
    editor.go("ArrowRight")
    saved = editor.saved(first)
    assert near(saved["boxes"], [("sheep", A), ("sheep", B)])
    assert (saved["state"], {box["origin"] for box in saved["boxes"]}) == ("in_progress", {"drawn"})
    expect(page.locator("#image-rows li").first).to_contain_text("In progress · 2 boxes")

    editor.go("a")
    for key in ("Delete", "Backspace"):
        editor.press(key)
        assert editor.saved()["boxes"] == []
        editor.press("Control+z")
        assert len(editor.saved()["boxes"]) == 2


def test_one_key_accepts_what_is_shown_and_browsing_confirms_nothing(folder, serve, open_editor):
    server = serve()
    propose(
        folder, FIRST, [("apple", A, 0.9), ("lemon", B, 0.8), ("apple", C, 0.7), ("apple", [200, 20, 280, 90], 0.1)]
    )
    propose(folder, SECOND, [("lemon", C, 0.6)])
    editor = open_editor(server)
    first = editor.id
    edge = [editor.colour_at("boxes", 50, y) for y in range(100, 112)]
    assert any(green > 200 > 2 * red for red, green, _, _ in edge), "green"
    assert any(green == 0 for _, green, _, _ in edge), "and dashed"
    editor.go("ArrowDown")
    editor.go("ArrowUp")
    assert (editor.saved()["state"], editor.saved()["revision"]) == ("unseen", 0)

    editor.click(300, 230, button="right")
    editor.draw(470, 345, 590, 455)
    assert near(editor.proposals, [("apple", A)]), "no proposal stays over a drawn box"
    expect(editor.page.locator("#confirm")).to_contain_text("Accept 1 and next")

    # The next picture and its boxes come with no answer from the server.
    held = []
    editor.page.route("**/api/**", lambda route: held.append(route))
    editor.go("Space")
    assert editor.path == SECOND
    assert near(editor.proposals, [("lemon", C)])
    assert editor.colour_at("picture", 320, 240)[3] == 255
    editor.page.unroute_all(behavior="ignoreErrors")
    saved = editor.saved(first)
    assert (saved["state"], [box["origin"] for box in saved["boxes"]]) == ("done", ["drawn", "accepted"])
    newest = editor.server.http.get(f"/images/{first}/history").json()[0]
    assert (len(newest["shown"]), [p["box"] for p in newest["rejected"]]) == (3, [B])


def test_late_proposals_never_arrive_under_a_working_pointer(folder, editor):
    editor.click(300, 30)
    propose(folder, FIRST, [("apple", A, 0.9)])
    editor.page.wait_for_timeout(1500)
    assert editor.proposals == []
    editor.click(400, 100)
    assert near(editor.see_proposals(), [("apple", A)])

    propose(folder, FIRST, [("apple", [55, 65, 150, 160], 0.9), ("apple", B, 0.9)])
    editor.says("The model has new proposals.")
    assert near(editor.proposals, [("apple", A)])
    editor.press("m")
    assert near(editor.proposals, [("apple", A), ("apple", B)])


def test_the_status_line_says_what_the_model_does(folder, editor):
    line = editor.page.locator("#model")
    expect(line).to_have_text("No model: labelling by hand")
    with Project(folder) as project:
        for status, text in [
            (ModelStatus("downloading", progress=0.42), "Downloading the model, 42%"),
            (ModelStatus("learning", examples=3), "learning from 3 images"),
            (ModelStatus("failed", "the hub cannot be reached"), "failed: the hub cannot be reached"),
        ]:
            project.mailbox.set_status(status)
            expect(line).to_contain_text(text)
