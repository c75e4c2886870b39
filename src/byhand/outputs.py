"""The one writer of results. It replaces nothing but our own unedited earlier ones."""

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

# {"version": 1, "files": {name: [fingerprints of what we may have left there]}}
MANIFEST = ".byhand.json"
Manifest = dict[str, list[str]]
Change = tuple[Path, bytes | None]  # None deletes the file


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def fingerprints(name: str, content: bytes) -> list[str]:
    """Opening a notebook changes its bytes. Only a change to a cell is an edit."""
    with suppress(ValueError, KeyError, TypeError):
        if name.endswith(".ipynb"):
            typed = ("".join(cell["source"]) for cell in json.loads(content)["cells"])
            return [
                digest(content),
                digest(json.dumps([*filter(None, typed)]).encode()),
            ]
    return [digest(content)]


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def read_manifest(folder: Path) -> Manifest:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}  # then no file counts as ours


def manifest_file(folder: Path, manifest: Manifest) -> Change:
    text = json.dumps({"version": 1, "files": manifest}, sort_keys=True)
    return folder / MANIFEST, text.encode()


def in_the_way(folder: Path, names: Iterable[str]) -> list[Path]:
    """Those of these files that exist and are not as we left them."""
    manifest = read_manifest(folder)

    def is_ours(name: str) -> bool:
        marks = fingerprints(name, content_of(folder / name) or b"")
        return (folder / name).is_file() and any(
            m in manifest.get(name, []) for m in marks
        )

    return [folder / n for n in names if os.path.lexists(folder / n) and not is_ours(n)]


def check(
    folder: Path,
    names: Sequence[str],
    inputs: Sequence[Path] = (),
    remedy: str = "pick another --out",
) -> None:
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise UserError(
            f"{folder} cannot be a folder: a file is in the way. Move it, or {remedy}."
        )
    for path in (folder / name for name in names):
        if path.exists() and any(i.exists() and i.samefile(path) for i in inputs):
            raise UserError(
                f"{path} is the input, and would be overwritten. Move it, or {remedy}."
            )
    for path in in_the_way(folder, names):
        raise UserError(
            f"{path} was edited, or is not byhand's, so nothing was written. "
            f"Move it away, or {remedy}."
        )


@contextmanager
def uninterrupted() -> Iterator[None]:
    with ExitStack() as restore:
        for number in signal.SIGINT, signal.SIGTERM:
            restore.callback(
                signal.signal, number, signal.signal(number, signal.SIG_IGN)
            )
        yield


def move_into_place(draft: Path | None, path: Path) -> None:
    """On Windows, a virus scanner or a sync client may hold a file for a moment."""
    for wait in 0.1, 0.3, 0.6, 0:
        try:
            return os.replace(draft, path) if draft else path.unlink(missing_ok=True)  # noqa: PTH105
        except PermissionError:
            time.sleep(wait)
    raise UserError(f"{path} is locked. Close the program that has it open.")


def put(changes: Iterable[Change]) -> None:
    """Make all the changes, in order, or none.

    New contents are written beside their places and only then renamed. Should a rename
    fail, those before it are undone.
    """
    drafts: list[Path] = []

    def draft_of(path: Path, content: bytes | None) -> Path | None:
        if content is None:
            return None
        drafts.append(path.with_name(f".byhand-{os.getpid()}-{len(drafts)}"))
        drafts[-1].write_bytes(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, drafts[-1])
        return drafts[-1]

    def restore(path: Path, content: bytes | None) -> None:
        move_into_place(draft_of(path, content), path)

    with ExitStack() as undo:
        try:
            planned = []
            for path, content in changes:
                for folder in (f for f in path.parents[::-1] if not f.exists()):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                planned.append((path, content, draft_of(path, content)))
            with uninterrupted():
                for path, content, draft in planned:
                    if (before := content_of(path)) != content:
                        move_into_place(draft, path)
                        undo.callback(restore, path, before)
                undo.pop_all()
        finally:
            for draft in drafts:
                draft.unlink(missing_ok=True)


def replacing(
    folder: Path, files: Mapping[str, bytes], stale: Iterable[str] = ()
) -> list[Change]:
    """The changes that put files into a folder, and keep its manifest true."""
    earlier = {n: d for n, d in read_manifest(folder).items() if (folder / n).exists()}
    fresh = {name: fingerprints(name, content) for name, content in files.items()}
    # Should the power fail between two renames, old and new both count as ours.
    either = {name: earlier.get(name, []) + fresh[name] for name in files}
    gone = {n for n in stale if n not in files and not in_the_way(folder, [n])}
    kept = {name: digests for name, digests in earlier.items() if name not in gone}
    return [
        manifest_file(folder, earlier | either),
        *((folder / name, content) for name, content in files.items()),
        *((folder / name, None) for name in gone),
        manifest_file(folder, kept | fresh),
    ]


def backups(folder: Path, names: Iterable[str], backup_dir: Path) -> list[Change]:
    """Copies of the user's files that stand where these names are to go."""
    found = ((path, content_of(path)) for path in in_the_way(folder, names))
    return [
        (backup_dir / f"{path.stem}-{digest(content)[:8]}{path.suffix}", content)
        for path, content in found
        if content is not None
    ]
