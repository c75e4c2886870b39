"""A stand-in for the project, in which notebooks run without touching the real one."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from byhand.publish import outputs, project

COPIED = ("notebooks", "file")  # where cells write


def link_beside(real: Path, double: Path) -> None:
    """Link all of a folder's entries into its double, but for those already there."""
    with suppress(OSError):  # Windows may allow no links, and a folder no listing
        for entry in real.iterdir():
            if not (double / entry.name).exists():
                (double / entry.name).symlink_to(entry, entry.is_dir())


class Workbench:
    """Copies of notebooks/ and file/, among links that keep every other path valid."""

    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.scratch = root, scratch
        self.folder = scratch.joinpath("mirror", *root.parts[1:])
        self.copies = project.contents(root, project.files_in(root, *COPIED))
        watched = project.files_in(root, "data", *project.SOURCES)
        self.stamps = {name: (root / name).stat().st_mtime_ns for name in watched}
        project.lay_out(self.copies, self.folder)
        (self.folder / "file").mkdir(exist_ok=True)
        places = [root / name for name in COPIED], [self.folder / n for n in COPIED]
        ancestors = (root, *root.parents), (self.folder, *self.folder.parents)
        for real, double in (
            *zip(*places, strict=True),
            *zip(*ancestors, strict=False),
        ):
            link_beside(real, double)
        entries = {entry.name for entry in root.glob("[!.]*")} - set(project.OUTPUTS)
        unlinked = [e for e in (*entries, *watched) if not (self.folder / e).exists()]
        project.lay_out(
            project.contents(root, project.files_in(root, *unlinked)), self.folder
        )

    def was_saved(self, name: str, by_cells: Collection[str] = ()) -> bool:
        """Has the user changed the real file since the work began?"""
        path = self.root / name
        if name.partition("/")[0] in COPIED and not self.is_linked(name):
            return (path.read_bytes() if path.is_file() else None) != self.copies.get(
                name
            )
        if name in by_cells or name not in self.stamps:
            return False
        return not path.exists() or path.stat().st_mtime_ns != self.stamps[name]

    def is_linked(self, name: str) -> bool:
        return not (self.folder / name).resolve().is_relative_to(self.scratch)

    def deliver(self) -> None:
        """Write back what the run changed, unless the user changed it too."""
        made = project.contents(self.folder, project.files_in(self.folder, *COPIED))
        outputs.put(
            {
                self.root / name: content
                for name, content in made.items()
                if content != self.copies.get(name)
                and not (self.is_linked(name) or self.was_saved(name))
            }
        )


@contextmanager
def workbench(root: Path) -> Iterator[Workbench]:
    scratch = Path(tempfile.mkdtemp(prefix="byhand-")).resolve()
    try:
        yield Workbench(root.resolve(), scratch)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
