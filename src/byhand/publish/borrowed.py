"""The code that notebooks import from the package or from each other, for one cell."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from byhand import definitions
from byhand.definitions import Definition
from byhand.publish.project import PACKAGE

HERE = Path(__file__).parent
# The parts of the package that need no more than the scientific libraries.
PORTABLE = re.compile(
    r"byhand(\.(arrays|dataset|errors|prose|figures(\.\w+)?|tables))?"
)
STAND_INS = {"byhand.chapters": "allow_imports", "byhand.tables.frame": "read_table"}
EVERYTHING = "*"


def imports(code: Iterable[Definition]) -> Iterator[tuple[str, str]]:
    """Each module that is imported, with the name taken from it."""
    for node in (node for statement in code for node in ast.walk(statement.node)):
        if isinstance(node, ast.Import):
            for alias in node.names:  # a bare `import byhand` is for the estimators
                yield re.sub("^byhand$", "byhand.estimators", alias.name), EVERYTHING
        elif isinstance(node, ast.ImportFrom) and node.module:
            for alias in node.names:
                if node.module in ("byhand", "byhand.figures", "byhand.tables"):
                    yield f"{node.module}.{alias.name}", EVERYTHING
                else:
                    yield node.module, alias.name


def in_file(path: Path) -> list[Definition]:
    if path.suffix == ".ipynb":
        return definitions.in_notebook(path)
    return list(definitions.statements(path.read_text("utf-8-sig"), path.name))


def indented(code: str) -> str:
    """One level in. Lines within a string stay put, unless it is a docstring."""
    nodes = list(ast.walk(ast.parse(code)))
    notes = [node.value for node in nodes if isinstance(node, ast.Expr)]
    fixed = {
        line
        for node in nodes
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in notes
        for line in range(node.lineno, node.end_lineno or 0)
    }
    lines = enumerate(code.split("\n"))
    return "\n".join(t if n in fixed or not t else f"    {t}" for n, t in lines)


def as_text(code: Sequence[Definition]) -> str:
    blocks = (f"\n{d.source}\n" if "\n" in d.source else d.source for d in code)
    return re.sub(r"\n\n\n(?=\S)", "\n\n", "\n".join(blocks)).strip("\n")


class Borrowed:
    """Modules, each with the statements that are needed of it."""

    def __init__(self, folder: Path, available: Iterable[str]) -> None:
        self.local = {Path(name).stem: folder / name for name in available}
        self.code: dict[str, list[Definition]] = {}
        self.wanted: dict[str, set[str]] = {}
        self.lacking: set[str] = set()

    def source_of(self, module: str) -> list[Definition]:
        if module in STAND_INS:
            every = in_file(HERE / "stand_ins.py")
            return definitions.needed(every, [STAND_INS[module]])
        if module not in self.local:
            path = PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py")
            return in_file(path) if path.is_file() else []
        every, names = in_file(self.local[module]), self.wanted[module]
        whole = EVERYTHING in names or self.local[module].suffix == ".py"
        return every if whole else definitions.needed(every, names)

    def add(self, module: str, name: str) -> None:
        is_ours = module.partition(".")[0] == "byhand"
        if is_ours and not (PORTABLE.fullmatch(module) or module in STAND_INS):
            self.lacking.add("the byhand package")
            return
        name = EVERYTHING if is_ours else name
        if (is_ours or module in self.local) and name not in self.wanted.get(
            module, ()
        ):
            self.wanted.setdefault(module, set()).add(name)
            if package := module.rpartition(".")[0]:
                self.add(package, EVERYTHING)
            self.code[module] = self.source_of(module)
            for inner in imports(self.code[module]):
                self.add(*inner)

    def in_order(self) -> list[str]:
        """Each module after those that it imports."""
        done: list[str] = []

        def visit(module: str, waiting: set[str]) -> None:
            if module in self.code and module not in {*done, *waiting}:
                inner = [name for name, _ in imports(self.code[module])]
                for first in (module.rpartition(".")[0], *inner):
                    visit(first, {*waiting, module})
                done.append(module)

        for module in sorted(self.code):
            visit(module, set())
        return done

    def blocks(self, in_place: set[str], adapt: Callable[[str], str]) -> Iterator[str]:
        """Code for each module. Those `in_place` are chapters of this very notebook.

        The project's own code goes through `adapt`, and the package's does not.
        """
        for module in self.in_order():
            if module in in_place:
                yield f'register("{module}", sys.modules["__main__"])  # see below'
            elif self.code[module]:
                body = indented(f"{as_text(self.code[module])}\n\nreturn locals()")
                body = adapt(body) if module in self.local else body
                yield f'@carried("{module}")\ndef _() -> Names:\n{body}'
            else:
                yield f'register("{module}", ModuleType("{module}"))'
