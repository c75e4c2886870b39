"""The work of `byhand render` and `byhand submit`."""

import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from byhand.progress import tell
from byhand.publish import project, quarto, swap
from byhand.publish.cover import read_cover
from byhand.publish.execute import execute_all

HAND_IN = ("report.html", "report.pdf", "project.zip")
LAST_BUILT_IN_LETTER = "\u052f"  # Typst's own fonts have Latin, Greek and Cyrillic


def build(root: Path, executed: dict[Path, str], work: Path) -> Path:
    """Make the site with its downloads from copies of the project. Returns the site."""
    site, document = work / "site", work / "document"
    project.copy(project.sources(root), site)
    for path, text in executed.items():
        (site / path.relative_to(root)).write_bytes(text.encode())
    shutil.copytree(site, document)
    project.write_zip(site, document / "project.zip")
    # Quarto turns a link to a chapter into one to its page, but carries a copy along.
    project.copy(
        {p.name: p for p in site.glob("notebooks/*.ipynb")}, site / "downloads"
    )

    tell("Rendering the site, the single page and the PDF")
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(quarto.render, site),
            pool.submit(quarto.render, document, "report.qmd"),
        ]
        for warning in dict.fromkeys(line for job in jobs for line in job.result()):
            tell(warning)

    downloads = {name: document / name for name in HAND_IN}
    project.copy(downloads, site / "_site" / "downloads")
    return site / "_site"


def render(root: Path) -> None:
    """Execute and render. Nothing in the project changes unless both succeed."""
    quarto.require(root)
    read_cover(root)
    before = {path: path.read_bytes() for path in project.notebooks(root)}
    with tempfile.TemporaryDirectory() as work, swap.restored_on_failure(root / "file"):
        executed = execute_all(list(before), tell)
        swap.replace_folder(root / "_site", build(root, executed, Path(work)))
    for path, text in executed.items():
        if path.read_bytes() == before[path]:
            swap.replace_file(path, text.encode())
        else:
            tell(f"{path.name} was saved meanwhile and is kept. Render again.")
    tell(f"Open {root / '_site' / 'index.html'}")


def submit(root: Path) -> None:
    """Render afresh, and put the files to hand in into submission/."""
    render(root)
    folder = root / "submission"
    folder.mkdir(exist_ok=True)
    for name in HAND_IN:
        content = (root / "_site" / "downloads" / name).read_bytes()
        swap.replace_file(folder / name, content)
        tell(f"Wrote submission/{name} ({len(content) / 1e6:.1f} MB)")
    if strays := project.strays(root):
        tell(f"Not in the zip: {', '.join(strays)}. Data to hand in belongs in data/.")
    cover = read_cover(root)
    if any(c.isalpha() and c > LAST_BUILT_IN_LETTER for c in "".join(cover.values())):
        tell(
            "Check the PDF's first page: the cover has letters that need a system font."
        )
    if "author" not in cover:
        tell("The report names no author. Type yours after `author:` in cover.txt.")
