"""Writes results into a folder, over nothing but our own unedited earlier results."""

import hashlib
import json
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from byhand.errors import UserError
from byhand.publish.swap import scratch_in

# {"version": 1, "files": {name: [SHA-256 of each content that we may have left there]}}
LEDGER = ".byhand.json"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_ledger(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / LEDGER).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}  # then no file counts as ours


def check(folder: Path, names: Sequence[str], inputs: Sequence[Path]) -> None:
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise UserError(
            f"{folder} cannot be a folder: a file is in the way. Pick another --out."
        )
    ledger = read_ledger(folder)
    for path in (folder / name for name in names):
        if not path.exists() and not path.is_symlink():
            continue
        if path.exists() and any(i.exists() and i.samefile(path) for i in inputs):
            raise UserError(
                f"{path} is the input, and would be overwritten. Pick another --out."
            )
        if not path.is_file() or digest(path.read_bytes()) not in ledger.get(
            path.name, []
        ):
            raise UserError(
                f"{path} was edited, or is not byhand's, so nothing was written. "
                "Move it away, or pick another --out."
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


def write(folder: Path, files: dict[str, bytes], inputs: Sequence[Path]) -> list[Path]:
    """Put all the files in place at once. Returns earlier results that remain."""
    check(folder, list(files), inputs)  # again: the user may have saved one meanwhile
    folder.mkdir(parents=True, exist_ok=True)
    ledger = read_ledger(folder)
    fresh = {name: [digest(content)] for name, content in files.items()}
    with scratch_in(folder) as scratch:
        # Should the power fail between two renames, old and new both count as ours.
        either = {name: ledger.get(name, []) + fresh[name] for name in files}
        for name, entries in ("during", either), ("after", fresh):
            text = json.dumps({"version": 1, "files": ledger | entries}, sort_keys=True)
            (scratch / name).write_text(text)
        for name, content in files.items():
            (scratch / name).write_bytes(content)
        for path in (folder / name for name in files if (folder / name).exists()):
            path.open("ab").close()  # fails now, not halfway, if Excel has it locked
        with uninterrupted():
            (scratch / "during").replace(folder / LEDGER)
            for name in files:
                (scratch / name).replace(folder / name)
            (scratch / "after").replace(folder / LEDGER)
    return [
        folder / name
        for name in ledger
        if name not in files and (folder / name).exists()
    ]
