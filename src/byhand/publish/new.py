"""The work of `byhand new`."""

from pathlib import Path

from byhand import outputs
from byhand.errors import UserError
from byhand.practice.blank import blank
from byhand.progress import tell
from byhand.publish import project


def new(target: Path, is_blank: bool) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} already exists, and is left alone. Pick a new name.")
    files = blank(project.new_files()) if is_blank else project.new_files()
    outputs.put((target.absolute() / name, content) for name, content in files.items())
    task = "write the functions in notebooks/" if is_blank else "run `byhand render`"
    tell(f"Created {target}. Go there and {task}.")
