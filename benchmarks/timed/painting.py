"""Times that only the browser can tell: from a key to its picture, and the work in each frame."""

import json

from timed.clock import SAME, TENFOLD, p95

# A message posted from the frame's last callback is handled once that frame has been painted.
TIME_THE_KEY = """async () => {
    const { on } = await import("/model/state.js");
    let pressed = 0;
    window.waits = [];
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    on(["image"], () => requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => waits.push((performance.now() - pressed) / 1000);
        channel.port2.postMessage(0);
    }));
}"""
TIME_THE_ANSWER = """async (answered) => {
    let asked = 0;
    for (const kind of ["keydown", "pointerup"]) addEventListener(kind, (event) => (asked = event.timeStamp), true);
    while (!answered()) await new Promise(requestAnimationFrame);
    return (performance.now() - asked) / 1000;
}"""
SCRIPT_AND_LAYOUT = {"EventDispatch", "FireAnimationFrame", "TimerFire", "FunctionCall", "RunMicrotasks"}
SCRIPT_AND_LAYOUT |= {"UpdateLayoutTree", "Layout", "PrePaint"}


def time_next_images(editor, feature, count, pause_ms):
    editor.page.evaluate(TIME_THE_KEY)
    with editor.time.waits(feature, SAME, p95) as waits:
        for pressed in range(count):
            editor.page.wait_for_timeout(pause_ms)
            editor.press("Space")
            editor.page.wait_for_function(f"() => waits.length > {pressed}")
        waits += editor.page.evaluate("waits")


def time_answers(editor, feature, act, answered, back):
    """From the key or the click of `act` to the first frame in which `answered` is true. The key `back` undoes it."""
    with editor.time.waits(feature, SAME) as waits:
        for _ in range(5):
            editor.read(f"void (window.wait = ({TIME_THE_ANSWER})(() => {answered}))")
            act()
            waits.append(editor.page.evaluate("wait"))
            editor.press(back)
            editor.until(f"!{answered}")


def time_frames(editor, feature, act):
    browser = editor.page.context.browser
    with editor.time.waits(feature, TENFOLD, p95) as waits:
        browser.start_tracing(page=editor.page, categories=["devtools.timeline"])
        act()
        waits += _frame_costs(json.loads(browser.stop_tracing())["traceEvents"])


def _frame_costs(events):
    """The main thread's seconds in script, style and layout from each frame that the page paints to the next."""
    thread = next((event["pid"], event["tid"]) for event in events if event["name"] == "FireAnimationFrame")
    events = [event for event in events if (event["pid"], event["tid"]) == thread and event["ph"] == "X"]
    costs, spent, busy_until, painted = [], 0.0, 0, False
    for event in sorted(events, key=lambda event: event["ts"]):
        end = event["ts"] + event["dur"]
        if event["name"] in SCRIPT_AND_LAYOUT and end > busy_until:
            spent, busy_until = spent + (end - max(event["ts"], busy_until)) / 1e6, end
        painted |= event["name"] == "FireAnimationFrame"
        if event["name"] == "PrePaint" and painted:
            costs, spent, painted = [*costs, spent], 0.0, False
    return costs
