"""What an import does to a project that is already in use."""

import pytest
from format_samples import CAT, DOG, YOLO_CAT, class_ids, coco, held, splits, voc, write
from PIL import Image

from iadet import Box, IadetError, Proposal
from iadet.worker.examples import example_of

OWN = ("cat", 1, 2, 30, 40)


@pytest.fixture
def source(tmp_path):
    return lambda content, name="c.json": write(tmp_path / "source", {name: content}) / name


def test_a_repeated_import_changes_nothing(open_project, source):
    project, file = open_project("a.jpg", "b.jpg", "c.jpg"), source(coco({"a.jpg": [CAT, DOG], "b.jpg": []}))
    first, second = project.import_labels(file), project.import_labels(file)
    assert (first.images, first.boxes, first.empty) == (2, 2, 1)
    assert (second.images, second.unchanged, second.batch) == (0, 2, None)
    assert held(project) == {"a.jpg": [CAT, DOG], "b.jpg": []}
    assert [box.origin for box in project.image("a.jpg").boxes] == ["imported"] * 2
    assert project.image("a.jpg").revision == 1


def test_a_persons_work_is_kept_unless_told(open_project, source):
    project = open_project("a.jpg", "b.jpg", "c.jpg", "d.jpg")
    project.save("a.jpg", [Box("cat", OWN[1:])])
    project.save("b.jpg", [])
    project.save("c.jpg", [Box("cat", OWN[1:])], done=False)
    project.save("d.jpg", [Box("cat", (8.3, 10, 32, 30))])
    file = source(coco(dict.fromkeys(splits(project), (CAT,))))
    report = project.import_labels(file)
    assert (report.kept, report.unchanged) == (["a.jpg", "b.jpg", "c.jpg"], 1)
    assert held(project)["a.jpg"] == [OWN]
    project.import_labels(file, replace=True)
    assert held(project) == dict.fromkeys(splits(project), [CAT])  # noqa: RUF024
    project.undo_import()
    assert (held(project)["a.jpg"], held(project, "in_progress")) == ([OWN], {"c.jpg": [OWN]})


def test_a_corrected_source_updates_and_another_class_adds(open_project, source):
    project = open_project("a.jpg")
    project.import_labels(source(voc(("kat", *OWN[1:])), "cats/a.xml"))
    project.import_labels(source(voc(DOG), "dogs/a.xml"))
    project.import_labels(source(voc(CAT), "cats/a.xml"))
    assert held(project) == {"a.jpg": [CAT, DOG]}


def test_an_import_teaches_only_the_sources_classes(open_project, source):
    project = open_project("a.jpg")
    project.add_classes("bird")
    content = coco({"a.jpg": [CAT, DOG]})
    content["annotations"][1]["iscrowd"] = 1
    project.import_labels(source(content))
    ids = project.store.classes.ids()
    example = example_of(project.store.images.at("a.jpg"), project.history("a.jpg")[0], project.layout.images, ids)
    assert example.boxes.tolist() == [list(CAT[1:])]
    assert project.history("a.jpg")[0].covers == {ids["cat"], ids["dog"]}


def test_a_half_labelled_set_stays_to_be_confirmed(open_project, source):
    project = open_project("a.jpg", "b.jpg")
    report = project.import_labels(source(coco({"a.jpg": [CAT], "b.jpg": []})), unfinished=True)
    assert (report.unfinished, report.empty) == (1, 0)
    assert (held(project, "in_progress"), held(project, "unseen")) == ({"a.jpg": [CAT]}, {"b.jpg": []})
    assert project.history("a.jpg")[0].covers == set()


def test_undo_restores_all_but_what_a_person_changed_since(open_project, source):
    project = open_project("a.jpg", "b.jpg", "c.jpg")
    project.skip("c.jpg")
    project.import_labels(source(coco({"a.jpg": [DOG], "b.jpg": [CAT], "c.jpg": []}), "train.json"))
    project.save("b.jpg", [Box("cat", OWN[1:])])
    undone = project.undo_import()
    assert (undone.restored, undone.kept) == (2, 1)
    assert [record.state for record in project.store.images.all()] == ["unseen", "done", "skipped"]
    assert (held(project), set(splits(project).values()), list(class_ids(project))) == (
        {"b.jpg": [OWN]},
        {None},
        ["cat"],
    )
    with pytest.raises(IadetError, match="no import to undo"):
        project.undo_import()


@pytest.mark.parametrize("order", [(2, 1), (1, 2)])
def test_imports_are_undone_in_any_order(order, open_project, source):
    project = open_project("a.jpg")
    for box in (CAT, OWN):
        project.import_labels(source(coco({"a.jpg": [box]})))
    project.undo_import(order[0])
    assert held(project) == {"a.jpg": [CAT if order[0] == 2 else OWN]}
    project.undo_import(order[1])
    assert held(project, "unseen") == {"a.jpg": []}


def test_an_undone_import_frees_its_class_ids(open_project, source):
    project = open_project("a.jpg")
    project.import_labels(source(coco({"a.jpg": []}, {"kat": 1, "dog": 2})))
    project.undo_import()
    project.import_labels(source(coco({"a.jpg": [CAT]})))
    project.add_classes("bird")
    assert class_ids(project) == {"cat": (1, 0), "dog": (2, 1), "bird": (3, 2)}


def test_an_import_never_shifts_the_projects_ids(open_project, source):
    project = open_project("a.jpg")
    project.add_classes("dog")
    report = project.import_labels(source(coco({"a.jpg": [CAT]}, {"cat": 1, "dog": 2, "cow": 9})))
    assert class_ids(project) == {"dog": (1, 0), "cat": (10, 3), "cow": (9, 2)}
    assert "differ from the source's: cat, dog" in str(report)


