"""Whatever a reader does, the two pages show one state and lose no work.

The site is served, since only then does Back restore a page's form controls. Its Python
is this process, behind a worker that forwards each request, so a reload costs little.
"""

import inspect
import json
import random
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import practice_solutions
import pytest
from live_site import opening, render
from playwright.sync_api import expect

from byhand.live import assets, bridge
from byhand.live.runtime import store
from byhand.practice.exercises import EXERCISES
from byhand.publish.project import lay_out

from browser import need
from helpers import PROJECT, ROOT

# A request that holds "# hangs" is never answered.
WORKER = """
onmessage = async ({ data }) => {
  if (typeof data !== "string") return postMessage({ ready: true });
  if (data.includes("# hangs")) return;
  const response = await fetch("ADDRESS", { method: "POST", body: data });
  postMessage({ reply: await response.text() });
};"""
IDLE = """document.querySelector("[data-busy]") &&
    !document.querySelector("[data-busy=true]")"""
IMPORTS = "import math\nfrom collections import Counter\n"


class Handler(SimpleHTTPRequestHandler):
    replies = {}  # noqa: RUF012
    one_at_a_time = threading.Lock()

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        job = json.loads(request)[0]
        if job not in ("check", "finale") or request not in self.replies:
            # Sharper regions would only take time.
            nothing = '{"result": null, "printed": ""}'
            with self.one_at_a_time:
                reply = nothing if job == "sharpen" else bridge.answer(request)
            self.replies[request] = reply
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(self.replies[request].encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        """A page that is left in mid-request closes its connection."""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    need(store.folder().is_dir(), "the runtime, from `python -m byhand.live`")
    root = tmp_path_factory.mktemp("served")
    render(root)
    site = root / "_preview"
    with Server(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        address = f"http://127.0.0.1:{server.server_port}/"
        files = assets(PROJECT, opening())
        worker = json.dumps(WORKER.replace("ADDRESS", address))
        files["live/data.js"] += f"Live.data.worker = {worker};".encode()
        for name in "interpreter", "library", "numpy":
            files[f"live/runtime/{name}.js"] = b""
        lay_out(files | {"elsewhere.html": "<title>Elsewhere</title>"}, site)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        expect.set_options(timeout=30_000)  # for a busy machine
        yield address
        expect.set_options(timeout=None)
        server.shutdown()


@pytest.fixture
def open_tab(chromium, address):
    """Opens tabs of one browser. The first may find some entries already stored."""
    errors = []
    options = {"viewport": {"width": 1280, "height": 800}, "reduced_motion": "reduce"}

    def open_tab(name, stored=None):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        if stored:
            page.goto(address + "elsewhere.html")
            page.evaluate("stored => { Object.assign(localStorage, stored) }", stored)
        page.goto(address + name)
        return settled(page)

    with chromium.new_context(**options) as context:
        yield open_tab
    assert errors == []


def settled(page):
    page.wait_for_function(IDLE, polling=20)
    return page


def leave_and_return(page, how):
    if how == "reload":
        page.reload()
    else:
        page.goto(page.url.rpartition("/")[0] + "/elsewhere.html")
        page.go_back()
    settled(page)


def part(root, name):
    return root.locator(f"[data-part={name}]")


def press(root, name):
    root.get_by_role("button", name=name, exact=True).click()


def type_at_top(root, text):
    root.locator(".cm-content:visible").press("Control+Home")
    root.page.keyboard.insert_text(text)


def assert_shows(lab, dataset, points, k):
    expect(part(lab, "datasets")).to_have_value(dataset)
    label = re.compile(f"of {points} (point|penguin)")
    expect(lab.locator("canvas")).to_have_attribute("aria-label", label)
    expect(part(lab, "k")).to_have_value(str(k))
    expect(part(lab, "kShown")).to_have_text(str(k))


@pytest.mark.parametrize("name", ["kmeans", "knn"])
def test_random_visits_to_a_lab_lose_no_drawing(open_tab, name):
    rng = random.Random(1)
    tabs = [open_tab("live.html"), open_tab("live.html")]
    labs = [tab.locator(f"#{name}-lab") for tab in tabs]
    datasets = tabs[0].evaluate(f"Live.data.{name}.datasets")
    # The model: the points and k of each data set, and what each tab has chosen.
    first = {d["name"]: (len(d["points"]), len(d.get("start", []))) for d in datasets}
    drawn = dict(first)
    last_chosen = {"dataset": datasets[0]["name"], "k": 5}
    chosen = [dict(last_chosen), dict(last_chosen)]
    actions = ["choose", "add", "slide", "undo", "back", "reload"] * 2
    rng.shuffle(actions)
    for action in ["choose", "slide", "back", "add", *actions]:
        i = rng.randrange(2)
        lab, dataset = labs[i], chosen[i]["dataset"]
        points, k = drawn[dataset]
        if action == "choose":
            dataset = rng.choice(["Blank", "Rings"])
            part(lab, "datasets").select_option(dataset)
            chosen[i]["dataset"] = last_chosen["dataset"] = dataset
        elif action == "add":
            lab.get_by_label("Add", exact=True).check()
            lab.locator(".pen").press("Enter")
            drawn[dataset] = points + 1, k
        elif action == "slide":
            k = rng.choice([n for n in range(1, 8) if n not in (k, chosen[i]["k"])])
            part(lab, "k").fill(str(k))
            if name == "kmeans":
                drawn[dataset] = points, k
            else:
                chosen[i]["k"] = last_chosen["k"] = k
        elif action == "undo" and drawn[dataset][0] != first[dataset][0]:
            press(lab, "Reset points")
            first_k = first[dataset][1] or chosen[i]["k"]
            assert_shows(lab, dataset, first[dataset][0], first_k)
            press(lab, "Bring my points back")
        elif action in ("back", "reload"):
            leave_and_return(tabs[i], action)
            chosen[i] = dict(last_chosen)
        for lab, own in zip(labs, chosen, strict=True):
            points, k = drawn[own["dataset"]]
            assert_shows(lab, own["dataset"], points, k or own["k"])
            if name == "kmeans":
                expect(lab.locator(".centroid")).to_have_count(k)
            elif points >= own["k"]:
                expect(part(lab, "score")).to_contain_text(f"k = {own['k']}.")


def test_the_opening_question_leads_to_six_groups_and_the_best_is_kept(open_tab):
    page = open_tab("live.html")
    lab = page.locator("#kmeans-lab")
    expect(part(lab, "plot")).to_be_in_viewport(ratio=1)
    press(lab, "Run to the end")
    expect(part(lab, "status")).to_contain_text("Can another start end elsewhere?")
    expect(part(lab, "plot")).to_be_in_viewport(ratio=1)
    press(lab, "Try Six groups")
    expect(part(lab, "status")).to_contain_text("Try Random start")
    assert_shows(lab, "Six groups", 240, 6)
    best = part(lab, "score").inner_text()
    assert best.startswith("Best WSS so far")

    for key in ["Shift+ArrowDown"] * 7 + ["Shift+ArrowRight"] * 2:  # into a far group
        lab.locator(".centroid").first.press(key)
    press(lab, "Run to the end")
    expect(part(lab, "status")).to_contain_text("you found a local minimum")
    record = part(lab, "score").inner_text()
    assert record.startswith(f"{best} Other endings")
    press(lab, "Reset points")
    leave_and_return(page, "reload")
    expect(part(lab, "score")).to_have_text(record)
    press(lab, "Median for mean")
    expect(part(lab, "score")).not_to_contain_text("Other endings")


def test_work_stored_by_version_0_2_opens_on_changed_chapters(open_tab):
    """The sample's code, and its start for the penguins, are no longer the site's."""
    stored = json.loads((ROOT / "tests/stored/live-73f8825.json").read_bytes())
    page = open_tab("live.html", stored)
    clusters, votes = page.locator("#kmeans-lab"), page.locator("#knn-lab")

    def code(lab):
        return page.evaluate(f"localStorage['byhand live: {lab} code']")

    assert code("kmeans") == stored["byhand live: code 1519604844"]
    assert code("knn") == stored["byhand live: code 3297925128"]
    expect(clusters.locator(".cm-content")).to_contain_text("sum((a[:, None] - b)")
    expect(part(clusters, "status")).to_contain_text("Step 1, assign")
    assert_shows(clusters, "Blank", 5, 2)
    assert_shows(votes, "Wiggly boundary", 101, 5)
    part(votes, "datasets").select_option("Blank")
    assert_shows(votes, "Blank", 7, 5)
    expect(part(votes, "status")).to_contain_text("green")
    press(clusters, "Bring my points back")
    assert_shows(clusters, "Blank", 3, 3)
    part(clusters, "datasets").select_option("The chapter’s data")
    assert_shows(clusters, "The chapter’s data", 344, 3)
    press(clusters, "Bring my code back")
    assert code("kmeans").startswith("# my first K-Means")

    # Old work is copied in once, so it does not undo a reset.
    press(clusters, "Restore the chapter’s code")
    press(clusters, "Reset points")
    leave_and_return(page, "reload")
    assert code("kmeans") is None
    assert_shows(clusters, "The chapter’s data", 342, 3)


def all_passed():
    stored = {"byhand practice: open": "wss"}
    for name in EXERCISES:
        answer = IMPORTS + inspect.getsource(getattr(practice_solutions, name))
        stored[f"byhand practice: {name}"] = answer
        stored[f"byhand practice: {name} passed"] = answer
    return stored


def assert_counts(course, passing):
    expect(part(course, "count")).to_have_text(f"{passing} of 9 pass")
    expect(course.locator(".passed")).to_have_count(passing)
    words = "with WSS 157.8" if passing == 9 else "waiting for 1 more function"
    expect(part(course, "outcome")).to_contain_text(words)
    expect(course.locator(".centroid")).to_have_count(3 if passing == 9 else 0)
    if passing < 9:
        expect(course.locator(".success")).to_be_hidden()
    else:
        expect(course.locator(".fails, .fault")).to_have_count(0)


def test_random_visits_to_practice_keep_the_count_and_the_picture_in_step(open_tab):
    rng = random.Random(1)
    tabs = [open_tab("practice.html", all_passed()), open_tab("practice.html")]
    courses = [tab.locator("#course") for tab in tabs]
    mends = ["undo", "retype", "other tab", "bring back"]
    detours = ["check", "reload", "back", "nothing"]
    rounds = [(mend, detour) for mend in mends for detour in rng.sample(detours, 2)]
    rng.shuffle(rounds)
    for mend, detour in rounds:
        rng.shuffle(courses)
        here, there = courses
        if mend == "bring back":
            press(here, "Start this one again")
        else:
            type_at_top(here, "x")
        for course in courses:
            assert_counts(course, 8)
        if detour == "check":
            press(here, "Check")
            expect(here.locator(".fails, .fault")).to_have_count(1)
        elif detour != "nothing":
            # An editor's undo history does not outlive its page.
            leave_and_return((there if mend == "undo" else here).page, detour)
        if mend == "undo":
            here.locator(".cm-content:visible").press("Control+z")
        elif mend == "bring back":
            press(here, "Bring my answer back")
        else:
            editor = (there if mend == "other tab" else here).locator(
                ".cm-content:visible"
            )
            editor.press("Control+Home")
            editor.press("Delete")
        for course in courses:
            assert_counts(course, 9)


def test_esc_during_a_check_leaves_the_tick(open_tab):
    stored = all_passed()
    for key in "byhand practice: wss", "byhand practice: wss passed":
        stored[key] += "# hangs"
    del stored["byhand practice: vote passed"]
    page = open_tab("practice.html", stored)
    course = page.locator("#course")
    press(course, "Check")
    expect(page.get_by_role("button", name="Stop", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    expect(part(course, "verdict")).to_contain_text("Stopped, as you asked.")
    assert_counts(course, 8)
