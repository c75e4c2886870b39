"""What the user declares about a project: the menu and the lists of _quarto.yml, and
the cover."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from byhand.errors import UserError

EXAMPLE = "- { text: K-Means, page: notebooks/kmeans, site-only: false }"
# The key `chapter-menu` with all its lines, and the comments among them.
MENU_LINES = re.compile(r"(?m)^chapter-menu:.*\n((#.*\n|\r?\n)*[ -].*\n?)*")
UNLABELLED = {
    "title",
    "author",
    "course",
    "date",
}  # The cover shows their values alone.


class Page(NamedTuple):
    """One line of the menu."""

    text: str
    source: str  # Its file, named from the project's folder.
    site_only: bool
    group: str

    @property
    def is_chapter(self) -> bool:
        """Whether the page is a notebook, and not a .qmd file."""
        return self.source.endswith(".ipynb")

    @property
    def name(self) -> str:
        """The page's file without its ending, such as `notebooks/kmeans`."""
        return self.source.rpartition(".")[0]

    @property
    def download(self) -> str:
        """The name of the chapter's download. `report.ipynb` is the whole report's."""
        name = Path(self.source).name
        return f"chapter-{name}" if name.startswith("report.") else name

    def entry(self) -> dict[str, str]:
        """Write the page as a line of the menu that Quarto is given."""
        entry = {"text": self.text, "page": self.name}
        if self.group:
            entry["group"] = self.group
        return entry


def read_config(root: Path) -> dict[str, Any]:
    """Read _quarto.yml."""
    try:
        return dict(yaml.safe_load((root / "_quarto.yml").read_bytes()))
    except (yaml.YAMLError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise UserError(f"_quarto.yml cannot be read: {cause}") from None


def is_well_formed(entry: Any) -> bool:
    """Tell whether a line of the menu has the keys that it needs, and no others."""
    if not isinstance(entry, dict):
        return False
    has_right_keys = set(entry) - {"site-only", "group"} == {"text", "page"}
    return has_right_keys and isinstance(entry.get("site-only", False), bool)


def source_of(entry: dict[str, Any]) -> str:
    """Name the file that a line of the menu stands for."""
    name = Path(str(entry["page"]).removesuffix(".ipynb").removesuffix(".qmd"))
    ending = ".ipynb" if name.parent == Path("notebooks") else ".qmd"
    return name.as_posix() + ending


def page_for(entry: Any, root: Path) -> Page:
    """Check one line of the menu, and find its file."""
    if not is_well_formed(entry):
        raise UserError(f"In chapter-menu, write {entry} in this form: {EXAMPLE}")
    source = source_of(entry)
    is_in_place = Path(source).parent in (Path(), Path("notebooks"))
    if not is_in_place or not (root / source).is_file():
        raise UserError(
            f"chapter-menu in _quarto.yml lists {entry['page']}, which is no notebook "
            "in notebooks/ and no .qmd page. Correct that line, or delete it."
        )
    if Path(source).name.startswith((".", "_")):
        raise UserError(f"Quarto skips {source} for its first letter. Rename it.")
    site_only = entry.get("site-only", False)
    return Page(str(entry["text"]), source, site_only, str(entry.get("group", "")))


def read_menu(root: Path) -> list[Page]:
    """List the pages of `chapter-menu` in order, each once."""
    pages = {}
    for entry in read_config(root).get("chapter-menu") or []:
        page = page_for(entry, root)
        pages[page.source] = page
    return list(pages.values())


def with_pages(config: bytes, sources: Collection[str]) -> bytes:
    """Cut the menu of a _quarto.yml down to these pages, and keep its comments."""
    text = config.decode("utf-8-sig")
    menu = yaml.safe_load(text).get("chapter-menu") or []
    kept = [entry for entry in menu if source_of(entry) in sources]
    if kept == menu:
        return config
    lines = yaml.safe_dump(
        {"chapter-menu": kept},
        default_flow_style=None,
        sort_keys=False,
        allow_unicode=True,
        width=200,
    )
    return MENU_LINES.sub(lambda _: lines, text).encode()


def as_patterns(listed: Any) -> list[str]:
    """Read a list of files in _quarto.yml, which may also be one name or empty."""
    entries = listed if isinstance(listed, list) else [listed]
    return [str(entry).removeprefix("./").lstrip("/") for entry in entries if entry]


def resource_patterns(root: Path) -> list[str]:
    """List the entries of `project.resources`: the files that the site publishes."""
    settings = read_config(root).get("project") or {}
    return as_patterns(settings.get("resources"))


def hand_in_patterns(root: Path) -> list[str]:
    """List the entries of `hand-in`: the files that are added to the hand-in alone."""
    return as_patterns(read_config(root).get("hand-in"))


def read_cover(root: Path) -> dict[str, str]:
    """Return what to show for each key of cover.txt that has a value.

    style/filters/cover.lua reads the file in the same way.
    """
    try:
        lines = (root / "cover.txt").read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError("cover.txt is not UTF-8. Save it again as UTF-8.") from None
    cover: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        key, colon, value = (part.strip() for part in line.partition(":"))
        if key.startswith("#") or not line.strip():
            continue
        if not key or not colon:
            raise UserError(f"cover.txt, line {number}: write it as `key: value`.")
        if not value:
            continue
        if key.lower() in cover:
            raise UserError(f"cover.txt, line {number}: put the {key} on one line.")
        cover[key.lower()] = value if key.lower() in UNLABELLED else f"{key}: {value}"
    if "title" not in cover:
        raise UserError("cover.txt has no title. Type one after `title:`.")
    return cover
