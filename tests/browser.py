"""Fixtures that open pages in a real Chromium, with the network cut."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

AXE = Path(sys.prefix) / "axe" / "node_modules" / "axe-core" / "axe.min.js"
NAMES = "chromium", "chromium-browser", "google-chrome"


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="module")
def chromium():
    program = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, NAMES)), ""
    )
    need(program, "Chromium on the PATH, or its path in CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(chromium):
    """Opens a file. The test fails on any request to the network or console error."""
    faults, pages = [], []

    def guard(route):
        if route.request.url.startswith("file:"):
            return route.continue_()
        faults.append(route.request.url)
        route.abort()

    def open_page(path, width=1280, **options):
        page = chromium.new_page(viewport={"width": width, "height": 900}, **options)
        page.route("**/*", guard)
        page.on("console", lambda m: m.type == "error" and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "requestfailed", lambda r: r.url[:5] != "data:" and faults.append(r.url)
        )
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def assert_sound(page):
    """No broken image, no sideways scroll, and nothing serious from axe-core."""
    images = "[...document.images].map(i => i.decode().then(() => i.naturalWidth))"
    widths = page.evaluate(f"Promise.all({images})")
    assert widths and min(widths) > 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    need(AXE.exists(), "axe-core, which `make test` fetches")
    page.evaluate(AXE.read_text("utf-8"))
    # Preloading would request the style sheets again, which a page on a disk may not.
    # To describe every element that passes would take longer than the checks do.
    options = {"preload": False, "resultTypes": ["violations"]}
    found = page.evaluate("async o => (await axe.run(o)).violations", options)
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"][:200]) for v in serious] == []
