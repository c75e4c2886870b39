import pytest
from hypothesis import settings

from byhand import chapters

from helpers import byhand, copy_project

pytest_plugins = ["browser"]
chapters.allow_imports()
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
settings.load_profile("seeded")


@pytest.fixture
def copy(tmp_path):
    """A copy of the project's sources, free to edit."""
    return copy_project(tmp_path / "copy")


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A copy of the project with no author set, after `byhand submit`, and its log."""
    root = copy_project(tmp_path_factory.mktemp("built"))
    (root / "cover.txt").write_text("title: A report\nauthor:\n")
    (root / "private notes.txt").write_text("not for the grader")
    done = byhand("submit", cwd=root)
    assert done.returncode == 0, done.stderr
    return root, done.stderr
