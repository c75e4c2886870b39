"""What a project consists of: its files, its menu and resources, and its cover."""

import io
import os
import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pathspec import GitIgnoreSpec

from byhand.errors import UserError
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
EXAMPLE = "- { text: K-Means, page: notebooks/kmeans, site-only: false }"


class Page(NamedTuple):
    text: str
    source: str  # its file, within the project
    site_only: bool
    group: str

    @property
    def is_chapter(self) -> bool:
        return self.source.endswith(".ipynb")

    @property
    def name(self) -> str:
        return self.source.rpartition(".")[0]

    @property
    def download(self) -> str:
        return re.sub(r"^report\.", "chapter-report.", Path(self.source).name)

    def entry(self) -> dict[str, str]:
        group = {"group": self.group} if self.group else {}
        return {"text": self.text, "page": self.name, **group}


def read_config(root: Path) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load((root / "_quarto.yml").read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"_quarto.yml cannot be read: {cause}") from None


def page_for(entry: Any, root: Path) -> Page:
    keys = set(entry) if isinstance(entry, dict) else set()
    flag = keys and entry.get("site-only", False)
    if keys - {"site-only", "group"} != {"text", "page"} or not isinstance(flag, bool):
        raise UserError(f"In chapter-menu, write {entry} in this form: {EXAMPLE}")
    name = Path(str(entry["page"]).removesuffix(".ipynb").removesuffix(".qmd"))
    suffix = {"notebooks": ".ipynb", ".": ".qmd"}.get(name.parent.as_posix(), "")
    source = name.as_posix() + suffix
    if not suffix or not (root / source).is_file():
        raise UserError(
            f"chapter-menu in _quarto.yml lists {entry['page']}, which is no notebook "
            "in notebooks/ and no .qmd page. Correct that line, or delete it."
        )
    if name.name[0] in "._":
        raise UserError(f"Quarto skips {source} for its first letter. Rename it.")
    return Page(str(entry["text"]), source, flag, str(entry.get("group", "")))


def read_menu(root: Path) -> list[Page]:
    entries = read_config(root).get("chapter-menu") or []
    pages = [page_for(entry, root) for entry in entries]
    return list({page.source: page for page in pages}.values())


def read_cover(root: Path) -> dict[str, str]:
    """What to show for each key that has a value. style/cover.lua reads it alike."""
    try:
        lines = (root / "cover.txt").read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError("cover.txt is not UTF-8. Save it again as UTF-8.") from None
    cover: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        key, colon, value = (part.strip() for part in line.partition(":"))
        if key.startswith("#") or not line.strip():
            continue
        if not (key and colon):
            raise UserError(f"cover.txt, line {number}: write it as `key: value`.")
        if value and key.lower() in cover:
            raise UserError(f"cover.txt, line {number}: put the {key} on one line.")
        if value:
            is_plain = re.fullmatch("(?i)title|author|course|date", key)
            cover[key.lower()] = value if is_plain else f"{key}: {value}"
    if "title" not in cover:
        raise UserError("cover.txt has no title. Type one after `title:`.")
    return cover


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
