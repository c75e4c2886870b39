"""The first code cell of a notebook that runs alone, which carries all its files."""

import base64
import textwrap
from collections.abc import Collection, Mapping, Sequence

from nbformat import NotebookNode, v4

from byhand.outputs import digest
from byhand.publish import project
from byhand.publish.privacy import is_absolute

# How JupyterLab, Colab, Quarto and nbconvert are each told to keep code out of sight.
FOLDED = {
    "jupyter": {"source_hidden": True},
    "cellView": "form",
    "code-fold": True,
    "transient": {"remove_source": True},
}
SETUP = """\
# Set-up: run this first. It unpacks these files into {home}/, and works there.
{holds}
# A file that you put beside this notebook is found by its name.
import base64, io, os, sys, zipfile

if "{home}" not in os.getcwd():
    if not os.path.exists("{home}"):
        packed = io.BytesIO(base64.b64decode("{packed}"))
        zipfile.ZipFile(packed).extractall("{home}.part")
        os.rename("{home}.part", "{home}")
    sys.path.insert(0, os.path.abspath("{home}/{inner}src"))
    from byhand.download import work_in

    work_in("{home}/{inner}notebooks", lacking={lacking}, written={written})"""
PACKAGE_FILES = {"__init__.py", "download.py"}  # What the cell itself imports.


def setup_cell(
    files: Mapping[str, bytes],
    descriptions: Sequence[str],
    written: Collection[str],
    lacking: Collection[str],
) -> NotebookNode:
    """Pack files into a cell, with folders for those that are written or lacking."""
    later = sorted(name for name in {*written, *lacking} if not is_absolute(name))
    # The project goes deep enough in the archive for the files that lie outside it.
    depth = max((name.count("../") for name in (*files, *later)), default=0)
    inner = "project/" * depth
    archive = project.zipped(files, [*later, "notebooks/any"], inner)
    lines = textwrap.wrap(", ".join(descriptions), 84, max_lines=10)
    code = SETUP.format(
        # With a hash in its name, the folder is never taken for an older copy.
        home=f"byhand-{digest(archive)[:8]}",
        holds="\n".join(f"#   {line}" for line in lines),
        packed=base64.b64encode(archive).decode(),
        inner=inner,
        written=[n for n in later if n in written and n.startswith("notebooks/")],
        lacking=[name for name in later if name in lacking],
    )
    return v4.new_code_cell(code, metadata=FOLDED)
