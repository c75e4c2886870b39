"""Keeps a notebook from showing old results under new settings.

Jupyter's Run All can carry on past a cell that fails at once. After a typo in the
settings, the later cells would then find the last run's data, and describe that.
"""

from typing import Any

from IPython.core.getipython import get_ipython

openings: list[str] = []


def clear_at(opening: str) -> None:
    """From now on, a cell that starts with this text first clears every variable.

    Only the first call counts, since in a notebook of several chapters the later ones
    still need the earlier.
    """
    shell = get_ipython()

    def before(cell: Any) -> None:  # ahead of parsing, so a SyntaxError is covered
        if shell and cell.raw_cell.startswith(opening):
            shell.reset(new_session=False)

    if shell and not openings:
        openings.append(opening)
        shell.events.register("pre_run_cell", before)
