"""Makes nbval rerun the listed chapters in order, as `byhand render` ran them."""

from byhand.publish.retest import pytest_collect_file, pytest_collection_modifyitems

__all__ = ["pytest_collect_file", "pytest_collection_modifyitems"]
