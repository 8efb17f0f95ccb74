"""Whatever is pressed, in whatever order and however fast, the server ends up with what the page shows."""

import random

from browser.driving import propose

KEYS = ["Space", "Space", "a", "ArrowRight", "ArrowDown", "ArrowUp", "x", "s", "u", "p", "j", "Enter", "Delete"]
KEYS += ["Escape", "1", "2", "v", "b", "b", "h", "+", "z", "Control+a", "Control+y", *4 * ["Control+z"]]
HELD = """async () => {
    const { heldDoc } = await import("/model/docs.js");
    const { toWire } = await import("/model/classes.js");
    return [...Array(11).keys()].flatMap((id) => heldDoc(id) ?? []).map(({ id, sheet }) =>
        [id, sheet.state, sheet.flagged, toWire(sheet.boxes).map(({ label, box }) => [label, box])]);
}"""


def test_the_server_agrees_with_the_page(samples, folder, serve, open_editor):
    server = serve()
    for path, boxes in samples[1].items():
        propose(folder, path, [(box.label, box.box, 0.9) for box in boxes[:2]])
    editor, dice = open_editor(server), random.Random(0)
    mouse = editor.page.mouse
    # Without polling, nothing can quietly put the page right.
    editor.page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    for _ in range(200):
        place, kind = (dice.uniform(300, 1200), dice.uniform(50, 640)), dice.random()
        if kind < 0.6 or editor.read("state.finished"):
            editor.press(dice.choice(KEYS))
        elif kind < 0.9:
            mouse.click(*place, button=dice.choice(["left", "left", "left", "right"]))
        else:
            mouse.down()
            mouse.move(*place)
            mouse.up()
    editor.settle().saved(1)
    held = editor.page.evaluate(HELD)
    assert any(boxes for *_, boxes in held)
    for image_id, state, flagged, boxes in held:
        image = server.image(image_id)
        assert [[box["label"], box["box"]] for box in image["boxes"]] == boxes
        # An image that was changed and changed back is in progress, not unseen.
        assert image["state"] == state or (image["state"], state) == ("in_progress", "unseen")
        assert image["flagged"] == flagged
