"""Computes what `byhand classify` reports. Start at analysis.py."""

from byhand.study.classification.analysis import Classification, Prediction

__all__ = ["Classification", "Prediction"]
