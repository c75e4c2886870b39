"""Lets a downloaded notebook find the files that its reader puts beside it.

The chapters name their files from a project's notebooks/ folder, as "../data/iris.csv".
So a download unpacks a small project, and works in there. Before each cell, the files
beside the notebook get links in that working folder.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from IPython.core.getipython import get_ipython


def work_in(folder: str, lacking: Sequence[str]) -> None:
    """Make `folder` the working folder, and keep the present one's files in reach.

    `lacking` names the project's files that the download could not carry. A file of the
    same name beside the notebook stands in for each.
    """
    beside = Path.cwd()
    working = beside / folder
    os.chdir(working)
    sys.path.insert(0, str(working))

    def link_all(*_: object) -> None:
        for file in beside.iterdir():
            # These are the downloads themselves, and the folders that they unpack.
            if file.suffix != ".ipynb" and not file.name.startswith((".", "byhand-")):
                link(file, working / file.name)
        for name in lacking:
            link(beside / Path(name).name, working.parent / name)

    link_all()
    shell = get_ipython()
    if shell:
        shell.events.register("pre_run_cell", link_all)


def link(file: Path, place: Path) -> None:
    """Make a file appear at another place, instead of any carried file there."""
    with suppress(OSError):  # Should this fail, the cell that needs the file says so.
        if not file.exists() or (place.exists() and place.samefile(file)):
            return
        place.unlink(missing_ok=True)
        if os.name == "nt":  # On Windows, only an administrator may make a symlink.
            place.hardlink_to(file)
        else:
            place.symlink_to(file)
