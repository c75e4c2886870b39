"""K-Means and K-Nearest Neighbours, written from scratch and explained."""

__version__ = "0.1.0"
