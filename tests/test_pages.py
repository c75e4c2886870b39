"""The site and the single page, in a browser."""

import shutil

import pytest

from byhand.publish import project

from browser import assert_sound
from helpers import NEAREST_CLASS_CURVE, ROOT

PAGES = [
    "index",
    *(f"notebooks/{path.stem}" for path in project.notebooks(ROOT)),
    "alone",
]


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


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", PAGES)
def test_page_is_sound(visit, locate, name, width):
    assert_sound(visit(locate(name), width, reduced_motion="reduce"))


def test_the_single_page_has_its_math_and_its_font(visit, locate):
    page = visit(locate("alone"))
    assert page.locator("math[display=block]").count() >= 8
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
    assert "Step 3, assign" in state(player)[0] and "points moved" in state(player)[0]
    page.keyboard.press("ArrowLeft")
    player.get_by_role("button", name="Back").click()
    assert state(player) == first
    for start, wss in (
        ("Bad start", "206.1"),
        ("k-means++", "157.8"),
        ("Good start", "157.8"),
    ):
        player.get_by_label(start, exact=True).check()
        assert state(player)[0].startswith("Step 1,")
        player.get_by_role("slider").press("End")
        assert state(player)[0].endswith(f"WSS {wss}")


@pytest.mark.parametrize("name", ["notebooks/knn", "alone"])
def test_sliding_over_k(visit, locate, name):
    player = visit(locate(name), reduced_motion="reduce").locator(".player").last
    pictures = set()
    for k, percent in enumerate(NEAREST_CLASS_CURVE, 1):
        player.get_by_role("slider").fill(str(k))
        caption, picture = state(player)
        assert (
            caption == f"k = {k}: {percent}% correct, {100 - percent} test points wrong"
        )
        pictures.add(picture)
    assert len(pictures) == 30


@pytest.mark.parametrize(
    ("motion", "button"), [("reduce", "Play"), ("no-preference", "Pause")]
)
def test_it_plays_unasked_only_where_motion_is_welcome(visit, locate, motion, button):
    player = visit(locate("index"), reduced_motion=motion).locator(".player")
    assert player.get_by_role("button").first.inner_text() == button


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
