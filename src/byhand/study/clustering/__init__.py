"""Computes what `byhand cluster` reports. Start at analysis.py."""

from byhand.study.clustering.analysis import Assignment, Clustering

__all__ = ["Assignment", "Clustering"]
