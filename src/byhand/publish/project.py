"""What a project consists of: finding one, copying one, zipping one."""

import shutil
import zipfile
from pathlib import Path

from byhand.errors import UserError

PACKAGE = Path(__file__).parents[1]
CHAPTERS = ("kmeans", "choosing_k", "knn", "iris")

# A list of what goes in, since the zip is handed in and published: whatever else
# lies in the folder may be private.
SOURCES = (
    "notebooks", "data", "file", "style", "src", "tests", "benchmarks", "docs", ".ci",
    ".github", "_quarto.yml", "*.qmd", "cover.txt", "environment.yml", "pyproject.toml",
    "hatch_build.py", "Makefile", "README.md", "CHANGELOG.md", "LICENSE", ".gitignore",
    ".gitattributes",
)  # fmt: skip
OUTPUTS = ("_site", "submission", "dist")


def find(start: Path) -> Path:
    """The project that `start` lies in."""
    for folder in (start, *start.parents):
        if (folder / "_quarto.yml").is_file() and (folder / "notebooks").is_dir():
            return folder
    raise UserError(
        "This folder is not in a byhand project: there is no _quarto.yml with "
        "notebooks/ beside it. Go to one, or make one with `byhand new my-report`."
    )


def notebooks(root: Path) -> list[Path]:
    """The notebooks that the site shows, the chapters first and in reading order."""
    chapters = [root / "notebooks" / f"{name}.ipynb" for name in CHAPTERS]
    others = set(root.glob("notebooks/[!._]*.ipynb")) - set(chapters)
    return chapters + sorted(path for path in others if path.stem != "playground")


def files_under(folder: Path) -> list[Path]:
    """Every file, but for hidden ones and caches."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith(".") or part == "__pycache__"
            for part in path.relative_to(folder).parts
        )
    ]


def sources(root: Path) -> dict[str, Path]:
    """The project's source files, by their names within it."""
    entries = [entry for pattern in SOURCES for entry in sorted(root.glob(pattern))]
    paths = [p for e in entries for p in (files_under(e) if e.is_dir() else [e])]
    return {path.relative_to(root).as_posix(): path for path in paths}


def strays(root: Path) -> list[str]:
    """What the user keeps at the top of the project that the zip leaves out."""
    known = {name.split("/")[0] for name in sources(root)} | {*SOURCES, *OUTPUTS}
    return sorted(p.name for p in root.glob("[!._]*") if p.name not in known)


def template() -> Path:
    """The project that came with the package: packed in the wheel, or the checkout."""
    packed = PACKAGE / "project"
    return packed if packed.is_dir() else PACKAGE.parents[1]


def copy(files: dict[str, Path], target: Path) -> None:
    for name, path in files.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name)


def create(target: Path) -> None:
    """Write a working copy of the project, with the package's source for its zip."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UserError(
            f"{target} already exists, and is left as it is. Pick a new name."
        )
    package = {
        f"src/byhand/{path.relative_to(PACKAGE).as_posix()}": path
        for path in files_under(PACKAGE)
        if PACKAGE / "project" not in path.parents
    }
    copy(sources(template()) | package, target)


def write_zip(root: Path, target: Path) -> None:
    """The sources under one folder. No dates go in, so equal sources zip equally."""
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sources(root).items():
            entry = zipfile.ZipInfo(f"project/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
