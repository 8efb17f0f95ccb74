import shutil

from serving import Server, eventually


def test_annotate_takes_the_learner_the_weights_and_the_classes_of_another_project(
    labelled, tmp_path, with_frail_learner
):
    with Server("annotate", labelled, "--learner", "frail", env=with_frail_learner):
        eventually((labelled / ".iadet/models/frail.safetensors").exists)
    more = shutil.copytree(labelled, tmp_path / "more", ignore=shutil.ignore_patterns(".iadet"))
    with Server("annotate", more, "--model", labelled, env=with_frail_learner) as server:
        (proposal,) = eventually(lambda: server.next()["proposals"])
    assert (proposal["label"], proposal["box"]) == ("cat", [50, 50, 61, 70])
