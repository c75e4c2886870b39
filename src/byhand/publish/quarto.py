"""Calls Quarto."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from byhand.errors import UserError
from byhand.progress import tell

GET_QUARTO = (
    "Install it from https://quarto.org/docs/get-started/, or run `make report`, which "
    "brings its own. If it came with a conda environment, activate that first."
)


@contextmanager
def started(
    folder: Path, arguments: Sequence[str]
) -> Iterator[tuple[subprocess.Popen[bytes], IO[bytes]]]:
    """Quarto at work, and its log. It does not outlive the block."""
    program = shutil.which("quarto")
    if not program:
        raise UserError(f"Quarto is not on the PATH. {GET_QUARTO}")
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [program, *arguments],
            cwd=folder,
            # In the C locale, pandoc cannot open a path with an accent.
            env=os.environ | {"NO_COLOR": "1", "LC_ALL": "C.UTF-8"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process, log
        finally:
            if process.poll() is None and hasattr(os, "killpg"):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # pandoc and Typst too
            process.kill()


def require(folder: Path) -> None:
    with started(folder, ["pandoc", "--version"]) as (process, _):
        if process.wait():
            raise UserError(
                f"Quarto is on the PATH but does not start. {GET_QUARTO} "
                "Conda's Quarto also fails if its own path has a space, "
                "unless `make` set it up."
            )


def render(jobs: Mapping[Path, Sequence[str]]) -> None:
    """Render in each folder, side by side, and pass on Quarto's warnings."""
    warnings = []
    with ExitStack() as stack:
        running = [
            stack.enter_context(started(folder, ["render", *more]))
            for folder, more in jobs.items()
        ]
        for process, log in running:
            failed = process.wait()
            log.seek(0)
            text = log.read().decode(errors="replace").partition("Stack trace:")[0]
            if failed:
                # The log begins with pandoc's settings, which say nothing of the cause.
                cause = re.search("(?ms)^(ERROR|pandoc:|Error).*", text)
                raise UserError(
                    f"Quarto failed:\n{(cause[0] if cause else text[-1000:]).strip()}\n"
                    "The notebooks and the last site are as they were."
                )
            warnings += [line for line in text.splitlines() if "WARN" in line]
    for warning in dict.fromkeys(warnings):
        tell(warning)
