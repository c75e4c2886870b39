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

SET_ASIDE = ".set-aside"  # The ending of a file whose place the reader's has taken.


def work_in(folder: str, lacking: Sequence[str], written: Sequence[str]) -> None:
    """Make `folder` the working folder, and keep the present one's files in reach.

    `lacking` names the project's files that the download could not carry. A file of the
    same name beside the notebook stands in for each. `written` names those that the
    cells write. They get no link, or a cell would write over the reader's file.
    """
    beside = Path.cwd()
    working = beside / folder
    os.chdir(working)
    sys.path.insert(0, str(working))
    results = {working.parent / name for name in written}

    def link_all(*_: object) -> None:
        for file in beside.iterdir():
            place = working / file.name
            if not is_download(file) and place not in results:
                link(file, place)
        for name in lacking:
            link(beside / Path(name).name, working.parent / name)
        put_back(working)

    link_all()
    shell = get_ipython()
    if shell:
        shell.events.register("pre_run_cell", link_all)


def is_download(file: Path) -> bool:
    """Tell whether a file is a download, the folder that one unpacks, or hidden."""
    return file.suffix == ".ipynb" or file.name.startswith((".", "byhand-"))


def link(file: Path, place: Path) -> None:
    """Make a file appear at another place. A file that is there is set aside."""
    with suppress(OSError):  # Should this fail, the cell that needs the file says so.
        if not file.exists() or place.is_dir():
            return
        if place.exists():
            if place.samefile(file):
                return
            place.replace(place.with_name(place.name + SET_ASIDE))
        if os.name == "nt":  # On Windows, only an administrator may make a symlink.
            place.hardlink_to(file)
        else:
            place.symlink_to(file)


def put_back(working: Path) -> None:
    """Restore each file that was set aside, once the reader's own has gone."""
    for file in working.glob(f"*{SET_ASIDE}"):
        place = file.with_suffix("")
        if not place.exists():
            file.replace(place)
