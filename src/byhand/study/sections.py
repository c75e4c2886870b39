"""Stored notebooks import `the_data` from here. The code is in report/sections.py."""

from byhand.study.report.sections import the_data

__all__ = ["the_data"]
