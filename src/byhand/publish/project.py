"""What a project consists of: finding one, listing its files, starting one."""

import io
import os
import posixpath
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from pathspec import GitIgnoreSpec

from byhand.errors import UserError
from byhand.publish.config import read_config, read_menu
from byhand.publish.privacy import private

PACKAGE = Path(__file__).parents[1]

# What Quarto lays the pages out with.
LAYOUT = "style", "cover.txt", "index.qmd", "report.qmd", "_findings.qmd"
# With those, what it takes to build and edit a project. The package's tests, benchmark
# and notes for developers are not among them.
TOOLS = (
    "src", "_quarto.yml", "environment.yml", "pyproject.toml", "hatch_build.py",
    "Makefile", ".github", ".gitignore", ".gitattributes", "LICENSE", "README.md",
    "data/README.md", "docs/report.md", "docs/course.md", "docs/live.md",
    "docs/live.png", "docs/tables.md", "docs/estimators.md",
    "notebooks/conftest.py", "notebooks/playground.ipynb", "notebooks/practice.ipynb",
)  # fmt: skip
# What the chapters read and draw, as they are shipped.
MATERIAL = "data/penguins.csv", "data/iris.csv", "benchmarks/results.json", "file"


def find(start: Path) -> Path:
    """The project that `start` lies in."""
    for folder in (start, *start.parents):
        if (folder / "_quarto.yml").is_file() and (folder / "notebooks").is_dir():
            return folder
    raise UserError(
        "This folder is not in a byhand project: there is no _quarto.yml with "
        "notebooks/ beside it. Go to one, or make one with `byhand new my-report`."
    )


def files_in(root: Path, *entries: str) -> set[str]:
    """The files that these are or hold, but for hidden ones and caches."""
    found = [root / entry for entry in entries]
    for entry in entries:
        for folder, folders, files in os.walk(root / entry):
            folders[:] = [f for f in folders if f[0] != "." and f != "__pycache__"]
            found += [Path(folder, name) for name in files if name[0] != "."]
    return {path.relative_to(root).as_posix() for path in found if path.is_file()}


def resources(root: Path) -> set[str]:
    """The files under `project.resources`. Patterns start from the project's folder."""
    listed = (read_config(root).get("project") or {}).get("resources") or []
    listed = [listed] if isinstance(listed, str) else listed
    patterns = [str(entry).removeprefix("./").lstrip("/") for entry in listed]
    excluded = GitIgnoreSpec.from_lines(p[1:] for p in patterns if p.startswith("!"))
    found = (path for pattern in patterns for path in root.glob(pattern))
    names = files_in(root, *(path.relative_to(root).as_posix() for path in found))
    return {name for name in names if not excluded.match_file(name)}


def tools(root: Path, *more: str) -> set[str]:
    names = files_in(root, *LAYOUT, *TOOLS, *more)
    return names - private(root, names)


def sources(root: Path) -> set[str]:
    """What a new project is made of, and what the wheel carries for that."""
    return tools(root, *MATERIAL, *(page.source for page in read_menu(root)))


def contents(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in sorted(names)}


def lay_out(files: Mapping[str, bytes | str], folder: Path) -> None:
    """Fill a scratch folder. What the user keeps is written by `outputs.put`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        encoded = content.encode() if isinstance(content, str) else content
        (folder / name).write_bytes(encoded)


def zipped(files: Mapping[str, bytes], room_for: Iterable[str], inner: str) -> bytes:
    """With folders for some more files. No dates go in: equal files zip equally."""
    folders = {posixpath.dirname(posixpath.normpath(inner + n)) for n in room_for}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for folder in sorted(filter(None, folders)):
            archive.mkdir(folder, 0o755)
        for name, content in files.items():
            entry = zipfile.ZipInfo(posixpath.normpath(inner + name))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def template() -> Path:
    """The project that came with the package: packed in the wheel, or the checkout."""
    packed = PACKAGE / "project"
    return packed if packed.is_dir() else PACKAGE.parents[1]


def code_of(package: Path) -> dict[str, bytes]:
    names = files_in(package, ".")
    return contents(package, (n for n in names if not n.startswith("project/")))


def new_files() -> dict[str, bytes]:
    """A working copy of the project, with the package's source."""
    root = template()
    files = contents(root, sources(root))
    if root.parent == PACKAGE:
        files |= {f"src/byhand/{n}": code for n, code in code_of(PACKAGE).items()}
    return files
