"""What a project consists of: finding one, listing its files, copying one."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from urllib.parse import unquote

from byhand.errors import UserError
from byhand.progress import tell
from byhand.publish.menu import read_menu
from byhand.publish.privacy import private

PACKAGE = Path(__file__).parents[1]

# A list of what goes in, since the zip is handed in and published: whatever else
# lies in the folder may be private. The chapters add themselves, and what they use.
SOURCES = (
    "style", "src", "tests", "benchmarks", "docs", ".ci", ".github", "_quarto.yml",
    "index.qmd", "report.qmd", "_findings.qmd", "cover.txt", "environment.yml",
    "pyproject.toml", "hatch_build.py", "Makefile", "README.md", "CHANGELOG.md",
    "LICENSE", ".gitignore", ".gitattributes", "data/README.md",
    "notebooks/playground.ipynb", "notebooks/practice.ipynb",
)  # fmt: skip
OUTPUTS = ("_site", "submission", "dist")
LINK = re.compile(r"""(?:\]\(<?|\bsrc=\\?["']|< include )([^)>"'\\#]+)""")


def find(start: Path) -> Path:
    """The project that `start` lies in."""
    for folder in (start, *start.parents):
        if (folder / "_quarto.yml").is_file() and (folder / "notebooks").is_dir():
            return folder
    raise UserError(
        "This folder is not in a byhand project: there is no _quarto.yml with "
        "notebooks/ beside it. Go to one, or make one with `byhand new my-report`."
    )


def files_in(root: Path, *entries: str) -> list[str]:
    """The files that these are or hold, but for hidden ones and caches."""
    found = [root / entry for entry in entries]
    for entry in entries:
        for folder, folders, files in os.walk(root / entry):
            folders[:] = [f for f in folders if f[0] != "." and f != "__pycache__"]
            found += [Path(folder, name) for name in files if name[0] != "."]
    return sorted(path.relative_to(root).as_posix() for path in found if path.is_file())


def within(root: Path, path: Path) -> str:
    """A file's name from the project's folder. Links are not followed."""
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()


def used_by(root: Path, page: str) -> set[str]:
    """The files that a page links to, and those that its last run read or wrote."""
    text = (root / page).read_text("utf-8")
    names = set()
    if page.endswith(".ipynb"):
        notebook = json.loads(text)
        names = set(notebook["metadata"].get("byhand", {}).get("uses", []))
        prose = (c["source"] for c in notebook["cells"] if c["cell_type"] == "markdown")
        text = "\n".join(map("".join, prose))
    links = (unquote(link.strip()) for link in LINK.findall(text))
    linked = (within(root, (root / page).parent / link) for link in links)
    # A link to a page does not publish it: only the menu does.
    names |= {name for name in linked if not re.search(r"^[^_].*\.(ipynb|qmd)$", name)}
    # Unlike Path.is_file, this is calm about a "name" that is a whole data URL.
    return {name for name in names if os.path.isfile(root / name)}  # noqa: PTH113


def needs(root: Path, pages: Iterable[str]) -> set[str]:
    """These pages, and the files that they use."""
    return {name for page in pages for name in (page, *used_by(root, page))}


def contents(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in sorted(names)}


def sources(root: Path) -> set[str]:
    """The files that make up the project and may be published."""
    pages = [page.source for page in read_menu(root)]
    names = needs(root, pages) | set(files_in(root, *SOURCES))
    return names - private(root, names)


def left_out(root: Path, kept: Collection[str], folder: str = ".") -> list[str]:
    """What the user keeps in the project beside these files. A folder stands for all."""
    found = []
    for path in sorted((root / folder).iterdir()):
        name = within(root, path)
        if path.name[0] == "." or path.name == "__pycache__" or name in OUTPUTS:
            continue
        if any(file.startswith(f"{name}/") for file in kept):
            found += left_out(root, kept, name)
        elif name not in kept:
            found.append(f"{name}/" if path.is_dir() else name)
    return found


def template() -> Path:
    """The project that came with the package: packed in the wheel, or the checkout."""
    packed = PACKAGE / "project"
    return packed if packed.is_dir() else PACKAGE.parents[1]


def code_of(package: Path) -> dict[str, bytes]:
    names = files_in(package, ".")
    return contents(package, (n for n in names if not n.startswith("project/")))


def lay_out(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def create(target: Path) -> None:
    """Write a working copy of the project, with the package's source."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(
            f"{target} already exists, and is left as it is. Pick a new name."
        )
    root = template()
    files = contents(root, sources(root))
    if rest := left_out(root, files):
        tell(f"Not copied: {', '.join(rest)}.")
    if root.parent == PACKAGE:
        files |= {f"src/byhand/{n}": code for n, code in code_of(PACKAGE).items()}
    lay_out(files, target)


def defer_to_own_package(root: Path, command: str) -> None:
    """A project's notebooks were written for its own src/. Let that do the work."""
    own = root / "src" / "byhand"
    if not (own / "__main__.py").is_file() or code_of(own) == code_of(PACKAGE):
        return
    tell("Running this project's own copy of byhand, from src/")
    search = [str(own.parent.absolute()), *filter(None, [os.getenv("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search)}
    arguments = [sys.executable, "-P", "-m", "byhand", command]
    if os.name == "nt":  # where exec returns to the prompt at once
        sys.exit(subprocess.call(arguments, env=environment))
    os.execve(sys.executable, arguments, environment)


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The files under one folder. No dates go in, so equal sources zip equally."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(f"project/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
