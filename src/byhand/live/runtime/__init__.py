"""Pyodide, NumPy and CodeMirror: fetched once, and kept in the environment."""

import hashlib
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand.live.runtime import download, pack
from byhand.progress import tell

HOME = Path(sys.prefix) / "byhand-live"


def folder() -> Path:
    """Named after the pins and the packing, so that a change in either fetches anew."""
    recipe = sorted(p for p in Path(__file__).parent.glob("[!.]*") if p.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in recipe))
    return HOME / digest.hexdigest()[:12]


def fetch() -> None:
    """The folder appears whole or not at all."""
    if folder().is_dir():
        return
    tell("Fetching Pyodide, NumPy and CodeMirror for the live pages")
    HOME.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=HOME) as temporary:
        work = Path(temporary)
        wheel, packages = download.pinned(work)
        (work / "packed").mkdir()
        for name, text in pack.scripts(wheel, packages, work).items():
            (work / "packed" / name).write_text(text, "utf-8")
        (work / "packed").rename(folder())
    for outdated in set(HOME.glob("?" * len(folder().name))) - {folder()}:
        shutil.rmtree(outdated)


def files() -> dict[str, bytes]:
    """The packed scripts and their licences, or nothing before the fetch."""
    return {path.name: path.read_bytes() for path in sorted(folder().glob("[!.]*"))}
