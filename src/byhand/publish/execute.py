"""Runs notebooks top to bottom, so that the same input gives the same bytes."""

import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from byhand.errors import UserError

# Notebooks run side by side, and threads would add up floats in a varying order.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Cancelled(Exception):
    """Another notebook failed, or the user interrupted."""


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{path.name} is not a valid notebook: {error}") from None


def own_kernel() -> AsyncKernelManager:
    """A kernel on this Python, whichever others the user has registered."""
    specs = KernelSpecManager(kernel_dirs=[])
    return AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)


def failure(path: Path, notebook: NotebookNode, index: int, cause: str) -> UserError:
    lines = notebook.cells[index].source.splitlines()
    first = next((line for line in lines if line and not line.startswith("#")), "")
    cause = re.sub(r"\x1b\[[0-9;]*m", "", cause).strip()
    return UserError(
        f"{path.parent.name}/{path.name} failed in cell {index + 1}, which begins "
        f"`{first}`:\n{cause}\nThe notebooks and the last site are as they were."
    )


def execute(path: Path, stop: threading.Event) -> str:
    """The text of the notebook with fresh outputs. The file is left as it is."""
    notebook = read(path)
    reached = 0

    def before_cell(cell: NotebookNode, cell_index: int) -> None:
        nonlocal reached
        reached = cell_index
        if stop.is_set():
            raise Cancelled

    client = NotebookClient(
        notebook,
        km=own_kernel(),
        resources={"metadata": {"path": str(path.parent)}},
        record_timing=False,
        coalesce_streams=True,
        store_widget_state=False,
        on_cell_start=before_cell,
        extra_arguments=["--log-level=ERROR"],
    )
    try:
        client.execute(cleanup_kc=True, env=os.environ | ONE_THREAD)
    except CellExecutionError as error:
        cause = f"{error.ename}: {error.evalue}"
        raise failure(path, notebook, reached, cause) from None
    except DeadKernelError:
        raise failure(path, notebook, reached, "Python died.") from None
    # Python's exact version would change the file from one machine to the next.
    notebook.metadata.language_info = {"name": "python"}
    return nbformat.writes(notebook) + "\n"


def execute_all(paths: Sequence[Path], tell: Callable[[str], None]) -> dict[Path, str]:
    """Execute notebooks side by side, given in the order in which they build on others.

    A failure stops only the later ones. So a broken function is reported in the
    notebook that defines it, and not in one that imports it and gets there sooner.
    """
    stops = [threading.Event() for _ in paths]

    def cancel(first: int) -> None:
        for stop in stops[first:]:
            stop.set()

    def run(position: int) -> str:
        path, stop = paths[position], stops[position]
        if stop.is_set():
            raise Cancelled
        tell(f"Running {path.name}")
        began = time.monotonic()
        try:
            text = execute(path, stop)
        except BaseException:
            cancel(position)
            raise
        tell(f"  {path.name} done in {time.monotonic() - began:.0f} s")
        return text

    with ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool:
        try:
            return dict(zip(paths, pool.map(run, range(len(paths))), strict=True))
        finally:
            cancel(0)
