"""Import and export, what an annotator feels of them, and supervision's reading and writing of the same files."""

from functools import partial

from iadet import Project
from timed.clock import TENFOLD, command, python
from timed.inputs import BOXES_AN_IMAGE, labelled
from timed.running import beside_an_annotator, editing, serving

PLACES = {"coco": "coco.json", "voc": "voc", "yolo": "yolo", "labelme": "labelme", "cvat": "cvat.xml", "csv": "a.csv"}


def run(count, kept, scratch):
    images, project = labelled(count, kept, scratch)
    for name in ("coco", "voc", "yolo"):
        out, options = scratch / PLACES[name], ["--format", name, "--no-copy-images", "--project", project]
        command(f"Export {name}", TENFOLD, "export", images, "--out", out, *options)
        command(f"Import {name}", TENFOLD, "import", images, out, "--project", scratch / f"from-{name}")
    command("Undo an import", TENFOLD, "undo-import", images, "--project", scratch / "from-coco")

    with serving(images, project) as server:
        with beside_an_annotator(server, "an export"):
            server.time("Export coco", TENFOLD, partial(server.call, "GET /export"))
        with editing(server) as editor:
            editor.press("Shift+E")
            editor.does("Export coco", TENFOLD, editor.button("Download").click, "!$('dialog').length")
    with serving(images, scratch / "live") as server, beside_an_annotator(server, "an import"):
        words = "import", images, scratch / "coco.json", "--project", scratch / "live"
        command("The import beside that annotator", TENFOLD, *words)


def run_formats(count, kept, scratch):
    images, folder = labelled(count, kept, scratch)
    for name, place in PLACES.items():
        with Project(images, folder) as project:
            python(f"Export {name}", TENFOLD, partial(project.export, name, scratch / place, copy_images=False))
        with Project(images, scratch / f"from-{name}") as project:
            report = python(f"Import {name}", TENFOLD, partial(project.import_labels, scratch / place))
        assert report.boxes == BOXES_AN_IMAGE * count
    with Project(images, folder) as project:
        again = partial(project.import_labels, scratch / "coco.json")
        assert python("Import coco again", TENFOLD, again).unchanged == count
        python("Import coco as proposals", TENFOLD, partial(again, as_proposals=True))
        divide = partial(project.export, "yolo", scratch / "divided", resplit=True)
        python("Export yolo with copies and a new split", TENFOLD, divide)
    time_supervision(count, str(images), scratch)


def time_supervision(count, images, scratch):
    from supervision import DetectionDataset as Peer

    out = scratch / "peer"
    jobs = {
        "coco": (Peer.from_coco, ["coco.json"], Peer.as_coco, ["coco.json"]),
        "voc": (Peer.from_pascal_voc, ["voc/Annotations"], Peer.as_pascal_voc, ["voc"]),
        "yolo": (Peer.from_yolo, ["yolo/labels/train", "yolo/data.yaml"], Peer.as_yolo, ["yolo", "data.yaml"]),
    }
    for name, (read, sources, write, targets) in jobs.items():
        sources, targets = [str(scratch / path) for path in sources], [str(out / path) for path in targets]
        dataset = python(f"Peer: supervision reads {name}", TENFOLD, partial(read, images, *sources))
        assert sum(map(len, dataset.annotations.values())) == BOXES_AN_IMAGE * count
        python(f"Peer: supervision writes {name}", TENFOLD, partial(write, dataset, None, *targets))
