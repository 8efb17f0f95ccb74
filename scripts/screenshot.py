"""Make docs/editor.png: label some of the demo's pictures, and show what the default model proposes on the next.

python scripts/screenshot.py
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from iadet.images.samples import SAMPLE_CLASSES, write_samples

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from browser.driving import Editor, launch  # noqa: E402
from serving import Server, eventually  # noqa: E402

LABELLED = 7


def main(folder: Path) -> None:
    truth = write_samples(folder)
    with Server("annotate", folder, "--classes", ",".join(SAMPLE_CLASSES), "--order", "file") as server:
        for _ in range(LABELLED):
            image = server.next()
            server.save(image, [(box.label, box.box) for box in truth[image["path"]]])

        def has_learned() -> bool:
            model = server.http.get("/status").json()["model"]
            return model["examples"] == LABELLED and len(server.next()["proposals"]) >= len(
                truth[server.next()["path"]]
            )

        eventually(has_learned, 600)
        with sync_playwright() as playwright, launch(playwright) as browser:
            editor = Editor(browser.new_page(viewport={"width": 1280, "height": 720}), server).open()
            x1, y1, x2, y2 = next(box for label, box in editor.see_proposals() if label == SAMPLE_CLASSES[0])
            editor.hover((x1 + x2) / 2, (y1 + y2) / 2)
            editor.press("Enter")
            editor.page.mouse.move(0, 0)
            editor.saved()
            editor.page.wait_for_timeout(3000)
            shot = Image.open(io.BytesIO(editor.page.screenshot())).convert("RGB")
    shot.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(ROOT / "docs/editor.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "fruit"))
