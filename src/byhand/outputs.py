"""The one writer of results. It replaces nothing but our own unedited earlier ones.

Each folder of results has a manifest, `.byhand.json`, which says what we left there:
{"version": 1, "files": {name: [the fingerprints that the file may have]}}.
"""

import hashlib
import json
import os
import shutil
import signal
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from byhand.errors import UserError

MANIFEST = ".byhand.json"
Manifest = dict[str, list[str]]
Change = tuple[Path, bytes | None]  # A file and its new content. None deletes it.


def digest(content: bytes) -> str:
    """Return the SHA-256 hash of some bytes, as text."""
    return hashlib.sha256(content).hexdigest()


def fingerprints(name: str, content: bytes) -> list[str]:
    """Return the hashes by which a file is known to be unedited.

    Merely opening a notebook changes its bytes, so it has a second one, of its cells.
    """
    hashes = [digest(content)]
    if name.endswith(".ipynb"):
        with suppress(ValueError, KeyError, TypeError):
            cells = json.loads(content)["cells"]
            sources = ["".join(cell["source"]) for cell in cells]
            typed = [source for source in sources if source]
            hashes.append(digest(json.dumps(typed).encode()))
    return hashes


def content_of(path: Path) -> bytes | None:
    """Read a file, or return None if there is none."""
    return path.read_bytes() if path.is_file() else None


def read_manifest(folder: Path) -> Manifest:
    """Read a folder's manifest. If it is missing or damaged, no file counts as ours."""
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def manifest_file(folder: Path, manifest: Manifest) -> Change:
    """Return the change that gives a folder this manifest."""
    text = json.dumps({"version": 1, "files": manifest}, sort_keys=True)
    return folder / MANIFEST, text.encode()


def is_ours(path: Path, known: Sequence[str]) -> bool:
    """Tell whether a file has one of the fingerprints that we recorded for it."""
    if not path.is_file():
        return False
    return any(mark in known for mark in fingerprints(path.name, path.read_bytes()))


def in_the_way(folder: Path, names: Iterable[str]) -> list[Path]:
    """Pick those of these files that exist, and are not as we left them."""
    manifest = read_manifest(folder)
    found = []
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not is_ours(path, manifest.get(name, [])):
            found.append(path)
    return found


def check(
    folder: Path,
    names: Sequence[str],
    inputs: Sequence[Path] = (),
    remedy: str = "pick another --out",
) -> None:
    """Stop if writing these files would destroy an input, or anything of the user's."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise UserError(
            f"{folder} cannot be a folder: a file is in the way. Move it, or {remedy}."
        )
    present_inputs = [path for path in inputs if path.exists()]
    for name in names:
        path = folder / name
        if path.exists() and any(path.samefile(other) for other in present_inputs):
            raise UserError(
                f"{path} is the input, and would be overwritten. Move it, or {remedy}."
            )
    edited = in_the_way(folder, names)
    if edited:
        raise UserError(
            f"{edited[0]} was edited, or is not byhand's, so nothing was written. "
            f"Move it away, or {remedy}."
        )


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C and a request to end, for as long as the block runs."""
    with ExitStack() as restore:
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier_handler = signal.signal(number, signal.SIG_IGN)
            restore.callback(signal.signal, number, earlier_handler)
        yield


def move_into_place(draft: Path | None, path: Path) -> None:
    """Rename a draft to its final name. With no draft, delete the file."""
    # On Windows, a virus scanner or a sync client may hold a file for a moment.
    for wait in (0.1, 0.3, 0.6, 0):
        try:
            if draft:
                os.replace(draft, path)  # noqa: PTH105
            else:
                path.unlink(missing_ok=True)
            return
        except PermissionError:
            time.sleep(wait)
    raise UserError(f"{path} is locked. Close the program that has it open.")


class Drafts:
    """New contents that wait under hidden names, each beside its final place."""

    def __init__(self) -> None:
        self.paths: list[Path] = []

    def write(self, path: Path, content: bytes | None) -> Path | None:
        """Write the draft for a file. A file that is to be deleted has none."""
        if content is None:
            return None
        draft = path.with_name(f".byhand-{os.getpid()}-{len(self.paths)}")
        self.paths.append(draft)
        draft.write_bytes(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        return draft

    def restore(self, path: Path, content: bytes | None) -> None:
        """Give a file its earlier content again."""
        move_into_place(self.write(path, content), path)

    def discard(self) -> None:
        """Delete the drafts that were not renamed."""
        for draft in self.paths:
            draft.unlink(missing_ok=True)


def make_folders(path: Path, undo: ExitStack) -> None:
    """Make the folders that a file needs, and note how to remove them again."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(folder.rmdir)


def put(changes: Iterable[Change]) -> None:
    """Make all the changes, in order, or none.

    New contents are written beside their places and only then renamed. Should a rename
    fail, those before it are undone.
    """
    drafts = Drafts()
    with ExitStack() as undo:
        try:
            planned = []
            for path, content in changes:
                make_folders(path, undo)
                planned.append((path, content, drafts.write(path, content)))
            with uninterrupted():
                for path, content, draft in planned:
                    before = content_of(path)
                    if before != content:
                        move_into_place(draft, path)
                        undo.callback(drafts.restore, path, before)
                undo.pop_all()  # All went well, so nothing is undone.
        finally:
            drafts.discard()


def replacing(
    folder: Path, files: Mapping[str, bytes], stale: Iterable[str] = ()
) -> list[Change]:
    """List the changes that put files into a folder, and keep its manifest true.

    The `stale` files are deleted, unless they are put again or have been edited.
    """
    manifest = read_manifest(folder)
    earlier = {name: manifest[name] for name in manifest if (folder / name).exists()}
    fresh = {name: fingerprints(name, content) for name, content in files.items()}
    # Should the power fail between two renames, old and new both count as ours.
    either = {name: earlier.get(name, []) + fresh[name] for name in files}
    gone = {n for n in stale if n not in files and not in_the_way(folder, [n])}
    kept = {name: hashes for name, hashes in earlier.items() if name not in gone}
    changes = [manifest_file(folder, earlier | either)]
    changes += [(folder / name, content) for name, content in files.items()]
    changes += [(folder / name, None) for name in gone]
    changes.append(manifest_file(folder, kept | fresh))
    return changes


def backups(folder: Path, names: Iterable[str], backup_dir: Path) -> list[Change]:
    """List the changes that copy away the user's files that stand at these names."""
    copies: list[Change] = []
    for path in in_the_way(folder, names):
        content = content_of(path)
        if content is not None:
            name = f"{path.stem}-{digest(content)[:8]}{path.suffix}"
            copies.append((backup_dir / name, content))
    return copies
