"""Where each file of a project may go. This is the one rule of what is published.

docs/report.md has the same rule as a table.
"""

from enum import Enum
from typing import NamedTuple


class File(NamedTuple):
    """What is known of a file that the report uses, or that _quarto.yml lists."""

    is_hidden: bool = False  # Its name, or a folder's, starts with a dot.
    is_outside: bool = False  # It lies outside the project.
    is_ignored: bool = False  # A .gitignore lists it.
    is_resource: bool = False  # `project.resources` lists it.
    is_presentation: bool = False  # It is a page, a page's picture or helper code.


class Destination(Enum):
    """Where a file may go, and why. Each value is a sentence about some files."""

    NOWHERE_AS_HIDDEN = "Hidden, so it goes nowhere: {}."
    HAND_IN_AS_OUTSIDE = (
        "Kept off the site, since it lies outside the project: {}. To publish a file, "
        "move it to data/ and list it under project.resources in _quarto.yml."
    )
    HAND_IN_AS_IGNORED = (
        "Kept off the site, since .gitignore lists it: {}. To publish a file, take it "
        "out of .gitignore, and list it under project.resources in _quarto.yml."
    )
    HAND_IN_AS_UNLISTED = (
        "Kept off the site: {}. To publish a file whole, add its line to the list "
        "under project.resources in _quarto.yml:"
    )
    SITE_AS_RESOURCE = "The site publishes the whole of {}."
    SITE_AS_PRESENTATION = "The site shows {}, or carries it as helper code."


ON_SITE = {Destination.SITE_AS_RESOURCE, Destination.SITE_AS_PRESENTATION}
IN_HAND_IN = set(Destination) - {Destination.NOWHERE_AS_HIDDEN}


def destination(file: File) -> Destination:
    """Say where the file may go. What may go on the site may be handed in too."""
    if file.is_hidden:
        return Destination.NOWHERE_AS_HIDDEN
    if file.is_outside:
        return Destination.HAND_IN_AS_OUTSIDE
    if file.is_ignored:
        return Destination.HAND_IN_AS_IGNORED
    if file.is_presentation:
        return Destination.SITE_AS_PRESENTATION
    if file.is_resource:
        return Destination.SITE_AS_RESOURCE
    return Destination.HAND_IN_AS_UNLISTED
