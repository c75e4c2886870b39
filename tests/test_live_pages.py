"""live.html and practice.html in Chromium, from a disk and with the network cut.

Python takes seconds to start, so each test is a whole visit.
"""

import inspect
import json
import re
import shutil

import numpy as np
import practice_solutions
import pytest
from live_site import opening, render
from numpy.random import RandomState
from playwright.sync_api import expect

from byhand.live import assets
from byhand.live.runtime import store
from byhand.practice.exercises import EXERCISES
from byhand.publish.project import lay_out

import kmeans
import knn
from browser import assert_sound, need
from helpers import PROJECT, ROOT

PATIENCE = 90_000  # milliseconds, for a busy machine
MARKUP = "<img src=x onerror=alert(1)></script>"
FINISHED = "Finished .* WSS 157.8. .*"
IDLE = """document.querySelector("[data-busy]") &&
    !document.querySelector("[data-busy=true]")"""


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """The pages as Quarto alone leaves them."""
    root = tmp_path_factory.mktemp("live")
    assert "WARN" not in render(root)
    return root / "_preview"


@pytest.fixture(scope="module")
def site(bare):
    need(store.folder().is_dir(), "the runtime, from `python -m byhand.live`")
    folder = shutil.copytree(bare, bare.with_name("whole"))
    lay_out(assets(PROJECT, opening()._replace(axis_names=[MARKUP, "Flipper"])), folder)
    return folder


class Lab:
    """One picture and its editor, as a reader handles them."""

    def __init__(self, page, selector):
        self.page, self.root = page, page.locator(selector)
        self.editor = self.root.locator(".cm-content:visible")
        self.wait()

    def wait(self):
        self.page.wait_for_function(IDLE, timeout=PATIENCE)

    def text(self, part="status"):
        self.wait()
        return self.root.locator(f"[data-part={part}]").inner_text()

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()
        return self

    def type(self, code, where="Control+End"):
        self.editor.focus()
        self.page.keyboard.press(where)
        self.page.keyboard.insert_text(code)
        self.page.keyboard.press("Control+Enter")
        return self

    def spot(self, across, down):
        canvas = self.root.locator("canvas")
        canvas.scroll_into_view_if_needed()
        box = canvas.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def count(self):
        label = self.root.locator("canvas").get_attribute("aria-label")
        return int(re.search(r"\d+", label)[0])

    def picture(self):
        self.wait()
        return self.root.locator("canvas").evaluate("canvas => canvas.toDataURL()")


def test_k_means_equals_the_native_run_and_follows_edits(site, visit):
    page = visit(site / "live.html", reduced_motion="reduce")
    lab = Lab(page, "#kmeans-lab")
    expect(page.get_by_text(MARKUP)).to_be_visible()
    for step in kmeans.lloyd(opening().points, opening().start):
        assert f"WSS {step.wss:.1f}." in lab.text()
        lab.root.locator("[data-part=step]").click(force=True)
    assert re.fullmatch(FINISHED, lab.text())
    assert "Best WSS so far: 157.8" in lab.text("score")
    assert_sound(page)

    code = page.evaluate("Live.data.kmeans.code")
    values = {"code": code, "points": opening().points, "start": opening().start}
    ask = "values => Live.python.ask('run', {...values, most: null})"
    last = page.evaluate(ask, values)["result"][-1]
    assert last["labels"] == step.labels.tolist()
    assert last["wss"] == pytest.approx(step.wss, rel=1e-12)

    chapters = lab.picture()
    for suggestion in "Median for mean", "Manhattan distance":
        assert lab.press(suggestion).picture() != chapters
        assert lab.press(suggestion).picture() == chapters

    line = code.count("\n") + 2
    lab.type("def update(X, labels, k):\n    return X[999]")
    assert lab.text().startswith(f"Line {line}: IndexError")
    expect(lab.root.locator(".faulty")).to_contain_text("X[999]")
    assert lab.press("Restore the chapter’s code").picture() == chapters

    assert lab.press("Bring my code back").text().startswith(f"Line {line}: IndexError")
    lab.press("Restore the chapter’s code").wait()

    lab.type("\nwhile True: pass")
    assert lab.text().startswith(f"Line {line}: Stopped after 4 s")
    # Code that is put right while its loop still spins runs, and takes no blame.
    lab.press("Run the code").press("Restore the chapter’s code")
    assert re.fullmatch(FINISHED, lab.text())
    expect(lab.root.locator(".fault")).to_be_empty()
    # This loop runs in C, where only the end of the worker can reach it.
    lab.type("import itertools; sum(itertools.count())")
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(lab.root.locator(".fault")).to_contain_text("Stopped")
    expect(lab.editor).to_contain_text("itertools.count")
    assert lab.press("Restore the chapter’s code").picture() == chapters


