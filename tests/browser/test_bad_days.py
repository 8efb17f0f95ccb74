"""No edit is lost, and no name becomes markup."""

import shutil

from playwright.sync_api import expect
from serving import Server, eventually

from browser.driving import near
from iadet import restore
from iadet.project import Project
from iadet.records import Box

A, B, C = [50, 60, 150, 160], [300, 200, 420, 300], [480, 330, 600, 440]


def test_an_edit_made_just_before_the_tab_closes_is_saved(editor, open_editor):
    image_id = editor.id
    editor.draw(*A)
    editor.page.close()
    assert near(eventually(lambda: editor.server.image(image_id)["boxes"], 30), [("apple", A)])
    again = open_editor(editor.server)
    again.expected_errors.append("409")
    assert near(again.saved()["boxes"], [("apple", A)])
    assert again.page.evaluate("localStorage.length") == 0


def test_edits_made_while_the_server_is_down_are_saved_when_it_returns(editor, serve, open_editor):
    editor.expected_errors.append("net::ERR_")
    first = editor.id
    editor.go("ArrowDown")
    editor.go("ArrowUp")
    editor.server.stop()
    editor.draw(*A)
    editor.says("Not saved: the server is not answering")
    assert near(editor.boxes, [("apple", A)])
    assert editor.serious_findings() == []
    editor.server = serve()
    assert near(editor.saved()["boxes"], [("apple", A)])

    # This time the tab does not live to see it.
    editor.server.process.kill()
    editor.server.process.wait(30)
    editor.draw(*B)
    editor.go("Space")
    second = editor.id
    editor.draw(*C)
    editor.page.close()
    again = open_editor(serve())
    assert near(again.saved(first)["boxes"], [("apple", A), ("apple", B)])
    assert again.saved(first)["state"] == "done"
    assert again.id == second
    assert near(again.boxes, [("apple", C)])


def test_another_project_on_the_same_port_gets_none_of_a_tabs_edits(editor, folder, tmp_path, cleanup, open_editor):
    editor.expected_errors += ["net::ERR_", "401"]
    editor.server.stop()
    options = ("--project", tmp_path / "other", "--port", editor.server.port, "--learner", "none", "--classes", "dog")
    other = cleanup.enter_context(Server("annotate", folder, *options))
    open_editor(other)
    editor.draw(*A)
    editor.says("Not saved: this address now serves another project")
    assert other.image(editor.id)["boxes"] == []


def test_a_save_whose_answer_is_lost_is_no_conflict(editor):
    editor.expected_errors += ["net::ERR_", "409"]

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    editor.page.route("**/annotation", lambda route: route.abort())  # the retries, until the message has been seen
    editor.page.route("**/annotation", lose_the_answer, times=1)
    editor.draw(*A)
    editor.says("Not saved")
    editor.page.unroute("**/annotation")
    editor.draw(*B)
    assert near(editor.saved()["boxes"], [("apple", A), ("apple", B)])


def test_when_two_tabs_change_one_image_the_user_sees_both_and_chooses(editor, open_editor):
    editor.expected_errors.append("409")
    other = open_editor(editor.server)
    other.draw(*A)
    editor.says("This image was changed elsewhere")
    assert near(editor.boxes, [("apple", A)])

    for choice, wanted in [("Keep this tab's", [A, C]), ("Keep the other", [A, B]), ("Keep both: 3 boxes", [A, C, B])]:
        editor.click(*C[:2])
        other.draw(*B)
        other.saved()
        editor.click(*C[2:])
        for text in ("In this tab: 2 boxes", "Saved elsewhere: 2 boxes"):
            editor.says(text)
        assert editor.serious_findings() == []
        editor.button(choice).click()
        assert near(editor.saved()["boxes"], [("apple", box) for box in wanted])
        revision = editor.server.save(editor.saved(), [("apple", A)], done=False)["revision"]
        for tab in (editor, other):
            tab.until(f"state.doc.revision === {revision}")


def test_names_are_shown_as_text(folder, serve, open_editor):
    name = "<img src=x onerror=alert(1)>"
    shutil.copy(folder / "table-001.jpg", folder / f"{name}.jpg")
    with Project(folder) as project:
        project.folder.scan()
        project.save(f"{name}.jpg", [Box(name, tuple(A))], done=False)
    editor = open_editor(serve())
    page = editor.page
    expect(page.locator("#path")).to_have_text(f"{name}.jpg")
    for place in ("#classes", "#image-rows"):
        expect(page.locator(place)).to_contain_text(name)
    for key in ("c", "Shift+R", "Shift+P"):
        editor.press(key)
        expect(page.get_by_role("dialog")).to_contain_text(name)
        assert page.locator("[onerror]").count() == 0
        editor.press("Escape")


def test_files_that_cannot_be_used_are_shown_with_their_cause(folder, serve, open_editor):
    (folder / "a-broken.jpg").write_text("no picture")
    with Project(folder) as project:
        project.folder.scan()
        gone = project.save("table-002.jpg", [Box("apple", tuple(A))]).id
        changed = project.save("table-003.jpg", [Box("apple", tuple(A))]).id
    (folder / "table-002.jpg").unlink()
    shutil.copy(folder / "table-009.jpg", folder / "table-003.jpg")
    editor = open_editor(serve())
    page = editor.page
    assert editor.path == "table-001.jpg"
    page.get_by_role("button", name="a-broken.jpg Unreadable").click()
    expect(page.locator("#card")).to_contain_text(editor.server.image(editor.settle().id)["problem"])
    page.get_by_text("About some files").click()
    editor.says("Cannot use a-broken.jpg")
    assert editor.serious_findings() == []
    page.goto(f"{editor.server.origin}/#image={gone}")
    editor.says("It keeps its 1 box.")
    page.goto(f"{editor.server.origin}/#image={changed}")
    editor.says("This file has changed since it was labelled")
    editor.go("Space")
    assert not editor.saved(changed)["changed"]


def test_a_tab_that_outlives_a_restore_asks_for_a_reload_and_then_works(editor, folder, serve):
    editor.expected_errors += ["net::ERR_", "409"]
    editor.draw(*A)
    editor.saved()
    with Project(folder) as project:
        project.back_up()
    editor.read("state.classId = await (await import('/model/classes.js')).addClass('pear')")
    editor.server.process.kill()
    editor.server.process.wait(30)
    editor.draw(*B)
    restore(folder)
    editor.server = serve()
    editor.says("backup was restored")
    editor.page.on("dialog", lambda dialog: dialog.accept())
    editor.page.evaluate("() => { fetch = () => new Promise(() => {}); }")  # so that only the draft is left
    editor.page.reload()
    assert near(editor.settle().saved()["boxes"], [("apple", A)])


def test_a_picture_that_the_browser_cannot_decode_comes_from_the_server(editor):
    editor.page.route("**/images/*/picture", lambda route: route.fulfill(body="no picture", content_type="image/jpeg"))
    editor.page.reload()
    assert editor.settle().read("state.picture.width === state.doc.view.width")
