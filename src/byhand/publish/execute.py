"""Runs notebooks in place, top to bottom. The same input gives the same bytes.

Notebooks run one after another, since any of them may read what an earlier one wrote.
To save time, the next one's kernel starts and loads its libraries meanwhile.
"""

import asyncio
import re
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import nbformat
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from byhand.errors import UserError
from byhand.progress import tell
from byhand.publish import cell_outputs
from byhand.publish.kernel import Kernel

LONG = 15  # After so many seconds in one cell, the cell is named.
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
TEMPORARY = re.compile(r"(?m)^\S*ipykernel_\S*py:")  # How a warning names its cell.
EXCUSED = {"raises-exception", "skip-execution"}  # Tags that nbclient obeys.
PLAIN_CAUSES = {
    "StdinNotImplementedError": (
        "It asks for typed input, and nobody is there to answer. "
        "Put the value in the cell in place of input()."
    ),
    "SystemExit": (
        "It calls exit(), which ends Python before the results are stored. "
        "Delete that call."
    ),
}
# What nbclient raises, or the error among the outputs of a cell that was let fail.
Failure: TypeAlias = (
    CellExecutionError | CellTimeoutError | DeadKernelError | NotebookNode
)


class Run:
    """One notebook's execution. Its file is left as it is."""

    def __init__(
        self, path: Path, allow_errors: bool = False, seconds: int | None = None
    ) -> None:
        self.path = path
        self.allow_errors = allow_errors
        self.seconds = seconds  # The time limit for one cell, if there is one.
        self.saved = path.read_bytes()
        try:
            self.notebook: NotebookNode = nbformat.reads(self.saved.decode(), 4)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            raise UserError(f"{path.name} is not a valid notebook: {error}") from None
        self.cell: int | None = None  # The index of the cell that is running.
        self.seen: dict[str, Any] = {}  # The report of watch.py.
        self.warnings: list[str] = []
        # The errors that were allowed, with whole tracebacks, by the index of the cell.
        self.errors: dict[int, NotebookNode] = {}

    def is_stale(self) -> bool:
        """Tell whether the notebook has been saved again since it was read."""
        return self.path.read_bytes() != self.saved

    def place(self, index: int | None = None) -> str:
        """Name a cell for a message. By default it is the one that is running."""
        if index is None:
            index = self.cell or 0
        lines = self.notebook.cells[index].source.splitlines()
        code = [line for line in lines if line and not line.startswith("#")]
        first_line = code[0] if code else ""
        return f"cell {index + 1}, which begins `{first_line}`"

    async def execute(self, kernel: Kernel) -> None:
        """Run every cell in a kernel that is ready, and keep the outputs."""
        tell(f"Running {self.path.name}")
        began = time.monotonic()
        kernel.client.timeout = self.seconds
        for index in range(len(self.notebook.cells)):
            self.cell = index
            await self.run_cell(kernel, index)
            self.note_error(index)
        self.cell = None
        self.seen = await kernel.report()
        self.tidy()
        tell(f"  {self.path.name} done in {time.monotonic() - began:.0f} s")

    async def run_cell(self, kernel: Kernel, index: int) -> None:
        """Run one cell, and turn its failure into a message for the user."""
        cell = self.notebook.cells[index]
        count = kernel.client.code_cells_executed + 1
        reminder = asyncio.create_task(self.mention_if_long())
        watcher = asyncio.create_task(kernel.watch_for_replies())
        try:
            await kernel.client.async_execute_cell(cell, index, count)
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            task = asyncio.current_task()
            if task and task.cancelling():  # nbclient takes Ctrl-C for a dead kernel.
                raise asyncio.CancelledError from None
            raise self.failure(index, error) from None
        finally:
            reminder.cancel()
            watcher.cancel()

    def note_error(self, index: int) -> None:
        """Keep the error of a cell that has just run, unless it was meant to fail."""
        cell = self.notebook.cells[index]
        # An empty cell is not run, so it has the outputs that it was saved with.
        if not cell.source.strip() or EXCUSED & set(cell.metadata.get("tags", [])):
            return
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                self.errors[index] = output

    def failure(self, index: int, error: Failure) -> UserError:
        """Make the error that tells the user which cell failed, and why."""
        place = self.place(index)
        return UserError(f"{self.path.name} failed in {place}:\n{cause_of(error)}")

    async def mention_if_long(self) -> None:
        """Name the running cell now and then, at ever longer intervals."""
        waited = 0
        while True:
            interval = waited or LONG
            await asyncio.sleep(interval)
            waited += interval
            tell(f"  {self.path.name}: {waited} s so far in {self.place()}")

    def tidy(self) -> None:
        """Leave in the notebook only what is the same on every machine.

        This waits for the end of the run. Until then a later cell may update an
        earlier display, which nbclient finds by its position among the outputs.
        """
        self.notebook.metadata.language_info = {"name": "python"}  # With no version.
        for index, cell in enumerate(self.notebook.cells):
            if cell.cell_type == "code":
                self.note_warnings(index)
                cell.outputs = cell_outputs.tidied(cell.outputs)

    def note_warnings(self, index: int) -> None:
        """Keep a cell's warnings for the terminal."""
        outputs = self.notebook.cells[index].outputs
        text = "".join(each.text for each in outputs if cell_outputs.is_warning(each))
        text = cell_outputs.OVERWRITTEN.sub("", COLOUR.sub("", text))
        text = TEMPORARY.sub("line ", text).strip()
        if text:
            place = self.place(index)
            self.warnings.append(f"{self.path.name} warned in {place}:\n{text}")


def cause_of(error: Failure) -> str:
    """Say in a line or two why a cell failed."""
    if isinstance(error, DeadKernelError):
        return "Python died."
    if isinstance(error, CellTimeoutError):
        return "It ran out of time."
    if error.ename in PLAIN_CAUSES:
        return PLAIN_CAUSES[error.ename]
    text = COLOUR.sub("", error.evalue).strip()
    if error.ename == "UserError":
        return text
    return f"{error.ename}: {text}"


async def in_order(runs: Sequence[Run], scratch: Path) -> None:
    """Run each notebook in a kernel of its own, and stop at the first failure."""
    kernels = [
        Kernel(run.notebook, run.path, run.allow_errors, scratch / str(position))
        for position, run in enumerate(runs)
    ]
    try:
        for position, run in enumerate(runs):
            # This kernel, and the one that is needed next.
            for kernel in kernels[position : position + 2]:
                kernel.prepare()
            await kernels[position].ready()
            await run.execute(kernels[position])
            await kernels[position].stop()
    finally:
        for kernel in kernels:
            await kernel.stop()


def execute_all(runs: Sequence[Run]) -> None:
    """Run the notebooks in order. Ctrl-C stops them, and names the running cell."""
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            # ZeroMQ needs this kind of loop on Windows.
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        ):
            runner.run(in_order(runs, Path(scratch)))
    except KeyboardInterrupt:
        message = "interrupted."
        for run in runs:
            if run.cell is not None:
                message += f"\n  {run.path.name} was in {run.place()}"
        raise KeyboardInterrupt(message) from None
