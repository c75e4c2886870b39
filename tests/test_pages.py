"""The site and the single page, in a browser."""

import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from byhand.figures import style

from browser import assert_sound
from helpers import CHAPTERS, NEAREST_CLASS_CURVE
from settings import MENU

PAGES = [
    "index",
    *(f"notebooks/{path.stem}" for path in CHAPTERS),
    "alone",
]
WORST = "Worst random start"
# By then the browser has told the player whether it is in view.
TWO_FRAMES = """new Promise(done =>
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"""


@pytest.fixture
def locate(built, tmp_path):
    """A page of the site, or "alone": the single page, copied to an empty folder."""
    root, _ = built
    shutil.copy(root / "submission" / "report.html", tmp_path / "alone.html")
    return lambda name: (
        (tmp_path if name == "alone" else root / "_site") / f"{name}.html"
    )


def state(player):
    return player.locator(".status").inner_text(), player.locator("img").get_attribute(
        "src"
    )


@pytest.mark.parametrize("name", PAGES)
def test_page_is_sound(visit, locate, name):
    page = visit(locate(name), 390, reduced_motion="reduce")
    assert_sound(page)
    page.set_viewport_size({"width": 1280, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if name in ("index", "notebooks/kmeans", "alone"):  # one of each layout
        assert_sound(page)


def test_the_menu_fits_a_phone_and_reaches_every_page(visit, locate):
    page = visit(locate("index"), 390, reduced_motion="reduce")
    reached = []
    for group in dict.fromkeys(entry["group"] for entry in MENU):
        with page.expect_navigation():
            page.locator(".menu").get_by_role("link", name=group).click()
        assert page.locator(".menu").bounding_box()["height"] < 130
        reached += page.locator(".menu .pages a:visible").all_inner_texts()
    assert reached == [entry["text"] for entry in MENU]


@pytest.mark.parametrize(
    ("query", "definition"),
    [
        ("confusion matrix", "confusion matrix"),
        ("PCA", "Principal component analysis"),
        ("cosine", "def cosine("),
    ],
)
def test_the_front_page_finds_a_definition(visit, locate, query, definition):
    page = visit(locate("index"), reduced_motion="reduce")
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")
    expect(page.locator(":target")).to_contain_text(definition)
    expect(page.locator(":target")).to_be_in_viewport()


def test_the_single_page_has_its_math_and_its_font(visit, locate):
    page = visit(locate("alone"))
    assert page.locator("math[display=block]").count() >= 4
    assert (
        page.evaluate("document.fonts.load('1em \"Report Math\"').then(f => f.length)")
        == 1
    )


@pytest.mark.parametrize("name", ["index", "notebooks/kmeans", "alone"])
def test_stepping_through_kmeans(visit, locate, name):
    page = visit(locate(name), reduced_motion="reduce")
    player = page.locator(".player").first
    first = state(player)
    player.get_by_role("button", name="Forward").click()
    second = state(player)
    assert second[0].startswith("Step 2, update") and second[1] != first[1]
    page.keyboard.press("ArrowRight")
    assert (
        "Step 3, assign" in state(player)[0] and "changed cluster" in state(player)[0]
    )
    page.keyboard.press("ArrowLeft")
    player.get_by_role("button", name="Back").click()
    assert state(player) == first
    player.get_by_role("slider").press("End")
    assert state(player)[0].endswith("WSS 157.8")


def test_choosing_a_run(visit, locate):
    page = visit(locate("notebooks/kmeans_failures"), reduced_motion="reduce")
    player = page.locator(".player")
    for start, wss in ("A k-means++ start", "157.8"), (WORST, "206.1"):
        player.get_by_role("button", name=start, exact=True).click()
        assert state(player)[0].startswith("Step 1,")
        page.keyboard.press("ArrowRight")
        assert state(player)[0].startswith("Step 2,")
        player.get_by_role("slider").press("End")
        assert state(player)[0].endswith(f"WSS {wss}")


@pytest.mark.parametrize("name", ["notebooks/knn", "alone"])
def test_sliding_over_k(visit, locate, name):
    player = visit(locate(name), reduced_motion="reduce").locator(".player").last
    pictures = set()
    for k, percent in enumerate(NEAREST_CLASS_CURVE, 1):
        player.get_by_role("slider").fill(str(k))
        caption, picture = state(player)
        expected = f"k = {k}: {percent}% correct, {100 - percent} test points wrong"
        assert caption == expected + (". The same as k = 1" if k == 2 else "")
        pictures.add(picture)
    assert len(pictures) == 30


@pytest.mark.parametrize(
    ("motion", "button"), [("reduce", "Play"), ("no-preference", "Pause")]
)
def test_it_plays_unasked_only_where_motion_is_welcome(visit, locate, motion, button):
    page = visit(locate("notebooks/kmeans"), reduced_motion=motion)
    toggle = page.locator(".player .controls button").first
    page.evaluate(TWO_FRAMES)
    assert toggle.inner_text() == "Play"  # it is out of view
    page.locator(".player").scroll_into_view_if_needed()
    page.evaluate(TWO_FRAMES)
    expect(toggle).to_have_text(button)


def test_going_back_leaves_the_controls_true_to_the_picture(visit, locate):
    page = visit(locate("notebooks/kmeans_failures"), reduced_motion="reduce")
    page.get_by_role("button", name="A k-means++ start").click()
    page.get_by_role("slider").fill("3")
    page.locator("footer a[rel=next]").click()
    page.wait_for_url("**/gap.html")
    page.go_back()
    step = page.get_by_role("slider").input_value()
    assert page.locator(".status").inner_text().startswith(f"Step {step},")
    chosen = page.locator("[aria-pressed=true]").inner_text()
    page.get_by_role("slider").press("End")
    assert ("206.1" in page.locator(".status").inner_text()) == (chosen == WORST)


@pytest.mark.parametrize("name", ["notebooks/kmeans", "alone"])
def test_on_a_phone_code_wraps_and_figures_can_be_read(visit, locate, name):
    page = visit(locate(name), 390, reduced_motion="reduce")
    cut = "e => e.filter(p => p.scrollWidth > p.clientWidth).length"
    assert page.locator("pre.sourceCode").evaluate_all(cut) == 0
    narrowest = min(i.bounding_box()["width"] for i in page.locator("figure img").all())
    assert style.TYPE / 72 * narrowest / style.WIDTH >= 10
    page.locator("#fig-strip img").click()
    assert page.locator("dialog img").bounding_box()["width"] > 1.7 * narrowest
    page.get_by_role("button", name="Close").click()
    links = page.get_by_role("link", name="Contents")
    floating = "e => e.filter(a => getComputedStyle(a).position != 'static').length"
    assert links.evaluate_all(floating) == 0  # so none covers the text
    links.nth(2).click()
    expect(page.get_by_role("link", name="2. Assign")).to_be_in_viewport()


def test_the_copy_button_copies_the_cell(visit, locate):
    allowed = ["clipboard-read", "clipboard-write"]
    page = visit(locate("notebooks/kmeans"), permissions=allowed)
    page.locator(".cell", has_text="def assign(").locator(".copy").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    sources = [cell.source for cell in nbformat.read(CHAPTERS[0], 4).cells]
    assert next(s for s in sources if "def assign(" in s) == copied


def test_a_notebook_link_saves_a_file(visit, locate):
    page = visit(locate("notebooks/knn"))
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download this notebook").click()
    assert saved.value.suggested_filename == "knn.ipynb"
    stored = locate("downloads/knn").with_suffix(".ipynb")
    assert saved.value.path().read_bytes() == stored.read_bytes()


def test_play_and_pause(visit, locate):
    page = visit(locate("index"), reduced_motion="reduce")
    page.clock.install()
    player = page.locator(".player")
    first = state(player)
    player.get_by_role("button", name="Play").click()
    page.clock.run_for(2000)
    player.get_by_role("button", name="Pause").click()
    paused = state(player)
    page.clock.run_for(2000)
    assert first != paused == state(player)


def test_without_scripts_the_gif_and_the_figure_stay(visit, locate):
    page = visit(locate("alone"), java_script_enabled=False)
    assert page.locator(".player").count() == 0
    assert (
        page.locator("#fig-animation img")
        .get_attribute("src")
        .startswith("data:image/gif")
    )
    assert page.locator("#fig-regions img").is_visible()
