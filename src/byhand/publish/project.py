"""What a project consists of: finding one, listing its files, copying one."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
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


def last_used(notebook: Path) -> set[str]:
    """The files that its last run read or wrote."""
    with suppress(ValueError):  # an unlisted notebook may be anything
        metadata = json.loads(notebook.read_bytes()).get("metadata", {})
        return set(metadata.get("byhand", {}).get("uses", []))
    return set()


def linked_from(root: Path, page: str) -> set[str]:
    """The files that a page's text shows, links to or includes."""
    text = (root / page).read_text("utf-8")
    if page.endswith(".ipynb"):
        cells = (c for c in json.loads(text)["cells"] if c["cell_type"] == "markdown")
        text = "\n".join("".join(cell["source"]) for cell in cells)
    links = (unquote(link.strip()) for link in LINK.findall(text))
    names = (within(root, (root / page).parent / link) for link in links)
    # Unlike Path.is_file, this is calm about a "name" that is a whole data URL.
    files = {name for name in names if os.path.isfile(root / name)}  # noqa: PTH113
    # A link to a page does not publish it: only the menu does.
    included = {name for name in files if re.fullmatch(r"_.*\.qmd", name)} - {page}
    plain = {name for name in files if not name.endswith((".ipynb", ".qmd"))}
    return plain.union(included, *(linked_from(root, name) for name in included))


def needs(root: Path, pages: Collection[str]) -> set[str]:
    """These pages, and the files that they use."""
    uses = {within(root, p): last_used(p) for p in root.glob("notebooks/*.ipynb")}
    used = {name for page in pages for name in uses.get(page, [])}
    own = set(pages) - {"index.qmd"}
    linked = {name for page in own for name in linked_from(root, page)}
    front = linked_from(root, "index.qmd") | linked_from(root, "report.qmd")
    # The front page shows a chapter's picture only while it lists that chapter.
    names = {*pages, *used, *linked, *front.difference(*uses.values())}
    return {name for name in names if (root / name).is_file()}


def contents(root: Path, names: Iterable[str]) -> dict[str, bytes]:
    return {name: (root / name).read_bytes() for name in sorted(names)}


def sources(root: Path) -> set[str]:
    """The files that make up the project and may be published."""
    pages = [page.source for page in read_menu(root)]
    names = needs(root, pages) | set(files_in(root, *SOURCES))
    return names - private(root, names)


def left_out(root: Path, kept: Collection[str], folder: str = ".") -> list[str]:
    """What else the user keeps in the project. A folder stands for all within."""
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
