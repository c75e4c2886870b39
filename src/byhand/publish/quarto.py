"""Calls Quarto."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from byhand.errors import UserError
from byhand.progress import tell

TESTED = "1.9"  # The version that environment.yml installs.
GET_QUARTO = (
    f"Install version {TESTED} from https://quarto.org/docs/download/, or run `make "
    "report`, which brings its own."
)
LOG = "_quarto.log"
# The log of a failure begins with pandoc's settings, and ends with a stack trace.
CAUSE = re.compile(r"(?ms)(^ERROR|^pandoc:|^Error|error:).*?(?=[Ss]tack trace|\Z)")
WARNING = re.compile(r"WARN\w*\W*(.*)")


class Job(NamedTuple):
    """One call of `quarto render`."""

    folder: Path
    arguments: list[str]


def environment() -> dict[str, str]:
    """Return the environment variables that Quarto is run with."""
    # In the C locale, pandoc cannot open a path with an accent.
    variables = os.environ | {"NO_COLOR": "1", "LC_ALL": "C.UTF-8"}
    # On Windows, conda-forge's Quarto names a place where Typst is not installed.
    named = variables.pop("QUARTO_TYPST", None)
    if named:
        typst = shutil.which(named) or shutil.which("typst")
        if typst:
            variables["QUARTO_TYPST"] = typst
    return variables


@contextmanager
def started(folder: Path, *arguments: str) -> Iterator[subprocess.Popen]:
    """Start Quarto in a scratch folder. It does not outlive the block."""
    program = shutil.which("quarto")
    if not program:
        raise UserError(f"Quarto is not on the PATH. {GET_QUARTO}")
    with (
        (folder / LOG).open("wb") as log,
        subprocess.Popen(
            [program, *arguments],
            cwd=folder,
            env=environment(),
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            if process.poll() is None and hasattr(os, "killpg"):
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # Ends pandoc and Typst too.
            process.kill()


def log_in(folder: Path) -> str:
    """Read what Quarto last printed in this folder."""
    return (folder / LOG).read_text("utf-8", "replace")


def require(scratch: Path) -> None:
    """Stop unless Quarto starts, and say so if its version has not been tested."""
    # A plain --version is answered by a script, even if Quarto itself cannot start.
    with started(scratch, "pandoc", "--version") as process:
        if process.wait():
            raise UserError(
                "Quarto does not start. Conda's starts only once activated, and in a "
                f"path with no space. {GET_QUARTO}"
            )
    with started(scratch, "--version") as process:
        process.wait()
    version = log_in(scratch).strip()
    if not version.startswith(f"{TESTED}."):
        tell(
            f"This is Quarto {version}, and byhand has been tested with {TESTED} only. "
            f"Look over the pages and the PDF. If they are wrong: {GET_QUARTO}"
        )


@contextmanager
def rendering(jobs: Sequence[Job]) -> Iterator[None]:
    """Do the jobs while the block runs, and then pass on Quarto's warnings."""
    warnings = []
    with ExitStack() as stack:
        processes = [
            stack.enter_context(started(job.folder, "render", *job.arguments))
            for job in jobs
        ]
        yield
        for job, process in zip(jobs, processes, strict=True):
            status = process.wait()
            log = log_in(job.folder)
            if status != 0:
                cause = CAUSE.search(log)
                raise UserError(f"Quarto failed:\n{cause[0] if cause else log[-999:]}")
            warnings += WARNING.findall(log)
    for warning in dict.fromkeys(warnings):
        tell(f"Warning: {warning}")
