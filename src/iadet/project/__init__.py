"""The Python API. Commands, routes and the simulator are thin users of `Project`."""

from iadet.project.assisting import Assisting
from iadet.project.browsing import Browsing
from iadet.project.editing import Editing
from iadet.project.exporting import Exporting
from iadet.project.finishing import Finishing
from iadet.project.importing import Importing
from iadet.project.modelling import Modelling
from iadet.project.ordering import Ordering


class Project(Browsing, Editing, Importing, Exporting, Assisting, Ordering, Finishing, Modelling):
    """A folder of images and what people said of them.

    with Project("photos") as project:
        project.folder.scan()
        project.save("farm/a.jpg", [Box("sheep", (10, 20, 200, 180))])
    """