def test_mouse_and_keyboard(site, visit):
    page = visit(site / "live.html", reduced_motion="reduce")
    lab = Lab(page, "#kmeans-lab")
    lab.root.get_by_role("combobox").select_option("Blank")
    assert lab.text().startswith("Add points")
    assert lab.press("Run to the end").text().startswith("Too few points to run.")
    assert "to draw a random start" in lab.press("Random start").text()
    lab.root.get_by_label("Add", exact=True).check()
    for across, down in (0.1, 0.4), (0.1, 0.6), (0.9, 0.4), (0.9, 0.6):
        page.mouse.click(*lab.spot(across, down))
    lab.root.get_by_role("slider").press("ArrowLeft")

    def finish_from(*spots):
        for j, spot in enumerate(spots):
            lab.root.locator(".centroid").nth(j).hover()
            page.mouse.down()
            page.mouse.move(*lab.spot(*spot), steps=5)
            page.mouse.up()
        return lab.press("Run to the end").text()

    finish_from((0.2, 0.5), (0.8, 0.5))
    assert "local minimum" in finish_from((0.5, 0.3), (0.5, 0.7))
    for start in "Random start", "k-means++ start":
        assert lab.press(start).text().startswith("Step 1")
        lab.press("Step").wait()

    lab.root.get_by_label("Add", exact=True).focus()
    page.keyboard.press("ArrowRight")
    lab.root.locator(".pen").press("Enter")
    assert lab.text("score").startswith("7 points")
    lab.root.get_by_label("Erase").check()
    lab.root.locator(".pen").press("Enter")
    assert "Other endings" in lab.text("score")  # these four points have a record
    for dataset in "Rings", "Blank":
        lab.root.get_by_role("combobox").select_option(dataset)
    assert lab.count() == 4
    before = lab.text()
    lab.root.locator(".centroid").first.press("Shift+ArrowUp")
    assert lab.text() != before
    assert lab.press("Reset points").text("score").startswith("0 points")
    assert lab.press("Bring my points back").count() == 4

    # Tab passes the editor by, indents once editing has begun, and leaves after Esc.
    after = lab.root.get_by_role("button", name="Run the code")
    lab.editor.press("Tab")
    expect(after).to_be_focused()
    for key in "ArrowDown", "Tab":
        lab.editor.press(key)
    expect(lab.editor).to_be_focused()
    for key in "Escape", "Tab":
        lab.editor.press(key)
    expect(after).to_be_focused()

    # Back, from another page, finds the code and the points as they were left.
    lab.press("Restore the chapter’s code").wait()
    before = lab.type("# mine\n", "Control+Home").press("Rewind").text()
    page.goto("about:blank")
    page.go_back()
    assert lab.text() == before and lab.count() == 4
    lab.root.locator(".cm-scroller").evaluate("e => e.scrollTo(0, 0)")
    expect(lab.root.locator(".edited").first).to_have_text("# mine")


def test_knn_by_touch_on_a_phone(site, visit):
    page = visit(site / "live.html", 390, has_touch=True)
    lab = Lab(page, "#knn-lab")
    page.set_viewport_size({"width": 390, "height": 660})
    hint = page.get_by_text("Drag the crosses to change the start.")
    expect(hint).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 390, "height": 900})
    native = knn.leave_one_out(*knn.wiggly(100, RandomState(42)), [1, 7])
    pictures = set()
    for k, percent in zip("17", native, strict=True):
        lab.root.get_by_role("slider").fill(k)
        assert f"accuracy: {percent:.1f}%" in lab.text("score")
        pictures.add(lab.picture())
    assert len(pictures) == 2
    page.touchscreen.tap(*lab.spot(0.85, 0.85))
    assert lab.text() == "The 7 nearest vote: 7 blue. The query is blue."

    fingers = page.context.new_cdp_session(page)
    path = np.linspace(lab.spot(0.85, 0.85), lab.spot(0.15, 0.15), 8).tolist()
    for kind, (x, y) in zip(["Start"] + ["Move"] * 7, path, strict=True):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y}]}
        fingers.send("Input.dispatchTouchEvent", touch)
    page.wait_for_timeout(300)  # or it is a fling, which swallows the next tap
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert lab.text() == "The 7 nearest vote: 7 orange. The query is orange."

    lab.root.get_by_label("Green").tap()
    page.touchscreen.tap(*lab.spot(0.25, 0.15))
    assert "1 green" in lab.text() and "101 points" in lab.text("score")
    lab.root.get_by_label("Blue").tap()
    lab.root.locator(".pen").press("Enter")
    assert "1 blue" in lab.text() and "1 green" in lab.text()
    for dataset in "Rings", "Wiggly boundary":
        lab.root.get_by_role("combobox").select_option(dataset)
    assert "102 points" in lab.text("score")
    assert_sound(page)

    lab = Lab(page, "#kmeans-lab")
    lab.root.locator(".fault").evaluate("e => e.previousSibling.scrollIntoView()")
    lab.press("Median for mean")
    for part in "play", "status":
        expect(lab.root.locator(f"[data-part={part}]")).to_be_in_viewport(ratio=1)


