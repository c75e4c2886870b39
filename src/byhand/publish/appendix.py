"""The code that handed-in chapters import from notebooks that are not handed in.

A grader could not see that code otherwise, so the cover names it and an appendix prints
it.
"""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode, v4

from byhand import definitions
from byhand.prose import literal
from byhand.publish.config import Page
from byhand.publish.usage import Usage

PAGE = Page("Appendix", "notebooks/appendix-of-borrowed-code.ipynb", False, "")
OPENING = """# Appendix: borrowed code

The chapters above import this code from notebooks that are not among them."""


class Loan(NamedTuple):
    """What is borrowed from one notebook."""

    notebook: str  # The file's name, without its folder.
    is_supplied: bool  # The notebook came with byhand.
    functions: list[str]
    code: str  # The functions, with the settings and imports that they need.

    @property
    def lender(self) -> str:
        """The notebook, as the cover names it."""
        origin = ", a chapter supplied by byhand" if self.is_supplied else ""
        return self.notebook + origin


def loan_from(path: Path, names: Collection[str]) -> Loan:
    """Find all that it takes to define these names in a saved notebook."""
    statements = definitions.in_notebook(path)
    functions = [
        statement.node.name
        for statement in definitions.needed(statements, names)
        if isinstance(statement.node, definitions.FUNCTIONS)
    ]
    metadata = json.loads(path.read_bytes())["metadata"]
    is_supplied = metadata.get("supplied_by") == "byhand"
    code = definitions.program(statements, names)
    return Loan(path.name, is_supplied, functions, code)


def loans(
    root: Path, handed_in: Sequence[Usage], allowed: Collection[str]
) -> list[Loan]:
    """List what these chapters borrow from other notebooks, of those allowed."""
    in_report = {chapter.source for chapter in handed_in}
    borrowed: dict[str, set[str]] = {}
    for chapter in handed_in:
        for source, names in chapter.borrowed.items():
            if source in allowed and source not in in_report:
                borrowed.setdefault(source, set()).update(names)
    found = [loan_from(root / source, borrowed[source]) for source in sorted(borrowed)]
    return [loan for loan in found if loan.code.strip()]


def for_cover(borrowed: Sequence[Loan]) -> list[str]:
    """Write a sentence for each notebook that lends functions."""
    return [
        f"Borrowed from {loan.lender}, and printed in the appendix: "
        f"{', '.join(loan.functions)}."
        for loan in borrowed
        if loan.functions
    ]


def cells(borrowed: Sequence[Loan], as_text: bool = False) -> list[NotebookNode]:
    """Compose the appendix. In a notebook that is run, its code must be mere text."""
    if not borrowed:
        return []
    composed = [v4.new_markdown_cell(OPENING)]
    for loan in borrowed:
        composed.append(v4.new_markdown_cell(f"## From {literal(loan.notebook)}"))
        if as_text:
            composed.append(v4.new_markdown_cell(f"`````python\n{loan.code}`````"))
        else:
            composed.append(v4.new_code_cell(loan.code.strip()))
    return composed
