"""K-Means. Stored pickles name the class by this path, so it must stay here."""

from .estimator import KMeans

__all__ = ["KMeans"]
