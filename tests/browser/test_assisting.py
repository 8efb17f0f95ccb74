"""One click and find the rest. The model's answers are set here, so that what the page does with them is exact."""

import pytest
from playwright.sync_api import expect
from serving import eventually

from browser.driving import near, propose


def answer(editor, route_name, scored_boxes):
    """Returns the list that the page's questions are added to."""
    questions = []

    def reply(route):
        questions.append(route.request.post_data_json)
        route.fulfill(json={"boxes": [{"label": "apple", "box": box, "score": score} for box, score in scored_boxes]})

    editor.page.route(f"**/{route_name}", reply)
    return questions


def test_one_click_gives_a_box_and_a_key_steps_through_the_others(folder, serve, open_editor):
    weak = [400, 300, 500, 400]
    server = serve()
    propose(folder, "table-001.jpg", [("apple", weak, 0.2)])
    editor = open_editor(server)
    boxes = [[80, 80, 140, 140], [60, 70, 160, 150], [90, 90, 120, 120]]
    questions = answer(editor, "suggest", list(zip(boxes, (0.8, 0.5, 0.2), strict=True)))
    editor.click(100, 110, holding="Shift")
    editor.says("Box 1 of 3")
    assert questions[0]["label"] == "apple"
    assert questions[0]["point"] == pytest.approx([100, 110], abs=1)
    assert editor.boxes == [["apple", boxes[0]]]
    editor.press("n")
    assert near(editor.saved()["boxes"], [("apple", boxes[1])], within=0)
    editor.press("Control+z")
    assert editor.boxes == []

    answer(editor, "suggest", [])
    editor.press("w")
    editor.click(200, 200)
    editor.says("This needs the model")
    assert editor.colour_at("overlay", 400, 350)[3] == 0
    editor.hover(450, 350)
    assert any(editor.colour_at("overlay", 400, y)[3] for y in range(350, 356))
    editor.press("Enter")
    assert near(editor.saved()["boxes"], [("apple", weak)], within=0)


def test_a_click_at_once_after_a_removal_can_give_the_removed_box(folder, serve, open_editor):
    server, box = serve(), [100, 100, 300, 260]
    propose(folder, "table-001.jpg", [("apple", box, 0.9)])
    editor = open_editor(server)
    editor.see_proposals()
    editor.press("Delete", "2")
    editor.click(200, 180, holding="Shift")
    editor.until("state.doc.sheet.boxes.length")
    assert near(editor.boxes, [("lemon", box)], within=10)


def test_find_the_rest_with_a_slider_and_areas(editor):
    row = [[20 + 70 * index, 300, 80 + 70 * index, 360] for index in range(8)]
    questions = answer(editor, "similar", list(zip(row, (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.1), strict=True)))
    editor.press("f")
    editor.says("Box one or two objects first")
    editor.draw(20, 40, 80, 100)
    editor.press("f")
    assert len(editor.see_proposals()) == 6
    assert (len(questions[0]["examples"]), questions[0]["rejected"]) == (1, [])
    editor.press("e")
    assert len(editor.proposals) == 7
    editor.page.get_by_role("slider", name="Find fewer or more").fill("0.45")
    assert len(editor.proposals) == 4
    assert editor.serious_findings() == []

    editor.press("v")
    editor.drag(5, 250, 155, 400)
    editor.says("2 proposals selected")
    editor.button("Accept").click()
    editor.drag(228, 250, 300, 400)
    editor.press("Delete")
    assert editor.proposals == [["apple", row[2]]]
    with editor.page.expect_response("**/similar"):
        editor.press("f")
    assert (len(questions[1]["examples"]), questions[1]["rejected"]) == (3, [row[3]])
    expect(editor.page.locator("#confirm")).to_contain_text("Accept 1 and next")
    saved = editor.saved()
    assert (saved["state"], len(saved["boxes"])) == ("in_progress", 3)

    # Clearing the lot is no verdict on any of them.
    editor.press("Delete", "b")
    editor.draw(20, 40, 80, 100)
    editor.press("f")
    assert len(editor.see_proposals()) == 3
    assert questions[2]["rejected"] == [row[3]]


def test_a_new_prediction_changes_nothing_on_the_stage_until_it_is_asked_for(folder, editor):
    def predict(*found):
        propose(folder, "table-001.jpg", [("apple", box, score) for box, score in found])
        editor.until(f"[...state.doc.view.proposals, ...state.doc.view.candidates][0]?.box[0] === {found[0][0][0]}")

    rough, close, other = [300, 200, 420, 300], [310, 205, 400, 295], [480, 330, 600, 440]
    editor.draw(20, 40, 80, 100)
    editor.saved()
    predict((rough, 0.2))
    editor.hover(350, 250)
    predict((close, 0.2))
    assert editor.read("state.ghost.box") == rough, "Enter adds the weak box that is in sight"

    editor.hover(*other[:2])
    predict((other, 0.9))
    editor.page.wait_for_timeout(1400)
    assert editor.proposals == [], "no handle comes up under the pointer"

    answer(editor, "similar", [(rough, 0.9)])
    editor.press("f")
    assert editor.see_proposals() == [["apple", rough]]
    predict((close, 0.9), (other, 0.9))
    editor.says("The model has looked again.")
    assert editor.proposals == [["apple", rough]]
    answer(editor, "similar", [(close, 0.9), (other, 0.9)])
    editor.button("Search again").click()
    editor.says("drag: an area")
    assert editor.proposals == [["apple", close], ["apple", other]]


def test_confirming_waits_for_the_box_of_a_click(editor):
    held, first = [], editor.id
    editor.page.route("**/suggest", lambda route: held.append(route))
    editor.click(100, 110, holding="Shift")
    editor.press("Space")
    editor.says("Your click was not finished")
    eventually(lambda: editor.id and held)[0].fulfill(json={"boxes": [{"label": "apple", "box": [80, 80, 140, 140]}]})
    eventually(lambda: editor.boxes)
    editor.go("Space")
    assert near(editor.saved(first)["boxes"], [("apple", [80, 80, 140, 140])])


def test_a_found_box_that_was_moved_away_is_not_proposed_again(editor):
    editor.draw(50, 60, 150, 160)
    answer(editor, "similar", [([300, 200, 400, 300], 0.9)])
    editor.press("f")
    editor.until("state.found")
    editor.page.keyboard.down("Control")
    editor.drag(350, 250, 500, 350)
    editor.page.keyboard.up("Control")
    editor.press("q", "e")
    assert near(editor.boxes[1:], [("apple", [450, 300, 550, 400])]) and editor.proposals == []
