import os
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from byhand import chapters

from helpers import PROJECT, byhand, copy_project

pytest_plugins = ["browser"]
sys.path.insert(0, str(PROJECT / "notebooks"))
chapters.allow_imports()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"built", "chromium"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture
def copy(tmp_path):
    """A copy of the project's sources, free to edit."""
    return copy_project(tmp_path / "copy")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The project after `byhand submit`, and its log. All workers share the one."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    base = Path(os.environ.get("KEEP_BUILD", base))
    root, log = base / "built", base / "built.log"
    with FileLock(base / "built.lock"):
        if not root.exists():
            copy_project(root)
            (root / "private notes.txt").write_text("not for the grader")
            done = byhand("submit", cwd=root)
            assert done.returncode == 0, done.stderr
            log.write_text(done.stderr, "utf-8")
    return root, log.read_text("utf-8")
