"""The files that a page's text shows or links to."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from byhand.publish.privacy import name_of
from byhand.publish.project import files_in

MARKDOWN = MarkdownIt().enable("table")
MARKDOWN.normalizeLink = str  # type: ignore[assignment]  # Keeps addresses as typed.
PICTURE_ENDINGS = ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"
INCLUDE = re.compile(r"\{\{< include (\S+) >\}\}")
RAW_HTML = re.compile(r"(?s)```\{=html\}(.*?)```")


def links(root: Path, folder: str, text: str, tags: str) -> dict[str, str]:
    """Map each address of these tags in some Markdown to the file that it leads to."""
    soup = BeautifulSoup(MARKDOWN.render(text), "html.parser")
    found = {}
    for tag in soup.select(tags):
        address = str(tag.get("src") or tag.get("href"))
        without_anchor = re.sub("[#?].*", "", address)
        path = root / folder / unquote(without_anchor)
        # Unlike `Path.is_file`, this does not fail on a long `data:` address.
        if os.path.isfile(path):  # noqa: PTH113
            found[address] = name_of(root, Path(os.path.normpath(path)))
    return found


def is_frames(path: Path) -> bool:
    """Tell whether a file holds the frames of a player, and not someone's data."""
    try:
        return {"slider", "runs"} <= json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return False


def is_picture(root: Path, name: str) -> bool:
    """Tell whether a file is an image, or the frames that a player shows for one."""
    if name.startswith("file/") and name.endswith(".json"):
        return is_frames(root / name)
    return name.lower().endswith(PICTURE_ENDINGS)


def linked(root: Path, folder: str, text: str) -> set[str]:
    """Name the files that some Markdown shows or links to.

    A link publishes no page, since only the menu does that.
    """
    names = links(root, folder, text, "[src], a[href]").values()
    found = {name for name in names if not name.endswith((".ipynb", ".qmd"))}
    beside = {Path(name).with_suffix(".json").as_posix() for name in found}
    return found | {name for name in beside if is_picture(root, name)}


def with_includes(root: Path, page: str) -> set[str]:
    """Name a .qmd page, and the files that it includes as part of its text."""
    found = {page}
    text = (root / page).read_text("utf-8-sig")
    for name in files_in(root, *INCLUDE.findall(text)):
        found |= with_includes(root, name)
    return found


def linked_from_page(root: Path, page: str) -> set[str]:
    """Name the files that a .qmd page, or a part of one, shows or links to."""
    text = (root / page).read_text("utf-8-sig")
    return linked(root, ".", RAW_HTML.sub(r"\1", text))
