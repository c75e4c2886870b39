"""Checks cover.txt, which style/cover.lua puts on every output."""

from pathlib import Path

from byhand.errors import UserError

FIELDS = ("title", "author", "course", "date")


def read_cover(root: Path) -> dict[str, str]:
    """The fields that have a value. A line that would be ignored is an error."""
    try:
        lines = (root / "cover.txt").read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError("cover.txt is not UTF-8. Save it again as UTF-8.") from None
    cover: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, colon, value = line.partition(":")
        name = name.strip(" \t").lower()
        if not colon or name not in FIELDS:
            starts = ", ".join(f"{field}:" for field in FIELDS)
            raise UserError(f"cover.txt, line {number}: start with one of {starts}")
        if value.strip() and name in cover:
            raise UserError(f"cover.txt, line {number}: put the {name} on one line.")
        if value.strip():
            cover[name] = value.strip()
    if "title" not in cover:
        raise UserError("cover.txt has no title. Type one after `title:`.")
    return cover
