"""`chapter-menu` in _quarto.yml: the one list of what is run, shown and handed in."""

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

    def entry(self) -> dict[str, str]:
        group = {"group": self.group} if self.group else {}
        return {"text": self.text, "page": self.source.rpartition(".")[0], **group}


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
