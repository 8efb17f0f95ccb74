"""Two people on one server, over plain HTTP and by a name that the browser does not take for its own machine."""

import json

from playwright.sync_api import expect

from browser.driving import TEAM_HOST, Editor

ANA, LI = "Ana <b>Núñez", "李雷"


def test_each_gives_a_name_once_gets_other_images_and_sees_who_did_what(chromium, serve, cleanup):
    server = serve(options=["--url", f"http://{TEAM_HOST}"])
    unsigned = []

    def join(name):
        page = cleanup.enter_context(chromium.new_context(viewport={"width": 1280, "height": 720})).new_page()
        editor = Editor(page, server)
        page.goto(server.address.replace("127.0.0.1", TEAM_HOST))
        editor.says("What is your name?")
        editor.press("Escape")
        assert not page.evaluate("isSecureContext") and editor.read("state.doc") is None
        page.on("request", lambda sent: "x-annotator" in sent.headers or unsigned.append(sent))
        page.get_by_label("Your name", exact=True).fill(f" {name} ")
        assert editor.serious_findings() == []
        editor.press("Enter")
        return editor.settle()

    ana, li = join(ANA), join(LI)
    first = ana.id
    assert li.id != first
    ana.draw(50, 60, 150, 160)
    ana.go("Space")
    assert ana.saved(first)["state"] == "done" and ana.id != li.id
    li.page.evaluate(f"location.hash = 'image={first}'")
    expect(li.page.locator("#byline")).to_have_text(f"Labelled by {ANA}")
    li.draw(300, 200, 420, 300)
    expect(li.page.locator("#byline")).to_have_text(f"Labelled by {ANA} and {LI}")
    li.press("Shift+E")
    with li.page.expect_download() as download:
        li.button("Download").click()
    assert len(json.loads(download.value.path().read_text())["annotations"]) == 2
    assert [sent.url for sent in unsigned if sent.resource_type == "fetch"] == []

    ana.page.reload()
    ana.settle().press("Shift+T")
    expect(ana.page.locator("tbody th")).to_have_text([f"{ANA} (you)", LI])
    expect(ana.page.locator("tbody td:nth-child(2)")).to_have_text(["1", "0"])
    assert ana.findings_in_both_themes() == []
    ana.page.get_by_label("Your name", exact=True).fill("Ana")
    with ana.page.expect_response("**/next"):
        ana.press("Enter")
    expect(ana.page.locator("#own-name")).to_have_text("Ana")
    assert ana.unexpected_errors() == li.unexpected_errors() == []
