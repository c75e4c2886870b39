"""The command line. Imports wait until needed, so that --help answers at once."""

import argparse
import logging
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from byhand import __version__, study
from byhand.errors import UserError
from byhand.progress import logger, tell


def new(options: argparse.Namespace) -> None:
    from byhand.publish import project

    project.create(options.folder)
    tell(f"Created {options.folder}. Go there and run `byhand render`.")


def publish(options: argparse.Namespace) -> None:
    from byhand.publish import project, site

    work = site.submit if options.command == "submit" else site.render
    work(project.find(Path.cwd()))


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

    add("new", new, "write a working copy of the report's project").add_argument(
        "folder", type=Path, help="a folder that is new or empty"
    )
    add("render", publish, "run the notebooks and build the site in _site/")
    add("submit", publish, "render, then write the HTML, PDF and zip to submission/")
    for name, summary in study.COMMANDS.items():
        study.add_options(add(name, report, summary), name)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    # A kill then unwinds like Ctrl-C, through the code that keeps earlier output.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options.run(options)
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
    return 0
