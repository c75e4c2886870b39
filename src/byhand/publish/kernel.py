"""The Python process in which one notebook's cells run."""

import ast
import asyncio
import json
import os
import time
from pathlib import Path
from typing import Any

import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from byhand.definitions import in_notebook
from byhand.errors import UserError

BEGAN = time.time()  # When this command began.
WATCH = Path(__file__).with_name("watch.py")
# These keep a run's results from depending on the machine, the user or the moment.
NEUTRAL = {
    # Threads would add up floats in a varying order.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # A set of words would print in a varying order.
    "PYTHONHASHSEED": "0",
    "MATPLOTLIBRC": os.devnull,
    "PYTHONUTF8": "1",
    # A render that is started from a notebook is no part of that notebook's session.
    "JPY_SESSION_NAME": "",
}
# These take seconds to import, and read no file of the user's in doing so.
SLOW_LIBRARIES = {"imageio", "matplotlib", "numpy", "pandas", "scipy", "sklearn"}


def slow_imports(path: Path) -> list[str]:
    """List the modules of slow libraries that a saved notebook may import."""
    modules = []
    for statement in in_notebook(path):
        node = statement.node
        if isinstance(node, ast.Import):
            modules.append(node.names[0].name)
        elif isinstance(node, ast.ImportFrom):
            modules.append(f"{node.module}.{node.names[0].name}")
    return [name for name in modules if name.split(".")[0] in SLOW_LIBRARIES]


class Kernel:
    """A kernel on this Python, whichever others the user has registered.

    We start and stop it ourselves, since nbclient would take over the signals.
    """

    def __init__(
        self, notebook: NotebookNode, path: Path, allow_errors: bool, scratch: Path
    ) -> None:
        self.path = path
        self.scratch = scratch
        specs = KernelSpecManager(kernel_dirs=[])
        self.manager = AsyncKernelManager(
            kernel_name="python3", kernel_spec_manager=specs
        )
        self.client = NotebookClient(
            notebook, self.manager, record_timing=False, allow_errors=allow_errors
        )
        self.starting: asyncio.Task[None] | None = None

    def prepare(self) -> None:
        """Begin to start the kernel in the background, unless that has begun."""
        if self.starting is None:
            self.starting = asyncio.create_task(self.start())

    async def start(self) -> None:
        """Launch the process, and have watch.py load the libraries in it."""
        self.scratch.mkdir()
        await self.manager.start_kernel(
            cwd=str(self.path.parent),
            env=os.environ | NEUTRAL | {"IPYTHONDIR": str(self.scratch)},
            extra_arguments=["--log-level=ERROR", "--HistoryManager.enabled=False"],
        )
        await self.client.async_start_new_kernel_client()
        settings = {"BEGAN": BEGAN, "LIBRARIES": slow_imports(self.path)}
        arguments = f"{str(WATCH)!r}, {settings!r}"
        await self.run_unseen(f"__import__('runpy').run_path({arguments})")

    async def ready(self) -> None:
        """Wait until cells can run, and can import what earlier chapters wrote."""
        if self.starting:
            await self.starting
        await self.run_unseen("__import__('importlib').invalidate_caches()")

    async def run_unseen(self, code: str) -> None:
        """Run code that leaves no name, output or execution count in the notebook."""
        channels: Any = self.client.kc
        try:
            await self.client.async_wait_for_reply(channels.execute(code, silent=True))
        except DeadKernelError:
            raise UserError(f"Python died while running {self.path.name}.") from None

    async def watch_for_replies(self) -> None:
        """Look for the kernel's reply now and then, so that none is left unread.

        nbclient answers a widget on the socket on which it waits for the cell's reply.
        That can swallow ZeroMQ's signal that the reply has come, and the run would
        hang. Asking the socket for its events raises the signal again.
        """
        channels: Any = self.client.kc
        while True:
            await asyncio.sleep(0.1)
            channels.shell_channel.socket.get(zmq.EVENTS)

    async def report(self) -> dict[str, Any]:
        """Ask watch.py what the cells have used."""
        path = self.scratch / "report.json"
        # The live pages open on the points in the variable `opening`.
        arguments = f"'byhand.report', {str(path)!r}, globals().get('opening')"
        await self.run_unseen(f"__import__('sys').audit({arguments})")
        return json.loads(path.read_bytes())

    async def stop(self) -> None:
        """End the process, at whatever stage it is. A second call does nothing."""
        if self.starting:
            self.starting.cancel()
            await asyncio.gather(self.starting, return_exceptions=True)
        if self.manager.has_kernel:
            await self.manager.shutdown_kernel(now=True)
        if self.client.kc:
            self.client.kc.stop_channels()
            self.client.kc = None
