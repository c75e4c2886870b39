"""The one writer of results. It replaces nothing but our own unedited earlier ones."""

import hashlib
import json
import os
import shutil
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from byhand.errors import UserError

# {"version": 1, "files": {name: [SHA-256 of each content that we may have left there]}}
LEDGER = ".byhand.json"
Ledger = dict[str, list[str]]


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_ledger(folder: Path) -> Ledger:
    try:
        return dict(json.loads((folder / LEDGER).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}  # then no file counts as ours


def ledger_file(folder: Path, ledger: Ledger) -> dict[Path, bytes]:
    text = json.dumps({"version": 1, "files": ledger}, sort_keys=True)
    return {folder / LEDGER: text.encode()}


def in_the_way(folder: Path, names: Iterable[str]) -> list[Path]:
    """Those of these files that exist and are not as we left them."""
    ledger = read_ledger(folder)
    return [
        path
        for name in names
        if os.path.lexists(path := folder / name)
        and not (path.is_file() and digest(path.read_bytes()) in ledger.get(name, []))
    ]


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
    handlers = {
        s: signal.signal(s, signal.SIG_IGN) for s in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def put(files: Mapping[Path, bytes]) -> None:
    """Write all beside their places, and only then rename them, in order."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in ((p.resolve(), c) for p, c in files.items()):
            if path.is_file() and path.read_bytes() == content:
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts[path] = path.with_name(f".byhand-{os.getpid()}-{len(drafts)}")
            drafts[path].write_bytes(content)
            if path.exists():
                path.open("ab").close()  # fails now, not halfway, if it is locked
                shutil.copymode(path, drafts[path])
        with uninterrupted():
            for path, draft in drafts.items():
                draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write(
    folder: Path,
    files: Mapping[str, bytes],
    inputs: Sequence[Path] = (),
    remedy: str = "pick another --out",
) -> list[Path]:
    """Put all the files in place at once. Returns earlier results that remain."""
    check(folder, list(files), inputs, remedy)  # again: one may have been saved since
    earlier = {n: d for n, d in read_ledger(folder).items() if (folder / n).exists()}
    fresh = {name: [digest(content)] for name, content in files.items()}
    # Should the power fail between two renames, old and new both count as ours.
    either = {name: earlier.get(name, []) + fresh[name] for name in files}
    placed = {folder / name: content for name, content in files.items()}
    put(ledger_file(folder, earlier | either) | placed)
    put(ledger_file(folder, earlier | fresh))
    return [folder / name for name in earlier if name not in files]


def renew(folder: Path, files: Mapping[str, bytes], attic: Path) -> list[Path]:
    """Make our part of a folder be just these files.

    What stands in their way moves to the attic. Returns its new places.
    """
    kept = []
    for path in in_the_way(folder, files):
        mark = digest(path.read_bytes())[:8] if path.is_file() else os.getpid()
        kept.append(attic / f"{path.stem}-{mark}{path.suffix}")
        attic.mkdir(exist_ok=True)
        shutil.move(path, kept[-1])
    stale = [path.relative_to(folder).as_posix() for path in write(folder, files)]
    for path in {folder / name for name in stale} - set(in_the_way(folder, stale)):
        path.unlink()
    write(folder, files)  # so that the ledger does not name what is gone
    return kept
