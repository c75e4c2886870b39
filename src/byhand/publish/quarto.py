"""Calls Quarto."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from byhand.errors import UserError
from byhand.progress import tell

GET_QUARTO = (
    "Install it from https://quarto.org/docs/get-started/, or run `make report`, which "
    "brings its own. Conda's starts only once activated, and in a path with no space."
)
LOG = "_quarto.log"
CAUSE = r"(?ms)(^ERROR|^pandoc:|^Error|error:).*?(?=[Ss]tack trace|\Z)"


def environment() -> dict[str, str]:
    # In the C locale, pandoc cannot open a path with an accent.
    variables = os.environ | {"NO_COLOR": "1", "LC_ALL": "C.UTF-8"}
    # On Windows, conda-forge's Quarto names a place where Typst is not installed.
    named = variables.pop("QUARTO_TYPST", None)
    if named and (typst := shutil.which(named) or shutil.which("typst")):
        variables["QUARTO_TYPST"] = typst
    return variables


@contextmanager
def started(folder: Path, *arguments: str) -> Iterator[subprocess.Popen]:
    """Quarto at work in a scratch folder. It does not outlive the block."""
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
                    os.killpg(process.pid, signal.SIGKILL)  # pandoc and Typst too
            process.kill()


def require(scratch: Path) -> None:
    with started(scratch, "pandoc", "--version") as process:
        if process.wait():
            raise UserError(f"Quarto does not start. {GET_QUARTO}")


@contextmanager
def rendering(jobs: dict[Path, list[str]]) -> Iterator[None]:
    """Render in each folder while the block runs, and pass on Quarto's warnings."""
    warnings = []
    with ExitStack() as stack:
        processes = [stack.enter_context(started(f, "render", *jobs[f])) for f in jobs]
        yield
        for folder, process in zip(jobs, processes, strict=True):
            failed, text = process.wait(), (folder / LOG).read_text("utf-8", "replace")
            if failed:
                # The log begins with pandoc's settings, and ends with a stack trace.
                cause = re.search(CAUSE, text)
                raise UserError(f"Quarto failed:\n{cause[0] if cause else text[-999:]}")
            warnings += re.findall(r"WARN\w*\W*(.*)", text)
    for warning in dict.fromkeys(warnings):
        tell(f"Warning: {warning}")
