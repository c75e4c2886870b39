"""Replaces files and folders whole, so that a failure leaves the old ones."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A temporary folder on the same disk, from which a rename is atomic."""
    with tempfile.TemporaryDirectory(prefix=".byhand-", dir=folder) as name:
        yield Path(name)


def replace_file(path: Path, content: bytes) -> None:
    path = path.resolve()
    if path.exists() and path.read_bytes() == content:
        return
    with scratch_in(path.parent) as scratch:
        (scratch / "new").write_bytes(content)
        (scratch / "new").replace(path)


def replace_folder(folder: Path, source: Path) -> None:
    with scratch_in(folder.parent) as scratch:
        shutil.copytree(source, scratch / "new")
        try:
            if folder.exists():
                folder.rename(scratch / "old")
            (scratch / "new").rename(folder)
        finally:
            if not folder.exists() and (scratch / "old").exists():
                (scratch / "old").rename(folder)


@contextmanager
def restored_on_failure(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    before = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    try:
        yield
    except BaseException:
        for path, content in before.items():
            replace_file(path, content)
        raise
