"""The image list, its filters, the gallery, and progress."""

from functools import partial

from iadet import Project
from timed.clock import SAME, TENFOLD, python
from timed.inputs import COMMON, RARE, labelled
from timed.running import editing, says, serving

SEARCH, FILTER, GALLERY = "Search by name", "Filter by state and class", "120 boxes for the gallery"


def run(count, kept, scratch):
    images, folder = labelled(count, kept, scratch)
    with Project(images, folder) as project:
        project.add_classes("late")
        project.folder.scan()
        find = partial(project.find_images, limit=60)
        queries = {
            "Counts": (SAME, "/status", project.counts),
            "First page of the list": (SAME, "/images?limit=60", find),
            "Last page": (TENFOLD, f"/images?offset={count}&limit=60", partial(find, offset=count)),
            "An image's place": (TENFOLD, f"/images/{count}/place", partial(project.place, count)),
            SEARCH: (TENFOLD, "/images?search=777&limit=60", partial(find, search="777")),
            FILTER: (TENFOLD, f"/images?subset=done&label={RARE}&limit=60", partial(find, "done", RARE)),
            "Done before a class existed": (
                TENFOLD,
                "/images?subset=unchecked&label=late&limit=60",
                partial(find, "unchecked", "late"),
            ),
            GALLERY: (SAME, f"/boxes?label={COMMON}&limit=120", partial(project.find_boxes, COMMON, limit=120)),
        }
        firsts = {"Progress, first time": ("/progress", project.progress), "Team, first time": ("/team", project.team)}
        for feature, (job, _, act) in queries.items():
            python(feature, job, act, 7)
        for feature, (_, act) in firsts.items():
            python(feature, TENFOLD, act)

    with serving(images, folder) as server:
        for feature, (job, path, _) in queries.items():
            server.time(feature, job, partial(server.call, f"GET {path}"), 7)
        for feature, (path, _) in firsts.items():
            server.time(feature, TENFOLD, partial(server.call, f"GET {path}"))
        with editing(server) as editor:
            page, first_row = editor.page, "$('#image-rows li')[0]?.textContent"
            scroll = partial(page.locator("#images").evaluate, "list => list.scrollTop = list.scrollHeight")
            editor.does("Last page", TENFOLD, scroll, "$('#image-rows li').at(-1)?.textContent.includes('new')")
            editor.does(GALLERY, SAME, "Shift+R", "$('.crops button').length >= 120")
            editor.press("Escape", "/")
            editor.does(SEARCH, TENFOLD, partial(page.keyboard.insert_text, "777"), f"{first_row}.includes('0777')")
            skipped = partial(page.get_by_label("Filter by state").select_option, "skipped")
            editor.does(FILTER, TENFOLD, skipped, says("No image matches"))
