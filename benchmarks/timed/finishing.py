"""The estimate and the two review queues. The model's answers are made up, and put where it would leave them."""

from functools import partial

from iadet import Box, Project, Proposal
from iadet.project.finishing.mistakes import Mistakes
from iadet.store.model_boxes import ModelBoxes
from iadet.worker.job_files import Answer
from iadet.worker.suspects import Suspect
from timed.clock import TENFOLD, command, python
from timed.inputs import labelled, random_boxes
from timed.running import editing, says, serving

ESTIMATE, REST, MISTAKES = "Estimate", "Review queue of `label-rest`", "Review queue of `find-mistakes`"


def run(count, kept, scratch):
    images, done = labelled(count, kept, scratch)
    found = [Proposal(*box, score / 10) for score, box in enumerate(random_boxes(10))]
    with Project(images, done) as project:
        for _ in range(100):
            project.save(project.next_image().id, [Box(one.label, one.box) for one in found], shown=found[1:])
        suspects = (Suspect("stray", number / count, 1, found[0].box) for number in range(count))
        Mistakes(project.layout, project.store).keep([Answer(n, [], 1, one) for n, one in enumerate(suspects, 1)])
    with Project(images, scratch / "open") as project:
        project.folder.scan()
        project.add_classes(*(one.label for one in found))
        runs = ModelBoxes(project.store.db)
        runs.put(runs.begin_run(""), dict.fromkeys(range(1, count + 1), found), project.store.classes.ids())

    steps = {
        done: [
            (ESTIMATE, Project.estimate, "estimate", "/estimate", "Shift+P", "When to stop"),
            (MISTAKES, Project.mistakes, "find-mistakes --list", "/mistakes", "Shift+M", "may hold a mistake"),
        ],
        scratch / "open": [(REST, Project.model_boxes, "label-rest --list", "/model-boxes", "Shift+L", "has labelled")],
    }
    for folder, features in steps.items():
        for feature, verb, words, *_ in features:
            command(feature, TENFOLD, *words.split(), images, "--project", folder)
            with Project(images, folder) as project:
                python(feature, TENFOLD, partial(verb, project))
        with serving(images, folder) as server, editing(server) as editor:
            for feature, _, _, path, key, text in features:
                server.time(feature, TENFOLD, partial(server.call, f"GET {path}"))
                editor.does(feature, TENFOLD, key, says(text))
                editor.press("Escape")
    command("Undo `label-rest`", TENFOLD, "undo-label-rest", images, "--project", scratch / "open")
