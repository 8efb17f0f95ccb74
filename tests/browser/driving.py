"""Using the editor as a person does: with the mouse and the keys, at places given in image pixels."""

import os
import shutil
from pathlib import Path

import numpy as np
from playwright.sync_api import expect
from serving import eventually

from iadet.boxes import stack
from iadet.learners.protocol import Prediction
from iadet.project import Project
from iadet.worker.examples import picture_of

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
TEAM_HOST = "labels.test"
"""The browser finds this name on loopback, but trusts it no more than another machine."""
CUT_OFF = """[...document.querySelectorAll(
    ":is(header, footer, nav, .rail, #review) button, :is(#hint, #review) > span, dialog, dialog .body"
)].filter((part) => {
    const { right, bottom } = part.getBoundingClientRect();
    const overflows = part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight;
    return right > innerWidth || bottom > innerHeight || (part.matches("span, .body") && overflows);
}).map((part) => part.outerHTML.slice(0, 200))"""
# Long enough for a busy machine; a passing check never waits.
expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(
        executable_path=os.environ.get("IADET_CHROMIUM") or shutil.which("chromium"),
        args=["--no-proxy-server", f"--host-resolver-rules=MAP {TEAM_HOST} 127.0.0.1"],
    )


class Editor:
    def __init__(self, page, server):
        self.page, self.server = page, server
        self.expected_errors = []
        self._errors = []
        page.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        page.on("pageerror", lambda error: self._errors.append(error.stack))

    def open(self, fragment=""):
        self.page.goto(self.server.address + fragment)
        return self.settle()

    def unexpected_errors(self):
        return [error for error in self._errors if not any(text in error for text in self.expected_errors)]

    def read(self, expression):
        """A value from the page's state; `items` gives boxes as [label, corners]."""
        return self.page.evaluate(
            f"""async () => {{
                const {{ state, viewport }} = await import("/model/state.js");
                const {{ nameOf }} = await import("/model/classes.js");
                const items = (list) => list.map((item) => [nameOf(item.classId), item.box]);
                return {expression};
            }}"""
        )

    def until(self, expression):
        return eventually(lambda: self.read(expression), 60)

    def settle(self):
        self.until("!state.loading && (state.doc !== null || state.finished)")
        self.page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        return self

    @property
    def id(self):
        return self.read("state.doc.id")

    @property
    def path(self):
        return self.read("state.doc.view.path")

    @property
    def boxes(self):
        return self.read("items(state.doc.sheet.boxes)")

    @property
    def proposals(self):
        return self.read("items(state.doc.sheet.proposals)")

    def saved(self, image_id=None):
        """The image as the server has it, once the page says that all is saved."""
        expect(self.page.locator("#saving")).to_have_text("Saved")
        return self.server.image(image_id or self.id)

    def on_screen(self, x, y):
        view, stage = self.read("[viewport(), document.getElementById('stage').getBoundingClientRect()]")
        return stage["x"] + view["x"] + x * view["scale"], stage["y"] + view["y"] + y * view["scale"]

    def hover(self, x, y):
        self.page.mouse.move(*self.on_screen(x, y))

    def click(self, x, y, holding=None, **options):
        place = self.on_screen(x, y)
        if holding:
            self.page.keyboard.down(holding)
        self.page.mouse.click(*place, **options)
        if holding:
            self.page.keyboard.up(holding)

    def drag(self, x1, y1, x2, y2, button="left"):
        end = self.on_screen(x2, y2)
        self.hover(x1, y1)
        self.page.mouse.down(button=button)
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up(button=button)

    def draw(self, x1, y1, x2, y2):
        self.click(x1, y1)
        self.click(x2, y2)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go(self, key):
        """Press a key that leads to another image."""
        before = self.read("state.doc?.id ?? 0")
        self.press(key)
        self.until(f"(state.doc?.id ?? 0) !== {before}")
        self.settle()

    def see_proposals(self):
        """Wait for proposals, and look at them: the page ignores a key that comes quicker than an eye."""
        eventually(lambda: self.proposals, 60)
        self.page.wait_for_timeout(300)
        return self.proposals

    def says(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def colour_at(self, layer, x, y):
        """Red, green, blue and alpha of one of the stage's canvases."""
        self.settle()
        return self.read(
            f"""[...document.getElementById("{layer}").getContext("2d").getImageData(
                Math.round(viewport().x + {x} * viewport().scale),
                Math.round(viewport().y + {y} * viewport().scale), 1, 1
            ).data]"""
        )

    def findings_in_both_themes(self):
        """As `serious_findings`, with whatever is cut off or has to be scrolled to."""
        findings = self.page.evaluate(CUT_OFF)
        for theme in ("dark", "light"):
            self.page.emulate_media(color_scheme=theme)
            findings += self.serious_findings()
        return findings

    def serious_findings(self):
        """What axe-core holds against the page as it now is."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        violations = self.page.evaluate("axe.run({resultTypes: ['violations']}).then((found) => found.violations)")
        return [
            (found["id"], [node["html"] for node in found["nodes"]])
            for found in violations
            if found["impact"] in ("serious", "critical")
        ]


def propose(folder, path, found):
    """Leave (label, corners, score) where the worker would. Those under 1/3 are weak candidates."""
    with Project(folder) as project:
        if not project.store.images.at(path):
            project.folder.scan()
        project.add_classes(*(label for label, _, _ in found))
        ids, scores = project.store.classes.ids(), np.array([score for *_, score in found], np.float32)
        classes = np.array([ids[label] for label, _, _ in found])
        prediction = Prediction(stack(box for _, box, _ in found), classes, scores, scores >= 1 / 3)
        record = project.folder.measured(project.store.images.at(path).id)
        project.mailbox.set_prediction(picture_of(record, folder), prediction)


def near(boxes, wanted, within=1.5):
    """Whether boxes, as the page or the server gives them, are the (label, corners) wanted."""
    pairs = [(box["label"], box["box"]) if isinstance(box, dict) else box for box in boxes]
    return len(pairs) == len(wanted) and all(
        label == name and all(abs(a - b) <= within for a, b in zip(corners, box, strict=True))
        for (label, corners), (name, box) in zip(pairs, wanted, strict=True)
    )
