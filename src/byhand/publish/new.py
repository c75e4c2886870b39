"""The work of `byhand new`."""

from collections.abc import Collection
from pathlib import Path

from byhand import outputs
from byhand.errors import UserError
from byhand.progress import tell
from byhand.publish import extras, project
from byhand.publish.assignment import Assignment


def refuse_if_too_old(source: Path, tools: Collection[str]) -> None:
    """Refuse a project whose own copy of byhand could not run an assignment."""
    if "src/byhand/publish/assignment.py" not in tools:
        raise UserError(
            f"{source} has no byhand of version 0.3 or later in its src/, which "
            "students would need. Make a project with `byhand new`, and copy your own "
            "chapters, data and menu into it."
        )


def blank_files(source: Path | None = None) -> dict[str, bytes]:
    """Return the files of the student's version of a project, by default of ours."""
    if source:
        tools = project.contents(source, project.tools(source))
        refuse_if_too_old(source, tools)
        assignment = Assignment(source, tools)
        for sentence in assignment.account():
            tell(sentence)
    else:
        # A wheel keeps the package's source apart from the rest of its project.
        names = project.tools(project.template())
        whole = project.new_files()
        tools = {n: whole[n] for n in whole if n in names or n.startswith("src/")}
        assignment = Assignment(project.template(), tools)
    return extras.trimmed(assignment.files)


def new(target: Path, is_blank: bool, source: Path | None = None) -> None:
    """Write a new project into an empty folder. A blank one may be from `source`."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(f"{target} already exists, and is left alone. Pick a new name.")
    files = blank_files(source) if is_blank else project.new_files()
    outputs.put((target.absolute() / name, content) for name, content in files.items())
    task = "start with its README.md" if is_blank else "run `byhand render`"
    tell(f"Created {target}. Go there and {task}.")