def detections(*scores):
    return [{"category": "1", "conf": score, "bbox": [0.1, 0.2, 0.3, 0.4]} for score in scores]


SCORED = {
    "labels/a.txt": YOLO_CAT.replace("\n", " 0.9\n") + "0 0.5 0.5 0.1 0.1 0.01\n",
    "results.json": [{"image_id": "a", "category_id": 1, "bbox": [8, 10, 24, 20], "score": 0.9}],
    "predicted.json": coco({"a.jpg": [CAT]}, score=0.9),
    "t.csv": "filename,class,xmin,ymin,xmax,ymax,confidence\na.jpg,cat,8,10,32,30,90%",
    "md.json": {
        "detection_categories": {"1": "cat"},
        "images": [{"file": "a.jpg", "detections": detections(0.01, 0.9)}, {"file": "b.jpg", "failure": "unreadable"}],
    },
}


@pytest.mark.parametrize("name", SCORED)
def test_scored_boxes_are_proposals_and_never_truth(name, open_project, source):
    project, file = open_project("a.jpg", "b.jpg"), source(SCORED[name], name)
    project.add_classes("cat")
    with pytest.raises(IadetError, match="--as-proposals"):
        project.import_labels(file)
    project.import_labels(file, as_proposals=True)
    assert project.import_labels(file, as_proposals=True).batch is None
    image = project.image("a.jpg")
    assert (image.state, image.boxes, image.proposals) == ("unseen", [], [Proposal("cat", CAT[1:], 0.9)])
    project.undo_import()
    assert project.image("a.jpg").proposals == []


def test_the_ids_of_a_results_list_are_never_guessed(open_project, source, tmp_path):
    project = open_project("a.jpg", "b.jpg")
    results = source([{"image_id": 1, "category_id": 2, "bbox": [48, 5, 24, 40], "score": 0.8}], "results.json")
    truth = source(coco({"b.jpg": [], "a.jpg": []}))

    def proposed_on(**options):
        project.import_labels(results, as_proposals=True, **options)
        found = [
            path for path in ("a.jpg", "b.jpg") if project.image(path).proposals == [Proposal("dog", DOG[1:], 0.8)]
        ]
        project.undo_import()
        return found

    with pytest.raises(IadetError, match=r"image_id 1 .*--ids-from"):
        proposed_on()
    project.import_labels(truth, unfinished=True)
    assert proposed_on() == ["b.jpg"]
    project.export("coco", tmp_path / "out.json")
    with pytest.raises(IadetError, match=r"may be those of .*--ids-from"):
        proposed_on()
    assert proposed_on(ids_from=truth) == ["b.jpg"]


def test_a_repeated_import_keeps_what_a_person_did_to_its_classes(open_project, source):
    project = open_project("a.jpg", "b.jpg", "c.jpg")
    boxes = {"a.jpg": [CAT], "b.jpg": [("puppy", *DOG[1:])], "c.jpg": [("junk", *OWN[1:]), DOG]}
    file = source(coco(boxes, {"cat": 1, "dog": 2, "puppy": 3, "junk": 4}))
    project.import_labels(file)
    project.change_class("cat", name="lion")
    project.merge_class("puppy", "dog")
    project.delete_class("junk")
    report = project.import_labels(file)
    assert (report.batch, report.unchanged) == (None, 3)
    assert held(project) == {"a.jpg": [("lion", *CAT[1:])], "b.jpg": [DOG], "c.jpg": [DOG]}
    assert class_ids(project) == {"lion": (1, 0), "dog": (2, 1)}
    project.import_labels(file, replace=True)
    assert held(project)["c.jpg"] == boxes["c.jpg"]


def test_ids_that_no_file_names_can_be_imported_again(open_project, source):
    project, file = open_project("a.jpg"), source(YOLO_CAT, "a.txt")
    project.import_labels(file)
    assert project.import_labels(file).unchanged == 1
    project.change_class("0", name="cat")
    assert project.import_labels(file).unchanged == 1
    assert held(project) == {"a.jpg": [CAT]}


def test_boxes_that_a_person_removed_do_not_return(open_project, source):
    project, file = open_project("a.jpg"), source(coco({"a.jpg": [CAT]}))
    project.import_labels(file, unfinished=True)
    project.save("a.jpg", [], done=False)
    assert project.import_labels(file, unfinished=True).kept == ["a.jpg"]


def test_cocos_ignore_is_difficult(open_project, source):
    project = open_project("a.jpg")
    project.import_labels(source(coco({"a.jpg": [CAT]}, ignore=1)))
    assert project.image("a.jpg").boxes[0].difficult


def test_pages_and_files_that_are_left_out_are_told(open_project, source, tmp_path):
    page = Image.new("L", (80, 50))
    page.save(write(tmp_path / "images", {"clip.mp4": "x"}) / "a.tif", save_all=True, append_images=[page])
    project = open_project()
    said = str(project.import_labels(source(coco({"a.tif": [CAT]}))))
    assert "Cannot use clip.mp4" in said
    assert "a.tif: only the first of 2 pages" in said
    assert "a.tif: only the first of 2 pages" in str(project.export("yolo", tmp_path / "set"))


def test_a_repeated_import_keeps_a_later_split(open_project, source, tmp_path):
    project, file = open_project("a.jpg", "b.jpg"), source(coco({"a.jpg": [CAT], "b.jpg": []}), "train.json")
    project.import_labels(file)
    project.export("coco", tmp_path / "out.json", resplit=True)
    assert project.import_labels(file).batch is None
    assert sorted(splits(project).values()) == ["train", "val"]
    project.import_labels(file, replace=True)
    assert set(splits(project).values()) == {"train"}
