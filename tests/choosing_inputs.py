"""Pools in which a few pictures hold a ball, and a worker that only keeps the order going."""

from contextlib import closing, contextmanager

import numpy as np
from PIL import Image, ImageDraw

from iadet import Box, Project
from iadet.learners.protocol import Prediction
from iadet.worker.loop import Worker

BALL = Box("thing", (40, 20, 120, 100))


def ground(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 255, (5, 7, 3), np.uint8)).resize((160, 120))


def write_pool(folder, balls, empty):
    folder.mkdir()
    for index in range(balls + empty):
        picture = ground(index)
        if index < balls:
            pen = ImageDraw.Draw(picture)
            pen.ellipse(BALL.box, "white", "black", 3)
            for start in range(index, 360 + index, 90):
                pen.pieslice(BALL.box, start, start + 45, "black")
        picture.save(folder / f"{'ball' if index < balls else 'none'}{index}.png")
    return folder


def truth(path):
    return [BALL] if path.startswith("ball") else []


class Blind:
    """A learner that learns and proposes nothing."""

    device, version = "cpu", 0

    def set_classes(self, classes):
        pass

    def teach(self, image_id, example):
        pass

    def learn(self):
        return 0

    def predict(self, picture):
        return Prediction()


@contextmanager
def working(folder, root, order, learner=None, settings=None, name=BALL.label):
    with Project(folder, root) as project:
        project.folder.scan()
        project.add_classes(name)
        project.set_order(order)
        with closing(Worker(project.layout, learner or Blind(), settings=settings)) as worker:
            yield project, worker


def rest(worker):
    """The work done until there is none, which must be soon."""
    done = []
    while work := worker.step():
        done.append(work)
        assert len(done) < 200
    return done


def label(project, worker, count=10**6):
    views = []
    while len(views) < count and (view := project.next_image()):
        if worker:
            rest(worker)
        views.append(view)
        project.save(view.id, truth(view.path))
    return views
