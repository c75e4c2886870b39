"""Runs notebooks in place, top to bottom. The same input gives the same bytes."""

import asyncio
import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from byhand.errors import UserError
from byhand.progress import tell

BEGAN = time.time()  # when this command did
LONG = 15  # seconds in one cell, after which it is named
VARYING = re.compile(r"(CPU times|Wall time): .*|.* per loop .*|0x[0-9a-f]{6,}")
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
TEMPORARY = re.compile(r"(?m)^\S*ipykernel_\S*py:")  # how a warning names its cell
WATCH = "__import__('runpy').run_path({!r}, dict(BEGAN={}))"
REPORT = "__import__('sys').audit('byhand.report', {!r}, globals().get('opening'))"
# Threads would add up floats in a varying order. The rest shuts out the user's own
# configuration and locale.
NEUTRAL = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MATPLOTLIBRC": os.devnull,
    "PYTHONUTF8": "1",
}


class Run:
    """One notebook's execution. Its file is left as it is."""

    def __init__(self, path: Path, allow_errors: bool = False) -> None:
        self.path, self.saved, self.allow_errors = path, path.read_bytes(), allow_errors
        try:
            self.notebook: NotebookNode = nbformat.reads(self.saved.decode(), 4)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            raise UserError(f"{path.name} is not a valid notebook: {error}") from None
        self.cell: int | None = None  # the one that is running
        self.seen: dict[str, Any] = {}  # the report of watch.py
        self.warnings: list[str] = []

    def is_stale(self) -> bool:
        return self.path.read_bytes() != self.saved

    def place(self, index: int | None = None) -> str:
        index = index or self.cell or 0
        first = re.search(r"(?m)^[^#\n].*|\Z", self.notebook.cells[index].source)
        return f"cell {index + 1}, which begins `{first and first[0]}`"

    def printed(self) -> set[tuple[int, str]]:
        """Each cell's printout, but for what differs at every run."""
        cells = enumerate(cell.get("outputs", []) for cell in self.notebook.cells)
        return {(i, VARYING.sub("", o.get("text", ""))) for i, c in cells for o in c}

    async def execute(self, scratch: Path) -> None:
        tell(f"Running {self.path.name}")
        began, report = time.monotonic(), scratch / f"{self.path.stem}.json"
        # A kernel on this Python, whichever others the user has registered. It is ours
        # to start and stop: nbclient would take over the signals, and the exit.
        specs = KernelSpecManager(kernel_dirs=[])
        kernel = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)
        client = NotebookClient(self.notebook, kernel, record_timing=False)
        client.coalesce_streams, client.allow_errors = True, self.allow_errors
        try:
            await kernel.start_kernel(
                cwd=str(self.path.parent),
                env=os.environ | NEUTRAL | {"IPYTHONDIR": str(scratch)},
                extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False"],
            )
            channels: Any = await client.async_start_new_kernel_client()
            watch = WATCH.format(str(Path(__file__).with_name("watch.py")), BEGAN)
            await channels.execute(watch, silent=True, reply=True)
            await self.run_cells(client)
            await channels.execute(REPORT.format(str(report)), silent=True, reply=True)
        finally:
            if kernel.has_kernel:
                await kernel.shutdown_kernel(now=True)
            if client.kc:
                client.kc.stop_channels()
        self.seen = json.loads(report.read_bytes())
        self.notebook.metadata.language_info = {"name": "python"}  # with no version
        tell(f"  {self.path.name} done in {time.monotonic() - began:.0f} s")

    async def run_cells(self, client: NotebookClient) -> None:
        for index, cell in enumerate(self.notebook.cells):
            self.cell, count = index, client.code_cells_executed + 1
            reminder = asyncio.create_task(self.mention_if_long())
            try:
                await client.async_execute_cell(cell, index, count)
            except (CellExecutionError, DeadKernelError) as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from None  # which nbclient hides
                name, text = getattr(error, "ename", ""), getattr(error, "evalue", "")
                cause = text if name == "UserError" else f"{name}: {text}"
                raise UserError(
                    f"{self.path.name} failed in {self.place()}:\n"
                    f"{COLOUR.sub('', cause).strip() if name else 'Python died.'}"
                ) from None
            finally:
                reminder.cancel()
            self.take_warnings(cell)
        self.cell = None

    async def mention_if_long(self) -> None:
        waited = 0
        while True:
            await asyncio.sleep(waited or LONG)
            waited += waited or LONG
            tell(f"  {self.path.name}: {waited} s so far in {self.place()}")

    def take_warnings(self, cell: NotebookNode) -> None:
        """They differ between machines, so they go to the terminal, not the page."""
        for output in [o for o in cell.get("outputs", []) if o.get("name") == "stderr"]:
            cell.outputs.remove(output)
            text = TEMPORARY.sub("line ", COLOUR.sub("", output.text)).strip()
            self.warnings.append(f"{self.path.name} warned in {self.place()}:\n{text}")


def has_parameters(run: Run) -> bool:
    """The tag declares that it shares no file with a notebook beside it."""
    return any("parameters" in c.metadata.get("tags", []) for c in run.notebook.cells)


async def side_by_side(runs: Iterable[Run], scratch: Path, most: int) -> None:
    """Raises the failure of the earliest, and not of the first to get there.

    So a broken function is reported where it is defined, not where it is imported.
    """
    slots = asyncio.Semaphore(most)

    async def queued(run: Run) -> None:
        async with slots:
            await run.execute(scratch)

    tasks = [asyncio.create_task(queued(run)) for run in runs]
    try:
        for task in tasks:
            await task
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def execute_all(runs: Sequence[Run]) -> None:
    """Ctrl-C kills their kernels, and names the cells that were running."""
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            # The loop that ZeroMQ needs on Windows.
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
        ):
            for is_tagged, batch in groupby(runs, has_parameters):
                most = (os.cpu_count() or 1) + 1 if is_tagged else 1
                runner.run(side_by_side(batch, Path(scratch), most))
    except KeyboardInterrupt:
        busy = (run for run in runs if run.cell is not None)
        places = "".join(f"\n  {run.path.name} was in {run.place()}" for run in busy)
        raise KeyboardInterrupt(f"interrupted.{places}") from None
