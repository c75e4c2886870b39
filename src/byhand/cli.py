"""The command line. Imports wait until they are needed, so that --help is quick."""

import argparse
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from byhand import __version__
from byhand.errors import UserError
from byhand.progress import logger, tell

Handler = Callable[[argparse.Namespace], int | None]  # It may return an exit status.


def new(options: argparse.Namespace) -> None:
    """Run `byhand new`."""
    from byhand.publish import project
    from byhand.publish.new import new

    source = None
    if options.source:
        if not options.blank:
            raise UserError("--from makes a version for students, so it needs --blank.")
        source = project.find(options.source.resolve(strict=True))
    new(options.folder, options.blank, source)


def find_or_hand_over(*arguments: str) -> Path:
    """Find the project that we are in, unless its own byhand must run the command.

    A project's notebooks were written for the copy of byhand in its src/. If that copy
    differs from this one, it takes over with these arguments, and this never returns.
    """
    from byhand.publish.project import PACKAGE, code_of, find

    root = find(Path.cwd())
    own = root / "src" / "byhand"
    if not (own / "__main__.py").is_file() or code_of(own) == code_of(PACKAGE):
        return root
    tell("Running this project's own copy of byhand, from src/")
    search_path = [str(own.parent)]
    if os.getenv("PYTHONPATH"):
        search_path.append(os.environ["PYTHONPATH"])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search_path)}
    # -P keeps the current folder off the import path.
    command = [sys.executable, "-P", "-m", "byhand", *arguments]
    if os.name == "nt":  # On Windows, exec would return to the prompt at once.
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def render(options: argparse.Namespace) -> None:
    """Run `byhand render`, for all the chapters or for one."""
    only = [options.chapter] if options.chapter else []
    root = find_or_hand_over("render", *only)
    from byhand.publish import commands

    if options.chapter:
        commands.render_chapter(root, options.chapter)
    else:
        commands.render(root)


def submit(options: argparse.Namespace) -> None:
    """Run `byhand submit`."""
    root = find_or_hand_over("submit")
    from byhand.publish import commands

    commands.submit(root)


def check(options: argparse.Namespace) -> int:
    """Run `byhand check` with this byhand, so that a project cannot mark itself."""
    from byhand.practice.saved import check_project
    from byhand.publish import project

    root = project.find(options.folder.resolve(strict=True))
    results = check_project(root)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # for ✓ and ✗
    print(results.as_json() if options.json else results)
    return 0 if results.passed else 1


def report(options: argparse.Namespace) -> None:
    """Run `byhand cluster` or `byhand classify`."""
    from byhand.study import command

    command.run(options)


class Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line."""

    def error(self, message: str) -> NoReturn:
        """Print the mistake without the usage, and exit."""
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parser() -> argparse.ArgumentParser:
    """Describe the commands and their options."""
    top = Parser(
        prog="byhand", description="K-Means and K-Nearest Neighbours, explained."
    )
    top.add_argument("--version", action="version", version=f"byhand {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, run: Handler, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    command = add("new", new, "write a working copy of the project")
    command.add_argument("folder", type=Path, help="a folder that is new or empty")
    command.add_argument(
        "--blank", action="store_true", help="leave the answers to be written"
    )
    command.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="PROJECT",
        help="with --blank: make the students' version of your own project",
    )

    command = add("check", check, "check the exercises of the listed chapters")
    command.add_argument(
        "folder", type=Path, nargs="?", default=".", help="default: this project"
    )
    command.add_argument("--json", action="store_true", help="print the result as JSON")

    command = add("render", render, "run the notebooks, and build _site/")
    command.add_argument(
        "chapter", nargs="?", help="run and rebuild only this one, such as kmeans"
    )

    add("submit", submit, "run the chapters to hand in, and write submission/")

    # A blank project, or the zip of a hand-in, carries a byhand without study/.
    if Path(__file__).with_name("study").joinpath("__init__.py").is_file():
        from byhand import study

        for name, summary in study.COMMANDS.items():
            study.add_options(add(name, report, summary), name)
    else:
        top.epilog = "For `cluster` and `classify`, install the full byhand."
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A user's mistake gets one message."""
    options = parser().parse_args(arguments)
    logger.handlers = [logging.StreamHandler()]
    logger.propagate = False
    logger.setLevel(logging.INFO)
    # nbformat's jsonschema would spend a second on importing this optional parser of
    # web addresses, which comes with JupyterLab. No notebook is checked with it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # A kill then unwinds like Ctrl-C, through the code that keeps earlier output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return options.run(options) or 0
    except UserError as error:
        tell(f"byhand: {error}")
        return 1
    except OSError as error:
        subject = error.filename or "the system says"
        tell(f"byhand: {subject}: {error.strerror or error}")
        return 1
    except KeyboardInterrupt as interrupt:
        tell(f"byhand: {str(interrupt) or 'interrupted.'}")
        return 130
