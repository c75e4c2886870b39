"""Keeps a notebook from showing old results under new settings.

Jupyter's Run All can carry on past a cell that fails at once. After a typo in the
settings, the later cells would then find the last run's data, and describe that.
"""

from typing import Any

from IPython.core.getipython import get_ipython

from byhand import unsaved

openings: list[str] = []


def clear_at(opening: str) -> None:
    """From now on, clear every variable before a cell that starts with this text.

    Only the first call counts, since in a notebook of several chapters the later ones
    still need the earlier.
    """
    shell = get_ipython()
    if not shell or openings:
        return
    openings.append(opening)
    unsaved.start_recording()

    def clear_before(cell: Any) -> None:
        if cell.raw_cell.startswith(opening):
            shell.reset(new_session=False)

    # This event comes before parsing, so a SyntaxError in the settings is covered too.
    shell.events.register("pre_run_cell", clear_before)
