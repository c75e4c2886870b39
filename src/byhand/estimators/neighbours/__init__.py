"""K-Nearest Neighbours. Stored pickles name the class by this path, so it must stay."""

from .estimator import KNeighborsClassifier, accuracy_by_k, leave_one_out_accuracy_by_k

__all__ = ["KNeighborsClassifier", "accuracy_by_k", "leave_one_out_accuracy_by_k"]
