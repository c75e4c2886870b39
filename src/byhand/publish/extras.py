"""Takes out of a project the parts of byhand that its pages do not use.

A report needs none of three parts, which are called the extras: the compiled
estimators, the reports on a user's table, and the pages that run Python. A blank
project and the zip of a hand-in go without them, and so without Numba and Node.js.
"""

import json
import re
from collections.abc import Mapping

from byhand import folder_of

# Each extra is a folder of the package. These are its other files.
EXTRAS = {
    "estimators": ("docs/estimators.md",),
    "study": (),
    "live": ("docs/live.md", "docs/live.png"),
}
LIVE_PAGES = "live.qmd", "practice.qmd"
# A line that ends in "# only for live/" goes when that extra does.
REQUIREMENTS = "environment.yml", "pyproject.toml"
# `byhand.KMeans`, or the names after `from byhand import`.
MENTION = re.compile(r"\bbyhand\.(\w+)|\bfrom byhand import (\([^)]*\)|.*)")
# These give no sign of which parts they use.
ANY_USE = re.compile(r"\bimport byhand as |\bfrom byhand import \*|!.*\bbyhand c")


def code_in(name: str, content: bytes) -> str:
    """Return the Python code of one of the user's files."""
    if name.startswith("src/") or name == "hatch_build.py":
        return ""
    if name.endswith(".py"):
        return content.decode(errors="replace")
    if not name.endswith(".ipynb"):
        return ""
    cells = json.loads(content)["cells"]
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    return "\n".join("".join(source) for source in code)


def extras_used(files: Mapping[str, bytes]) -> set[str]:
    """Name the extras that a project's pages and helper code use."""
    code = "\n".join(code_in(name, content) for name, content in files.items())
    used = {"study"} if ANY_USE.search(code) else set()
    for mention in MENTION.finditer(code):
        for name in re.findall(r"\w+", mention[1] or mention[2]):
            used.add(folder_of(name))
    if "study" in used:
        used.add("estimators")
    if any(page in files for page in LIVE_PAGES):
        used.add("live")
    return used & set(EXTRAS)


def trimmed(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a project's files without the extras that it does not use."""
    kept = dict(files)
    for extra in set(EXTRAS) - extras_used(files):
        for name in files:
            if name.startswith(f"src/byhand/{extra}/") or name in EXTRAS[extra]:
                del kept[name]
        marked_line = re.compile(rf"(?m)^.*# only for {extra}/.*\n".encode())
        for name in kept.keys() & REQUIREMENTS:
            kept[name] = marked_line.sub(b"", kept[name])
    return kept
