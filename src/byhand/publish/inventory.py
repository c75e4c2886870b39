"""Every file that a report draws on, each with the place where it may go."""

from collections.abc import Collection, Sequence
from pathlib import Path

from byhand.publish import config, links, privacy, project
from byhand.publish.config import Page
from byhand.publish.destinations import Destination, File, destination
from byhand.publish.usage import Usage


class Inventory:
    """Gathers the facts on each file. `destination` then decides, from those alone."""

    def __init__(
        self, root: Path, menu: Sequence[Page], chapters: Sequence[Usage]
    ) -> None:
        self.root = root
        self.chapters = chapters
        self.ignore_rules = privacy.IgnoreRules(root)
        self.pages = self.page_files(menu)
        self.resources = project.matching(root, config.resource_patterns(root))
        self.added = project.matching(root, config.hand_in_patterns(root))
        self.linked = self.linked_from(self.pages)
        self.code: set[str] = set()
        self.opened: set[str] = set()  # The data that cells read, whole or in part.
        self.written: set[str] = set()
        for chapter in chapters:
            self.code |= chapter.code
            self.opened |= chapter.data | set(chapter.tables.values())
            self.written |= chapter.written
        self.presentation = self.presentation_files()
        self.used = self.pages | self.linked | self.code | self.opened
        names = self.used | self.resources | self.added
        self.destinations = {
            name: destination(self.facts_on(name))
            for name in names
            if (root / name).is_file()  # A cell may have deleted it since.
        }

    def page_files(self, menu: Sequence[Page]) -> set[str]:
        """Name the listed pages, the files that they include, and the layout."""
        sources = [page.source for page in menu]
        names = project.files_in(self.root, *project.LAYOUT, *sources)
        for name in [name for name in names if name.endswith(".qmd")]:
            names |= links.with_includes(self.root, name)
        # No page asked for a private file in style/, so not even the hand-in gets it.
        return names - privacy.private(self.root, project.files_in(self.root, "style"))

    def linked_from(self, pages: Collection[str]) -> set[str]:
        """Name the files that these pages show or link to."""
        found: set[str] = set()
        for name in pages:
            if name.endswith((".qmd", ".md")):
                found |= links.linked_from_page(self.root, name)
        for chapter in self.chapters:
            if chapter.source in pages:
                found |= chapter.linked
        return found

    def presentation_files(self) -> set[str]:
        """Name the pages, with the pictures and helper code of those not private."""
        public = self.pages - privacy.private(self.root, self.pages)
        linked = self.linked_from(public)
        names = self.pages | {n for n in linked if links.is_picture(self.root, n)}
        for chapter in self.chapters:
            if chapter.source in public:
                names |= chapter.code
        return names

    def facts_on(self, name: str) -> File:
        """Gather what decides where a file may go."""
        return File(
            is_hidden=privacy.is_hidden(self.root, name),
            is_outside=privacy.is_outside(self.root, name),
            is_ignored=self.ignore_rules.ignore(name),
            is_resource=name in self.resources,
            is_presentation=name in self.presentation,
        )

    def going(self, *destinations: Destination) -> set[str]:
        """Name the files that have any of these destinations."""
        return {n for n, found in self.destinations.items() if found in destinations}
