"""What a project declares: its menu and resources in _quarto.yml, and its cover."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from byhand.errors import UserError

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
