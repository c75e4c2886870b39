"""Runs notebooks top to bottom, so that the same input gives the same bytes."""

import asyncio
import json
import os
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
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

LONG = 15  # seconds in one cell, after which it is named
UNCHANGED = "The notebooks and the last site are as they were."
REPORT = "__import__('byhand.publish.watch', fromlist='*').report(globals())"
# Threads would add up floats in a varying order. The rest shuts out the user's own
# configuration and locale.
NEUTRAL = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MATPLOTLIBRC": os.devnull,
    "PYTHONUTF8": "1",
}


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise UserError(f"{path.name} is not a valid notebook: {error}") from None


def own_kernel() -> AsyncKernelManager:
    """A kernel on this Python, whichever others the user has registered."""
    specs = KernelSpecManager(kernel_dirs=[])
    return AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)


def plain(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text).strip()


class Run:
    """One notebook's execution. The file is left as it is."""

    def __init__(self, path: Path, profile: Path) -> None:
        self.path, self.profile, self.notebook = path, profile, read(path)
        self.cell: int | None = None  # the one that is running
        self.began, self.patience = 0.0, LONG
        self.usage: dict[str, Any] = {}  # from byhand.publish.watch

    def place(self, index: int) -> str:
        lines = self.notebook.cells[index].source.splitlines()
        first = next((line for line in lines if line and not line.startswith("#")), "")
        return f"cell {index + 1}, which begins `{first}`"

    def on_cell(self, cell: NotebookNode, cell_index: int) -> None:
        self.cell, self.began, self.patience = cell_index, time.monotonic(), LONG

    def mention_if_long(self) -> None:
        cell = self.cell
        if cell is not None and time.monotonic() - self.began > self.patience:
            tell(f"  {self.path.name}: {self.patience} s so far in {self.place(cell)}")
            self.patience *= 2

    async def execute(self) -> None:
        tell(f"Running {self.path.name}")
        began, kernel = time.monotonic(), own_kernel()
        self.notebook.cells.append(nbformat.v4.new_code_cell(REPORT))
        client = NotebookClient(
            self.notebook,
            km=kernel,
            resources={"metadata": {"path": str(self.path.parent)}},
            record_timing=False,
            coalesce_streams=True,
            store_widget_state=False,
            shutdown_kernel="immediate",
            on_cell_start=self.on_cell,
            extra_arguments=["--log-level=ERROR", "--ext=byhand.publish.watch"],
        )
        environment = os.environ | NEUTRAL | {"IPYTHONDIR": str(self.profile)}
        try:
            await client.async_execute(cleanup_kc=True, env=environment)
        except CellExecutionError as error:
            kind = "" if error.ename == "UserError" else f"{error.ename}: "
            raise self.failure(kind + error.evalue) from None
        except DeadKernelError:
            raise self.failure("Python died.") from None
        finally:
            self.cell = None
            if kernel.has_kernel:  # cancelled while it was starting
                await kernel.shutdown_kernel(now=True)
        self.tidy()
        tell(f"  {self.path.name} done in {time.monotonic() - began:.0f} s")

    def failure(self, cause: str) -> UserError:
        place = f"notebooks/{self.path.name} failed in {self.place(self.cell or 0)}"
        return UserError(f"{place}:\n{plain(cause)}\n{UNCHANGED}")

    def tidy(self) -> None:
        """Take out what differs between machines: warnings, and Python's version."""
        printed = [o for o in self.notebook.cells.pop().outputs if o.name == "stdout"]
        self.usage = json.loads("".join(output.text for output in printed))
        self.notebook.metadata.language_info = {"name": "python"}
        for index, cell in enumerate(self.notebook.cells):
            for output in [
                o for o in cell.get("outputs", []) if o.get("name") == "stderr"
            ]:
                cell.outputs.remove(output)
                # Python names a warning's place by a temporary file.
                text = re.sub(r"(?m)^\S*ipykernel_\S*py:", "line ", plain(output.text))
                tell(f"{self.path.name} warned in {self.place(index)}:\n{text}")


async def in_order(runs: Sequence[Run]) -> None:
    """Run side by side, but report the failure of the earliest.

    So a broken function is reported in the notebook that defines it, and not in one
    that imports it and gets there sooner.
    """
    slots = asyncio.Semaphore((os.cpu_count() or 1) + 1)

    async def queued(position: int) -> None:
        async with slots:
            try:
                await runs[position].execute()
            except UserError:
                for later in tasks[position + 1 :]:
                    later.cancel()
                raise

    tasks = [asyncio.create_task(queued(position)) for position in range(len(runs))]
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


def execute_all(paths: Sequence[Path], profile: Path) -> list[Run]:
    """Execute notebooks. Ctrl-C kills their kernels, and names the running cells."""
    runs = [Run(path, profile) for path in paths]
    # The loop that ZeroMQ needs on Windows. It runs in a thread, where nbclient cannot
    # take over the signals.
    loop = asyncio.SelectorEventLoop()
    work = loop.create_task(in_order(runs))

    def drive() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(asyncio.wait_for(work, None))

    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(drive)
        try:
            while not wait([done], timeout=0.2).done:
                for run in runs:
                    run.mention_if_long()
        except KeyboardInterrupt:
            busy = [(run, cell) for run in runs if (cell := run.cell) is not None]
            with suppress(RuntimeError):  # the loop has just ended by itself
                loop.call_soon_threadsafe(work.cancel)
            places = "".join(f"\n  {r.path.name} was in {r.place(c)}" for r, c in busy)
            raise KeyboardInterrupt(f"interrupted.{places}\n{UNCHANGED}") from None
    done.result()
    return runs
