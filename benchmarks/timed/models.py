"""Whatever runs the default model, on the drawn fruit of `iadet demo`. As many images are open as are done."""

from functools import partial

from serving import eventually

from iadet import Model, Project
from iadet.cli.models import use_worker_environment
from iadet.images.samples import write_samples
from timed import painting
from timed.clock import SAME, TENFOLD, command, python
from timed.running import editing, serving

CLICK, REST, PEER = "A box from a click", "Find the rest", "facebook/detr-resnet-50"
TRAINING_MINUTES, LEAST_FOR_MISTAKES = 0.1, 10


def run(count, kept, scratch):
    images, new, folder = scratch / "images", scratch / "new", scratch / "images/.iadet"
    truth = write_samples(images, 2 * count, seed=11)
    write_samples(new, count, seed=12)
    with Project(images) as project:
        for path in list(truth)[:count]:
            project.save(path, truth[path])
        project.export("coco", scratch / "labels.json")
    command(f"Train for {TRAINING_MINUTES} minutes", TENFOLD, "train", images, "--minutes", TRAINING_MINUTES)
    command("Predict", TENFOLD, "predict", new, "--model", images, "--out", scratch / "found.json")
    command("Label the rest", TENFOLD, "label-rest", images)
    options = "--image-folder", images, "--rate", 20, "--cache", scratch / "cache", "--out", scratch / "run"
    command("Simulate, at 20 interactions a second", TENFOLD, "simulate", scratch / "labels.json", *options)
    use_worker_environment()
    model, files = Model(images), sorted(map(str, new.iterdir()))
    python("The first prediction, which loads the networks", SAME, partial(model.predict, images / next(iter(truth))))
    python("Predict", TENFOLD, lambda: list(map(model.predict, files)))
    if count >= LEAST_FOR_MISTAKES:
        from transformers import pipeline

        detect = pipeline("object-detection", PEER, device="cpu")
        python("Peer: the `transformers` pipeline with DETR-R50, an image", SAME, partial(detect, files[0]), 3)
        command("Find mistakes", TENFOLD, "find-mistakes", images)
        command("Export the model", SAME, "export-model", images, "--out", scratch / "model.onnx")

    with serving(images, folder, learner="default", settled=False) as server:
        image = server.next()
        box, path = truth[image["path"]][0], f"POST /images/{image['id']}"
        point = ((box.box[0] + box.box[2]) / 2, (box.box[1] + box.box[3]) / 2)
        eventually(lambda: server.call(f"{path}/similar", label=box.label, examples=[box.box]).json()["boxes"])
        server.time(CLICK, SAME, partial(server.call, f"{path}/suggest", label=box.label, point=point), 5)
        server.time(REST, SAME, partial(server.call, f"{path}/similar", label=box.label, examples=[box.box]), 5)
        with editing(server) as editor:
            editor.press("Delete", "w")
            painting.time_answers(
                editor, CLICK, partial(editor.click, *point), "state.doc.sheet.boxes.length", "Control+z"
            )
            editor.click(*point)
            editor.until("state.doc.sheet.boxes.length")
            painting.time_answers(editor, REST, partial(editor.press, "f"), "state.found", "Escape")

    with Project(images) as project:
        python(CLICK, SAME, partial(project.suggest, image["id"], box.label, point), 5)
        python(REST, SAME, partial(project.similar, image["id"], box.label, [box.box]), 5)
