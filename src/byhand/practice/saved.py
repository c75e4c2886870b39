"""The functions as a project has saved them: whether they pass, and whose they are.

A learner's code may hang or crash, so it is examined in a child process.
"""

import ast
import faulthandler
import json
import subprocess
import sys
import zlib
from collections.abc import Callable, Collection, Mapping
from functools import cache
from importlib import import_module
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand import chapters
from byhand.definitions import Definition, in_notebook, needed
from byhand.practice.exercises import EXERCISES
from byhand.practice.marking import UNWRITTEN, Verdict, clashes, examine, misplaced

SECONDS = 10  # for one call on a dozen points
STOPPED = "comes to an end"
# The `fingerprint` of each function as byhand supplies it. A test holds them to that.
SUPPLIED = {
    2671344799, 1767418409, 4293252059, 3980519017, 1805465577, 2081428216, 2321294196,
    3128742058, 3109892727,
}  # fmt: skip


def status(verdict: Verdict) -> str:
    known = {"": "passed", UNWRITTEN: "unwritten", STOPPED: "stopped"}
    return known.get(verdict.failed, "wrong")


class Results:
    """The verdicts on a project, and the names of the functions with each status."""

    def __init__(self, root: Path, verdicts: list[Verdict]) -> None:
        self.verdicts, self.passed = verdicts, all(v.passed for v in verdicts)
        self.unwritten, self.wrong, self.stopped, self.right = (
            [v.name for v in verdicts if status(v) == wanted]
            for wanted in ("unwritten", "wrong", "stopped", "passed")
        )
        self.supplied = [n for n in self.right if fingerprint(root, n) in SUPPLIED]
        self.notes = [f"{v.name}: {v.hint}" for v in verdicts if v.passed and v.hint]
        for notebook in sorted({EXERCISES[name].notebook for name in self.right}):
            found = islice(clashes(in_notebook(root / notebook)), 1)
            self.notes += [f"Warning: {words}" for _, words in found]

    def __str__(self) -> str:
        lines = [str(v._replace(held=[])) for v in self.verdicts if not v.passed]
        same = f" The same code as byhand's: {', '.join(self.supplied)}."
        total = f"{len(self.right)} of {len(self.verdicts)} pass."
        lines = [*(f"{name} passes." for name in self.right), *lines, *self.notes]
        return "\n".join([*lines, total + (same if self.supplied else "")])

    def as_json(self) -> str:
        keys = "failed", "given", "expected", "got", "where", "hint"
        functions = {
            v.name: {"status": status(v), "supplied": v.name in self.supplied}
            | {key: getattr(v, key) for key in keys}
            for v in self.verdicts
        }
        totals = {"passed": len(self.right), "supplied": len(self.supplied)}
        more = {"total": len(functions), "notes": self.notes, "functions": functions}
        return json.dumps(totals | more, indent=2)


def check_project(root: Path, only: Collection[str] | None = None) -> Results:
    """Examine the exercises' functions in these notebooks, or else all of them."""
    names = [n for n, e in EXERCISES.items() if only is None or e.notebook in only]
    with TemporaryDirectory() as folder:
        record, found = Path(folder, "verdicts.json"), list[Verdict]()
        while len(found) < len(names):
            record.write_text(json.dumps(found))
            command = [sys.executable, "-P", "-m", __name__, root, record, SECONDS]
            subprocess.run([*map(str, command), *names], input=b"", capture_output=True)
            found = [Verdict(*fields) for fields in json.loads(record.read_text())]
            if len(found) < len(names):
                hint = f"It ran for {SECONDS} s, or ended Python. Does every loop end?"
                found.append(Verdict(names[len(found)], failed=STOPPED, hint=hint))
    return Results(root, found)


@cache
def statements_of(notebook: Path) -> list[Definition]:
    return in_notebook(notebook) if notebook.is_file() else []


def load(root: Path, name: str, stopped: list[str]) -> Callable:
    """A function from its notebook, with nothing run but what it needs."""
    chapters.allow_imports()  # which also forgets what was loaded before
    so_far = [*EXERCISES][: [*EXERCISES].index(name) + 1]
    paths = {root / EXERCISES[other].notebook for other in so_far}
    every = [d for path in paths for d in statements_of(path)]
    used = {other for d in needed(every, [name]) for other in d.uses}
    modules = {p.stem: import_module(p.stem) for p in paths if p.is_file()}
    for module in modules.values():  # or `import *` loads data that a marker may lack
        vars(module)["__all__"] = [other for other in module.__all__ if other in used]
    function = getattr(modules[EXERCISES[name].chapter], name)
    for module, other in product(modules.values(), stopped):
        setattr(module, other, lambda *_: None)  # so that its callers end at once
    return function


def examine_saved(root: Path, name: str, stopped: list[str], seconds: float) -> Verdict:
    def renew() -> None:
        """This timer runs outside Python, and so ends any kind of loop."""
        faulthandler.dump_traceback_later(seconds, exit=True)

    renew()
    try:
        statements = statements_of(root / EXERCISES[name].notebook)
        if not any(name in statement.binds for statement in statements):
            return Verdict(name, failed=UNWRITTEN)
        function = load(root, name, stopped)
    except Exception as error:
        got = f"{type(error).__name__}: {error}"
        return Verdict(name, failed="can be loaded from its notebook", got=got)
    return misplaced(name, statements) or examine(name, function, renew)


def examine_rest(root: Path, record: Path, seconds: float, names: list[str]) -> None:
    """In the child: add to the verdicts on record, saving after each."""
    sys.path.insert(0, str(root / "notebooks"))
    found = [Verdict(*fields) for fields in json.loads(record.read_text())]
    stopped = [verdict.name for verdict in found if verdict.failed == STOPPED]
    for name in names[len(found) :]:
        found.append(examine_saved(root, name, stopped, seconds))
        record.write_text(json.dumps(found))


def fingerprint(root: Path, name: str) -> int:
    """A number for a function's code, whatever its comments, docstring and layout."""
    statements = in_notebook(root / EXERCISES[name].notebook)
    nodes = [d.node for d in statements if name in d.binds]
    body = [statement for node in nodes for statement in getattr(node, "body", [])]
    code = (ast.unparse(s) for s in body if not isinstance(s, ast.Expr))
    return zlib.crc32("\n".join(code).encode())


def provenance(root: Path, titles: Mapping[str, str], results: Results) -> str:
    """The cover's line on what byhand supplied, and what the author wrote."""
    marks = {n: json.loads((root / n).read_bytes())["metadata"] for n in titles}
    supplied = [n for n in titles if marks[n].get("supplied_by") == "byhand"]
    functions = [
        name
        for name, e in EXERCISES.items()
        if e.notebook in supplied
        if "blank" in marks[e.notebook] or fingerprint(root, name) not in SUPPLIED
    ]
    lists = {
        "Chapters supplied by byhand": [titles[n] for n in supplied],
        "Functions in them by the author": functions,
        "Chapters by the author": [titles[n] for n in titles if n not in supplied],
    }
    parts = [f"{what}: {', '.join(names) or 'none'}." for what, names in lists.items()]
    failing = [f"NOT PASSING THEIR CHECKS: {', '.join(results.wrong)}."]
    return " ".join([*(failing if results.wrong else []), "Based on byhand.", *parts])


if __name__ == "__main__":
    folder, record, seconds, *names = sys.argv[1:]
    examine_rest(Path(folder).absolute(), Path(record), float(seconds), names)
