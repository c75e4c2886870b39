"""Examines the nine functions as they are saved, with nothing run but what they need.

A learner's code may hang or crash, so it runs in a child process. The child writes each
verdict to a file. If it dies, the function that it had reached is to blame, and a new
child goes on from the next.
"""

import ast
import codeop
import faulthandler
import json
import os
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from byhand import chapters
from byhand.definitions import Definition, in_notebook, needed
from byhand.practice import marking
from byhand.practice.clashes import misplaced
from byhand.practice.exercises import EXERCISES
from byhand.practice.verdict import STOPPED, UNWRITTEN, Verdict

LOADS = "can be loaded from its notebook"


def read_verdicts(record: Path) -> list[Verdict]:
    """Read the verdicts that have been reached so far."""
    return [Verdict(*fields) for fields in json.loads(record.read_text())]


def examine_saved(root: Path, waived: Mapping[str, list[str]]) -> list[Verdict]:
    """Examine the functions that are the keys of `waived`, but not on those claims."""
    verdicts: list[Verdict] = []
    with TemporaryDirectory() as folder:
        record = Path(folder, "verdicts.json")
        job = json.dumps([str(root.absolute()), str(record), marking.SECONDS, waived])
        command = [sys.executable, "-P", "-m", __name__, job]
        while len(verdicts) < len(waived):
            record.write_text(json.dumps(verdicts))
            subprocess.run(command, input=b"", capture_output=True)
            verdicts = read_verdicts(record)
            if len(verdicts) < len(waived):
                name = list(waived)[len(verdicts)]
                seconds = marking.SECONDS
                hint = f"It ran for {seconds} s, or ended Python. Does every loop end?"
                verdicts.append(Verdict(name, failed=STOPPED, hint=hint))
    return verdicts


# All that follows runs in the child, whose working folder is notebooks/.


@cache
def statements_of(chapter: str) -> list[Definition]:
    """List the statements of a chapter. One that is missing has none."""
    path = Path(f"{chapter}.ipynb")
    return in_notebook(path) if path.is_file() else []


def load_chapter(chapter: str, wanted: Collection[str]) -> dict[str, str]:
    """Make a module of what some names need. Return the errors, by the names they cost.

    Importing the chapter would stop at the first error. But a function may be right
    though an earlier one is unwritten, or does not even parse.
    """
    module = ModuleType(chapter)
    sys.modules[chapter] = module
    namespace = vars(module)
    compiler: Any = codeop.Compile()  # It remembers `from __future__`.
    errors = {}
    for statement in needed(statements_of(chapter), wanted):
        try:
            code = ast.Module([statement.node], type_ignores=[])
            exec(compiler(code, statement.place, "exec"), namespace)
        except Exception as error:
            for name in statement.binds:
                errors[name] = f"{type(error).__name__}: {error}"
    starred = chapters.starred_names(statements_of(chapter))
    namespace["__all__"] = [name for name in starred if name in namespace]
    return errors


def verdict_on(
    name: str, waived: list[str], stopped: list[str], on_call: Callable[[], None]
) -> Verdict:
    """Load one function afresh, with the chapters up to its own, and examine it."""
    own_chapter = EXERCISES[name].chapter
    if not any(name in statement.binds for statement in statements_of(own_chapter)):
        return Verdict(name, failed=UNWRITTEN)
    so_far = [*marking.earlier_than(name), name]
    in_order = list(dict.fromkeys(EXERCISES[other].chapter for other in so_far))
    every = [statement for chapter in in_order for statement in statements_of(chapter)]
    wanted = {name}.union(*(statement.uses for statement in needed(every, [name])))
    errors: dict[str, str] = {}
    for chapter in filter(statements_of, in_order):
        errors = load_chapter(chapter, wanted)
        for endless in stopped:  # Its callers must not wait for it again.
            setattr(sys.modules[chapter], endless, lambda *arguments: None)
    if name in errors:
        return Verdict(name, failed=LOADS, got=errors[name])
    function = getattr(sys.modules[own_chapter], name)
    verdict = misplaced(name, statements_of(own_chapter))
    verdict = verdict or marking.examine(name, function, on_call, waived)
    for helper, error in errors.items():
        if f"name '{helper}' is not defined" in verdict.got:
            return verdict._replace(hint=f"The cell with {helper} fails. {error}")
    return verdict


def main(root: str, record: str, seconds: float, waived: dict[str, list[str]]) -> None:
    """Examine the functions that have no verdict yet, and record each verdict."""

    def renew() -> None:
        """Set the timer anew. It runs outside Python, and so ends any kind of loop."""
        faulthandler.dump_traceback_later(seconds, exit=True)

    os.chdir(Path(root, "notebooks"))
    sys.path.insert(0, str(Path.cwd()))
    chapters.allow_imports()
    verdicts = read_verdicts(Path(record))
    stopped = [verdict.name for verdict in verdicts if verdict.failed == STOPPED]
    for name in list(waived)[len(verdicts) :]:
        renew()
        verdicts.append(verdict_on(name, waived[name], stopped, renew))
        Path(record).write_text(json.dumps(verdicts))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
