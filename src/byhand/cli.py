"""The command line. Imports wait until needed, so that --help answers at once."""

import argparse
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from byhand import __version__, study
from byhand.errors import UserError
from byhand.progress import logger, tell


def new(options: argparse.Namespace) -> None:
    from byhand.publish.new import new

    new(options.folder, options.blank)


def own_project(*arguments: str) -> Path:
    """A project's notebooks were written for its own src/. If that differs, run it."""
    from byhand.publish.project import PACKAGE, code_of, find

    root = find(Path.cwd())
    own = root / "src" / "byhand"
    if not (own / "__main__.py").is_file() or code_of(own) == code_of(PACKAGE):
        return root
    tell("Running this project's own copy of byhand, from src/")
    search = [str(own.parent), *filter(None, [os.getenv("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(search)}
    command = [sys.executable, "-P", "-m", "byhand", *arguments]
    if os.name == "nt":  # where exec returns to the prompt at once
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def render(options: argparse.Namespace) -> None:
    """For `submit` too, which renders every chapter."""
    chapter = getattr(options, "chapter", None)
    root = own_project(options.command, *filter(None, [chapter]))
    from byhand.publish import commands

    if chapter:
        commands.render_chapter(root, chapter)
    else:
        commands.render(root, handing_in=options.command == "submit")


def check(options: argparse.Namespace) -> int:
    """With the checks of this byhand, so that a project cannot mark itself."""
    from byhand.practice.saved import check_project
    from byhand.publish import project

    results = check_project(project.find(options.folder.resolve(strict=True)))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # for ✓ and ✗
    print(results.as_json() if options.json else results)
    return 0 if results.passed else 1


def report(options: argparse.Namespace) -> None:
    from byhand.study import command

    command.run(options)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def parser() -> argparse.ArgumentParser:
    top = Parser(
        prog="byhand", description="K-Means and K-Nearest Neighbours, explained."
    )
    top.add_argument("--version", action="version", version=f"byhand {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    option = add("new", new, "write a working copy of the project").add_argument
    option("folder", type=Path, help="a folder that is new or empty")
    option("--blank", action="store_true", help="leave nine functions to be written")
    option = add("check", check, "test the nine functions, as saved").add_argument
    option("folder", type=Path, nargs="?", default=".", help="default: this project")
    option("--json", action="store_true", help="print the verdicts as JSON")
    option = add("render", render, "run the notebooks, and build _site/").add_argument
    option("chapter", nargs="?", help="run and rebuild only this one, such as kmeans")
    add("submit", render, "render, then write the hand-in to submission/")
    for name, summary in study.COMMANDS.items():
        study.add_options(add(name, report, summary), name)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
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
        tell(
            f"byhand: {error.filename or 'the system says'}: {error.strerror or error}"
        )
        return 1
    except KeyboardInterrupt as interrupt:
        tell(f"byhand: {str(interrupt) or 'interrupted.'}")
        return 130
