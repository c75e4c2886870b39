import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from byhand import chapters

from helpers import PROJECT, byhand, copy_project, settle_on
from settings import BRIEF

pytest_plugins = ["browser"]
sys.path.insert(0, str(PROJECT / "notebooks"))
chapters.allow_imports()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
settings.load_profile("seeded")
# For the workers, which already fill the cores: idle threads would only spin.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE")
# One worker makes `built` while another has Numba compile, so that neither is waited
# for or done twice. The longest files follow, and the short ones fill the end.
FIRST = (
    "render", "estimator_api", "estimator_kmeans", "estimator_knn", "install",
    "live_pages", "live_state", "standalone_notebook", "pages", "assignment",
    "nothing_lost",
)  # fmt: skip


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))
    for item in items:
        if {"built", "chromium"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture
def copy(tmp_path):
    """A copy of the project's sources, free to edit."""
    return copy_project(tmp_path / "copy")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The project after a render and a hand-in, and their log. Workers share it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    base = Path(os.environ.get("KEEP_BUILD", base))
    root, log = base / "built", base / "built.log"
    with FileLock(base / "built.lock"):
        if not root.exists():
            copy_project(root)
            for chapter, changes in BRIEF.items():
                settle_on(root / "notebooks" / f"{chapter}.ipynb", **changes)
            (root / "private notes.txt").write_text("not for the grader")
            said = ""
            for command in "render", "submit":
                done = byhand(command, cwd=root)
                assert done.returncode == 0, done.stderr
                said += done.stderr
            log.write_text(said, "utf-8")
    return root, log.read_text("utf-8")
