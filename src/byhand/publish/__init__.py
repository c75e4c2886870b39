"""Notebooks to site, single page, PDF and zip."""
