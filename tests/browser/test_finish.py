"""Themes, layout, the help panel and keyboards."""

import re
from pathlib import Path

from playwright.sync_api import expect

from browser.driving import CUT_OFF

MANUAL = Path(__file__).parents[2] / "docs/labelling.md"


def test_both_themes_are_accessible_and_fit_a_small_screen(editor):
    page = editor.page
    editor.draw(50, 60, 150, 160)
    backgrounds = []
    for _ in range(2):
        backgrounds.append(page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))
        assert editor.serious_findings() == []
        assert page.evaluate(CUT_OFF) == []
        for key in ("?", "Shift+E"):
            editor.press(key)
            assert page.evaluate(CUT_OFF) == []
            assert editor.serious_findings() == []
            editor.press("Escape")
        editor.press("t")
    assert backgrounds == ["rgb(255, 255, 255)", "rgb(27, 29, 34)"]

    editor.press("Tab")
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    editor.press("Space")
    assert editor.boxes == [], "Space presses the focused button, which is Undo"
    editor.button("Select").click()
    editor.go("Space")


def test_the_help_and_the_manual_hold_every_command(editor):
    titles = editor.page.evaluate(
        "import('/commands.js').then(({COMMANDS}) => Object.values(COMMANDS).map((command) => command.title))"
    )
    editor.button("Help").click()
    assert set(titles) <= set(editor.page.locator("dialog dt").all_text_contents())
    assert set(titles) <= set(re.findall(r"\| ([^|]+) \|$", MANUAL.read_text(), re.MULTILINE))


def test_keys_work_on_other_layouts_and_on_a_mac(editor):
    def strike(key, code, **held):
        editor.page.locator("#stage").dispatch_event("keydown", {"key": key, "code": code, **held})

    strike("é", "Digit2")
    assert editor.read("state.classId") == 2, "AZERTY's digit row, unshifted"
    strike("1", "Digit1", shiftKey=True)
    assert editor.read("state.classId") == 1
    strike("w", "KeyZ")
    assert editor.read("state.tool") == "click", "a letter goes by its print"
    strike("и", "KeyB")
    assert editor.read("state.tool") == "draw", "or in Russian by its place"
    editor.draw(50, 60, 150, 160)
    strike("я", "KeyZ", ctrlKey=True)
    assert editor.boxes == []
    strike("/", "Digit7", shiftKey=True)
    expect(editor.page.get_by_role("searchbox")).to_be_focused()

    editor.saved()
    editor.page.add_init_script("Object.defineProperty(navigator, 'platform', {value: 'MacIntel'})")
    editor.page.reload()
    editor.settle().draw(50, 60, 150, 160)
    editor.click(100, 100, holding="Control")
    assert editor.boxes == [], "a click with Control is a right click"
    editor.press("Meta+z")
    assert len(editor.boxes) == 1
    expect(editor.button("Undo")).to_have_attribute("title", "Undo (⌘ Z)")
