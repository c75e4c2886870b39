"""The files of a project: finding, reading and packing them, and those of a new one."""

import io
import os
import posixpath
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from byhand.errors import UserError
from byhand.publish.config import read_menu
from byhand.publish.privacy import private

PACKAGE = Path(__file__).parents[1]

# What Quarto lays the pages out with.
LAYOUT = "style", "cover.txt", "index.qmd", "report.qmd", "_findings.qmd"
# With those, what it takes to build and edit a project. The package's tests, benchmark
# and notes for developers are not among them.
TOOLS = (
    "src", "_quarto.yml", "environment.yml", "pyproject.toml", "hatch_build.py",
    "Makefile", ".github/workflows/report.yml", ".gitignore", ".gitattributes",
    "LICENSE", "README.md", "data/README.md", "docs/report.md", "docs/course.md",
    "docs/live.md", "docs/live.png", "docs/tables.md", "docs/estimators.md",
    "notebooks/conftest.py",
)  # fmt: skip
# The rest of a new project: what the chapters read and draw, and the two notebooks that
# are no chapters. A hand-in has only those of them that it uses.
MATERIAL = (
    "data/penguins.csv", "data/iris.csv", "benchmarks/results.json", "file",
    "notebooks/playground.ipynb", "notebooks/practice.ipynb",
)  # fmt: skip


def find(start: Path) -> Path:
    """Find the folder of the project that `start` lies in."""
    for folder in (start, *start.parents):
        if (folder / "_quarto.yml").is_file() and (folder / "notebooks").is_dir():
            return folder
    raise UserError(
        "This folder is not in a byhand project: there is no _quarto.yml with "
        "notebooks/ beside it. Go to one, or make one with `byhand new my-report`."
    )


def is_clutter(name: str) -> bool:
    """Tell whether a file or folder is hidden, or is Python's cache."""
    return name.startswith(".") or name == "__pycache__"


def files_in(root: Path, *entries: str) -> set[str]:
    """Name the files that these entries are or hold, leaving out a folder's clutter."""
    found = []
    for entry in entries:
        found.append(root / entry)
        for folder, folders, files in os.walk(root / entry):
            folders[:] = [name for name in folders if not is_clutter(name)]
            found += [Path(folder, name) for name in files if not is_clutter(name)]
    return {path.relative_to(root).as_posix() for path in found if path.is_file()}


def matching(root: Path, patterns: Sequence[str]) -> set[str]:
    """Name the files that a list in _quarto.yml means. A `!` takes files out again."""
    entries = []
    exceptions = []
    for pattern in patterns:
        if pattern.startswith("!"):
            exceptions.append(pattern[1:])
        elif (root / pattern).is_file():  # Its name may hold a bracket.
            entries.append(pattern)
        else:
            entries += [str(path.relative_to(root)) for path in root.glob(pattern)]
    excepted = GitIgnoreSpec.from_lines(exceptions)
    return {name for name in files_in(root, *entries) if not excepted.match_file(name)}


def tools(root: Path, *more: str) -> set[str]:
    """Name the files that build a project, and some more, unless they are private."""
    names = files_in(root, *LAYOUT, *TOOLS, *more)
    return names - private(root, names)


def sources(root: Path) -> set[str]:
    """Name the files that a new project is made of, which the wheel carries."""
    pages = [page.source for page in read_menu(root)]
    return tools(root, *MATERIAL, *pages)


def contents(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Read some files, in the order of their names."""
    return {name: (root / name).read_bytes() for name in sorted(names)}


def lay_out(files: Mapping[str, bytes | str], folder: Path) -> None:
    """Fill a scratch folder. What the user keeps is written by `outputs.put`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        encoded = content.encode() if isinstance(content, str) else content
        (folder / name).write_bytes(encoded)


def zipped(files: Mapping[str, bytes], room_for: Iterable[str], inner: str) -> bytes:
    """Zip files under the folder `inner`, with folders for those in `room_for`.

    No dates go in, so equal files give equal bytes.
    """
    later_files = [posixpath.normpath(inner + name) for name in room_for]
    folders = {posixpath.dirname(name) for name in later_files} - {""}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for folder in sorted(folders):
            archive.mkdir(folder, 0o755)
        for name, content in files.items():
            entry = zipfile.ZipInfo(posixpath.normpath(inner + name))
            entry.external_attr = 0o100644 << 16  # A plain file that all may read.
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def template() -> Path:
    """Find the project that came with the package: in the wheel, or the checkout."""
    packed = PACKAGE / "project"
    return packed if packed.is_dir() else PACKAGE.parents[1]


def code_of(package: Path) -> dict[str, bytes]:
    """Read a copy of the package, without the project that a wheel packs into it."""
    names = files_in(package, ".")
    return contents(package, [n for n in names if not n.startswith("project/")])


def new_files() -> dict[str, bytes]:
    """Read a working copy of the project, with the package's source."""
    root = template()
    files = contents(root, sources(root))
    if root.parent == PACKAGE:
        for name, code in code_of(PACKAGE).items():
            files[f"src/byhand/{name}"] = code
    return files