def test_practice_from_a_wrong_answer_to_the_penguins(site, visit):
    page = visit(site / "practice.html", 390, has_touch=True)
    page.set_viewport_size({"width": 390, "height": 660})
    course = Lab(page, "#course")
    wrong = "def squared_distances(A, B):\n    return abs(A - B.T)"
    verdict = course.type(wrong, "Control+a").text("verdict")
    for words in "A = [[0]]", "B = [[3]]", "Expected\n[[9]]", "Got\n[[3]]":
        assert words in verdict
    assert_sound(page)
    assert course.press("Start this one again").text("verdict") == ""

    for name in EXERCISES:
        answer = inspect.getsource(getattr(practice_solutions, name))
        course.type(
            f"import math\nfrom collections import Counter\n{answer}", "Control+a"
        )
        assert f"Your {name} passes." in course.text("verdict")
        course.root.locator("[data-part=next]").click()
        if name != "leave_one_out":
            task = course.root.locator("[data-part=task]")
            expect(task).to_be_in_viewport(ratio=1)
    assert "WSS 157.8. Your silhouettes average 0.52" in course.text("outcome")
    assert_sound(page)

    with page.expect_download() as saving:
        course.press("Save as a file")
    saved = {}
    exec(saving.value.path().read_text("utf-8"), saved)
    assert saved["assign"](np.array([[4.0]]), np.array([[0.0], [6]])) == [1]
    course.editor.press_sequentially("# mine ")
    expect(page.get_by_text("8 of 9 pass")).to_be_visible()


def test_practice_opens_the_work_that_version_0_1_stored_and_loses_none(
    site, chromium, tmp_path
):
    """Keeping work needs no Python, so this site has none."""
    light = shutil.ignore_patterns("interpreter.js", "library.js", "numpy.js")
    address = (
        shutil.copytree(site, tmp_path / "s", ignore=light) / "practice.html"
    ).as_uri()
    stored = json.loads((ROOT / "tests/stored/practice-0.1.json").read_bytes())
    with chromium.new_context() as tabs:
        first, second = tabs.new_page(), tabs.new_page()
        first.goto(address)
        first.evaluate("stored => Object.assign(localStorage, stored)", stored)
        for page in first, second:
            page.goto(address)
        one, two = (page.locator(".cm-content:visible") for page in (first, second))

        def press(name):
            first.get_by_role("button", name=name).click()

        expect(first.get_by_text("2 of 9 pass")).to_be_visible()
        expect(one).to_contain_text("# half done: é ✓")
        with first.expect_download() as saving:
            press("Save as a file")
        saved = saving.value.path().read_text("utf-8")
        for name in "squared_distances", "assign", "update":
            assert stored[f"byhand practice: {name}"].strip() in saved

        press("Start this one again")
        press("Start this one again")
        first.reload()
        expect(one).to_contain_text("NotImplementedError")
        press("Bring my answer back")
        expect(one).to_contain_text("# half done")

        two.press_sequentially("# second ")
        expect(one).to_contain_text("# second")
        one.press_sequentially("# first ")
        expect(two).to_contain_text(re.compile("(?=.*# first)(?=.*# second)"))

        # A page hears of no change that it makes itself, as if it had been asleep.
        first.evaluate("localStorage['byhand practice: update'] = '# newer'")
        one.press_sequentially("x")
        press("Bring my answer back")
        expect(one).to_have_text("# newer")


def test_a_failed_start_says_so_and_keeps_the_picture(site, visit, tmp_path):
    broken = shutil.copytree(site, tmp_path / "broken")
    (broken / "live" / "runtime" / "interpreter.js").write_text("")
    page = visit(broken / "live.html")
    assert Lab(page, "#kmeans-lab").text().startswith("Python could not start")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    expect(page.locator("#kmeans-lab .centroid")).to_have_count(3)


@pytest.mark.parametrize("name", ["live.html", "practice.html"])
def test_without_the_runtime_a_page_says_what_to_run(
    bare, visit, tmp_path, monkeypatch, name
):
    assert "python -m byhand.live" in (bare / name).read_text("utf-8")
    monkeypatch.setattr(store, "HOME", tmp_path)
    lay_out(assets(PROJECT, None), shutil.copytree(bare, tmp_path / "site"))
    page = visit(tmp_path / "site" / name, 390)
    expect(page.get_by_text("python -m byhand.live")).to_be_visible()
    expect(page.get_by_role("img")).to_be_visible()
    assert_sound(page)
