"""The order, and the grid of empty images. Rankings are left where the worker would leave them."""

import pytest
from playwright.sync_api import expect
from serving import eventually

from iadet.images.samples import write_samples
from iadet.project import Project
from iadet.records import ModelStatus
from iadet.selection.messages import Ranking


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return folder, write_samples(folder, 48)


@pytest.fixture
def mail(folder, editor):
    with Project(folder) as project:
        project.mailbox.set_status(ModelStatus("idle"))
        editor.until("state.status.model.phase === 'idle'")
        yield project.mailbox


def done(server):
    return {image["id"] for image in server.http.get("/images", params={"subset": "done"}).json()["images"]}


def test_switching_the_order_and_asking_for_more_like_a_box(editor, mail):
    page, byline = editor.page, editor.page.locator("#byline")
    expect(byline).to_have_text("Next by name")
    page.get_by_role("button", name="Order By name").click()
    page.get_by_role("radio", name="Informative first").check()
    assert editor.findings_in_both_themes() == []
    editor.press("Enter")
    expect(page.locator("#order-name")).to_have_text("Informative first")
    stopgaps = editor.server.next()["upcoming"]
    first = min(set(range(10, 40)).difference(stopgaps))
    with page.expect_response(f"**/images/{first}/picture"):
        mail.set_ranking(Ranking(mail.wish(), [(first, "Unlike the others")]))
    editor.go("x")
    assert editor.id == first
    expect(byline).to_have_text("Unlike the others")

    editor.draw(50, 60, 150, 160)
    editor.press("j")
    editor.says("More like it")
    assert editor.findings_in_both_themes() == []
    editor.button("More like it").click()
    editor.says("Images like this box come next.")
    assert (mail.wish().like.image_id, mail.wish().like.box) == (first, pytest.approx((50, 60, 150, 160), abs=1.5))
    editor.press("Escape", "Shift+F")
    editor.says("Images like this one come next.")
    assert mail.wish().like.box is None
    expect(page.locator("#order-name")).to_have_text("Like your example")
    editor.button("Stop").click()
    expect(page.locator("#order-name")).to_have_text("Informative first")


def test_a_mostly_empty_folder_gets_an_offer_and_a_grid(editor, mail):
    page, server = editor.page, editor.server
    for _ in range(10):
        server.save(server.next(), [])
    editor.says("Most of your images have been empty.")
    editor.button("Show likely ones first").click()
    expect(page.locator("#order-name")).to_have_text("Likely first")
    expect(page.locator(".banner")).to_have_count(0)
    editor.button("Likely empty images").click()
    editor.says("No image is likely to be empty yet.")
    editor.press("x")

    before, held = done(server), []
    page.route("**/thumbnail?size=256*", lambda route: held.append(route))
    mail.set_ranking(Ranking(mail.wish(), [], list(range(48, 10, -1))))
    tiles = page.locator(".crops button")
    expect(tiles).to_have_count(24)
    offered = [image["id"] for image in server.http.get("/likely-empty").json()]
    editor.press("x")
    page.unroute_all(behavior="ignoreErrors")
    tiles.nth(1).click()
    editor.press("ArrowDown", "Space")
    expect(editor.button("Confirm 22 as empty")).to_be_enabled()
    assert done(server) == before, "no image is confirmed before it can be seen"
    assert editor.findings_in_both_themes() == []

    editor.press("x")
    editor.says("Confirmed 22 images as empty.")
    assert done(server) - before == set(offered[:24]) - {offered[1], offered[7]}
    expect(tiles).to_have_count(len(offered) - 24)
    editor.press("Control+z")
    eventually(lambda: done(server) == before)
    expect(tiles).to_have_count(24)
    tiles.first.dblclick()
    editor.until(f"state.doc.id === {offered[0]}")
