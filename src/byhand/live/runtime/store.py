"""Keeps the packed runtime in the Python environment, so that it is fetched once."""

import hashlib
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand.live.runtime.download import npm_packages, numpy_wheel
from byhand.live.runtime.pack import pack
from byhand.progress import tell

HOME = Path(sys.prefix) / "byhand-live"
NAME_LENGTH = 12


def folder() -> Path:
    """Return where the runtime belongs.

    The name is a hash of the files beside this one, so that a change to the pins or to
    the packing fetches the runtime again.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.glob("[!.]*")):
        if path.is_file():
            digest.update(path.read_bytes())
    return HOME / digest.hexdigest()[:NAME_LENGTH]


def fetch() -> None:
    """Download and pack the runtime if it is missing, and then remove older ones."""
    destination = folder()
    if destination.is_dir():
        return
    tell("Fetching Pyodide, NumPy and CodeMirror for the live pages")
    HOME.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=HOME) as temporary:
        work = Path(temporary)
        packages = npm_packages(work)
        wheel = numpy_wheel(work)
        packed = work / "packed"
        packed.mkdir()
        for name, text in pack(wheel, packages).items():
            (packed / name).write_text(text, "utf-8")
        packed.rename(destination)  # so the folder appears whole or not at all
    for other in list(HOME.glob("?" * NAME_LENGTH)):
        if other != destination:
            shutil.rmtree(other)


def files() -> dict[str, bytes]:
    """Return the packed scripts and their licences by name: none before the fetch."""
    return {path.name: path.read_bytes() for path in sorted(folder().glob("[!.]*"))}
