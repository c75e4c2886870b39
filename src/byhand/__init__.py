"""K-Means and K-Nearest Neighbours, written from scratch and explained."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byhand.estimators.kmeans import KMeans
    from byhand.estimators.neighbours import (
        KNeighborsClassifier,
        accuracy_by_k,
        leave_one_out_accuracy_by_k,
    )
    from byhand.estimators.silhouette import (
        silhouette_samples,
        silhouette_score,
        silhouette_scores,
    )
    from byhand.study.api import classify, cluster
    from byhand.tables.frame import read_table

__version__ = "0.3.0"

# The module that holds each public name. It is imported only when the name is first
# used, so that neither --help nor the chapters wait for Numba.
_HOMES = {
    "KMeans": "estimators.kmeans",
    "KNeighborsClassifier": "estimators.neighbours",
    "accuracy_by_k": "estimators.neighbours",
    "classify": "study.api",
    "cluster": "study.api",
    "leave_one_out_accuracy_by_k": "estimators.neighbours",
    "read_table": "tables.frame",
    "silhouette_samples": "estimators.silhouette",
    "silhouette_score": "estimators.silhouette",
    "silhouette_scores": "estimators.silhouette",
}
__all__ = list(_HOMES)


def folder_of(name: str) -> str:
    """Name the part of the package that `byhand.NAME` comes from."""
    module = _HOMES.get(name, name)
    return module.partition(".")[0]


def __getattr__(name: str) -> Any:
    """Import a public name from its module."""
    if name not in _HOMES:
        raise AttributeError(f"module 'byhand' has no attribute {name!r}")
    if not Path(__file__).with_name(folder_of(name)).is_dir():
        raise ImportError(
            f"This project's small copy of byhand lacks {name}. To use it, start from "
            "`byhand new` without --blank."
        )
    module = import_module(f"byhand.{_HOMES[name]}")
    return getattr(module, name)


def __dir__() -> list[str]:
    """List the public names too, so that editors can complete them."""
    return [*globals(), *_HOMES]
