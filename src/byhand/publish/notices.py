"""What the terminal says of the files that went out, and of those held back."""

import json
from collections.abc import Collection
from pathlib import Path

from byhand.progress import some, tell
from byhand.publish import config, hand_in, project
from byhand.publish.build import Build
from byhand.publish.cell_outputs import as_shown
from byhand.publish.destinations import Destination
from byhand.publish.privacy import is_inside

MOST_LINES = 20  # The most lines to suggest for _quarto.yml.


def mention(names: Collection[str], sentence: str) -> None:
    """Say a sentence with these files in place of `{}`, if there are any."""
    if names:
        tell(sentence.format(some(names)))


def suggest_lines(names: Collection[str]) -> None:
    """Print the lines that would add these files to a list in _quarto.yml."""
    for name in sorted(names)[:MOST_LINES]:
        tell(f"    - {json.dumps(name, ensure_ascii=False)}")


def held_back(build: Build) -> None:
    """Name each file that the pages use and the site lacks, with the reason."""
    inventory = build.inventory
    wanted = inventory.used | inventory.resources
    for reason in (
        Destination.NOWHERE_AS_HIDDEN,
        Destination.HAND_IN_AS_OUTSIDE,
        Destination.HAND_IN_AS_IGNORED,
        Destination.HAND_IN_AS_UNLISTED,
    ):
        mention(inventory.going(reason) & wanted, reason.value)
    suggest_lines(inventory.going(Destination.HAND_IN_AS_UNLISTED) & wanted)


def skipped_cells(build: Build) -> None:
    """Name the cells that were not run, and whose stored outputs are shown."""
    for chapter in build.chapters.values():
        for index, cell in enumerate(chapter.notebook.cells):
            is_skipped = "skip-execution" in cell.metadata.get("tags", [])
            if is_skipped and as_shown(cell):
                place = f"{chapter.run.path.name}, {chapter.run.place(index)}"
                tell(f"Tagged skip-execution, so its old output is shown: {place}.")


def on_site(build: Build) -> None:
    """Account for a whole site."""
    inventory = build.inventory
    in_folder = project.files_in(build.root, "notebooks")
    notebooks = {name for name in in_folder if name.endswith(".ipynb")}
    unlisted = notebooks - inventory.used - set(project.MATERIAL)
    mention(unlisted, "Not published, since chapter-menu does not list it: {}.")
    resources = Destination.SITE_AS_RESOURCE
    mention(inventory.going(resources), resources.value)
    helper_code = (inventory.code & build.allowed) - inventory.pages
    mention(helper_code, "The downloads carry all the code of {}.")
    held_back(build)


def left_out(build: Build) -> set[str]:
    """Name the user's files in notebooks/ and data/ that the hand-in lacks."""
    root = build.root
    listed = [page.source for page in config.read_menu(root)]
    present = project.files_in(root, "notebooks", "data")
    expected = {*listed, *project.MATERIAL, *project.TOOLS}
    missing = present - expected - hand_in.zip_names(build)
    return {name for name in missing if not is_supplied(root / name)}


def is_supplied(path: Path) -> bool:
    """Tell whether a file is one of the chapters that came with byhand."""
    return path.suffix == ".ipynb" and b'"supplied_by": "byhand"' in path.read_bytes()


def on_hand_in(build: Build) -> None:
    """Account for a hand-in."""
    inventory = build.inventory
    data = (inventory.opened | inventory.added) & build.allowed
    private = inventory.going(Destination.HAND_IN_AS_IGNORED)
    mention(data | private, "The hand-in holds the whole of {}.")
    outside = [name for name in build.allowed if not is_inside(name)]
    mention(outside, "project.zip cannot hold {}. To hand it in, move it to data/.")
    hidden = Destination.NOWHERE_AS_HIDDEN
    mention(inventory.going(hidden), hidden.value)
    for pattern in config.hand_in_patterns(build.root):
        if not pattern.startswith("!") and not project.matching(build.root, [pattern]):
            tell(
                f"`hand-in` in _quarto.yml lists {pattern}, but there is no such file."
            )
    missing = left_out(build)
    mention(
        missing,
        "Left out, since no cell was seen to open it: {}. To hand a file in, add its "
        "line to the list under `hand-in:` in _quarto.yml:",
    )
    suggest_lines(missing)
    modules = [name for name in inventory.code if name.endswith(".py")]
    mention(modules, "A grader will not see the code of {} in the PDF or the page.")
    if "author" not in config.read_cover(build.root):
        tell("The report names no author. Type yours after `author:` in cover.txt.")
    tell(f"Wrote {some(hand_in.FILES)} to submission/. The cover says:\n{build.origin}")
