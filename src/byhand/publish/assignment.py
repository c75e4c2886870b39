"""Chooses the files of an instructor's project that students get.

Nothing goes unless there is a reason for it. It is a tool, or a page of the menu, or a
file that those pages name or `project.resources` lists. So a stray file of answers or
of marks stays behind.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode, v4

from byhand import practice
from byhand.definitions import Definition, program
from byhand.errors import UserError
from byhand.practice.blank import blank_chapter, clean_copy, is_solution, student_source
from byhand.practice.chapter import SavedChapter, statements_in
from byhand.practice.exercises import EXERCISES
from byhand.practice.markers import CODE_STUB, TEXT_STUB, without_solutions
from byhand.progress import some
from byhand.publish import config, project
from byhand.publish.extras import LIVE_PAGES
from byhand.publish.privacy import is_hidden, private

# Each of our core chapters may import from those before it.
CORE = [f"notebooks/{name}.ipynb" for name in ("kmeans", "choosing_k", "knn", "iris")]
BUILT = "_site/", "_preview/", "submission/"
SEARCHED = "data", "file", "notebooks"  # for files that a page names
FINDING = re.compile(r"""\bfinding\(\s*["'](\w+)""")
# A call that writes a file, as far as the end of its first argument.
WRITING = re.compile(
    r"\.(?:to_(?:csv|excel|json|parquet|pickle)|save\w*|imwrite)\([^,)]*"
    r"|%%writefile.*|\bopen\([^,]*,\s*[\"'][wa]"
)
PLAIN_COVER = b"title: Assignment\nauthor:\n"
PICTURES_NOTE = b"The chapters write their pictures to this folder.\n"
BORROWED_NOTE = (
    "This is no chapter. It holds the code that the chapters import from it."
)


def code_in(notebook: NotebookNode) -> str:
    """Join the code of a notebook's cells."""
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def all_statements(cells: Iterable[NotebookNode]) -> list[Definition]:
    """List the statements of some cells."""
    return [statement for cell in cells for statement in statements_in(cell)]


def imports_in(notebooks: Iterable[NotebookNode]) -> dict[str, set[str]]:
    """Give each module that some notebooks import, with the names asked of it."""
    imported: dict[str, set[str]] = {}
    for notebook in notebooks:
        trees = [statement.node for statement in all_statements(notebook.cells)]
        for node in (node for tree in trees for node in ast.walk(tree)):
            if isinstance(node, ast.ImportFrom) and node.module:
                names = imported.setdefault(node.module.partition(".")[0], set())
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    imported.setdefault(alias.name.partition(".")[0], set())
    return imported


def is_named(name: str, text: str) -> bool:
    """Say whether a text has the last part of a file's name, as a whole word."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(Path(name).name)}(?!\.?\w)", text))


class Assignment:
    """The student's version of a project. `files` holds it, by the files' names."""

    def __init__(self, root: Path, tools: Mapping[str, bytes]) -> None:
        self.root = root
        # Only byhand's own code is a tool. An instructor's may hold answers.
        self.files = {
            name: content
            for name, content in tools.items()
            if name.startswith("src/byhand/") or not name.startswith("src/")
        }
        self.originals: dict[str, SavedChapter] = {}
        self.notebooks: dict[str, NotebookNode] = {}
        self.pages = [page for page in config.read_menu(root) if self.is_wanted(page)]
        self.add_chapters()
        self.borrowed = self.add_borrowed_code()
        self.add_text_pages()
        self.carried, self.left_out = self.add_named_files()
        self.check_imports()
        self.add_own_files()

    def is_wanted(self, page: config.Page) -> bool:
        """Say whether students get a page. Our further pages would show answers."""
        if page.source in LIVE_PAGES or private(self.root, [page.source]):
            return False
        if page.is_chapter and page.site_only:
            return not SavedChapter(self.root, page.source).is_supplied
        return True

    def add_chapters(self) -> None:
        """Blank each listed chapter."""
        listed = [page.source for page in self.pages if page.is_chapter]
        for source in listed:
            before = CORE[: CORE.index(source)] if source in CORE else []
            earlier = [Path(other).stem for other in before if other in listed]
            chapter = SavedChapter(self.root, source)
            self.originals[source] = chapter
            self.notebooks[source] = blank_chapter(chapter, earlier)

    def add_borrowed_code(self) -> list[str]:
        """Add what the chapters import from core chapters of ours that are not listed.

        So the KNN half can be set alone. Returns the notebooks that hold that code.
        """
        borrowed = []
        for source in reversed(CORE):
            names = imports_in(self.notebooks.values()).get(Path(source).stem)
            is_there = (self.root / source).is_file()
            if source in self.notebooks or not names or not is_there:
                continue
            chapter = SavedChapter(self.root, source)
            if chapter.is_supplied:
                self.notebooks[source] = cut_down(chapter, names)
                borrowed.append(source)
        return borrowed

    def add_text_pages(self) -> None:
        """Add the .qmd pages, less their solutions and the findings that are gone."""
        listed = [page.source for page in self.pages if not page.is_chapter]
        self.files |= project.contents(self.root, listed)
        for name in [name for name in self.files if name.endswith(".qmd")]:
            text = without_solutions(self.files[name].decode(), TEXT_STUB, name)
            for source, chapter in self.originals.items():
                before = FINDING.findall(code_in(chapter.notebook))
                after = FINDING.findall(code_in(self.notebooks[source]))
                for finding in set(before) - set(after):
                    quote = f"finding {re.escape(chapter.path.stem)} {finding} >"
                    text = re.sub(f"(?m)^.*{quote}.*\n?", "", text)
            self.files[name] = text.encode()

    def student_text(self) -> str:
        """Join all that students can read on their pages."""
        texts = [cell.source for n in self.notebooks.values() for cell in n.cells]
        texts += [text.decode() for n, text in self.files.items() if n.endswith(".qmd")]
        return unquote("\n".join(texts))

    @cached_property
    def instructors_code(self) -> str:
        """Join the code of the listed chapters, and of those that they borrow from."""
        chapters = list(self.originals.values())
        chapters += [SavedChapter(self.root, source) for source in self.borrowed]
        return "\n".join(code_in(chapter.notebook) for chapter in chapters)

    def is_result(self, name: str) -> bool:
        """Say whether a file is one that the instructor's chapters draw or write."""
        code = self.instructors_code
        if name.startswith("file/"):
            # A picture's frames are stored beside it, under the same stem.
            stem = re.escape(Path(name).stem)
            return bool(re.search(rf"\b{stem}\.\w+[\"']", code))
        calls = WRITING.findall(code)
        # A call may take its file from a variable, as in `to_csv(RESULTS)`.
        variables = {call.partition("(")[2].partition(",")[0].strip() for call in calls}
        lines = code.splitlines()
        settings = [
            line for line in lines if line.partition("=")[0].strip() in variables
        ]
        return is_named(name, "\n".join([*calls, *settings]))

    def add_named_files(self) -> tuple[set[str], set[str]]:
        """Add data, pictures and helpers. Returns those added, and those left out."""
        declared = project.matching(self.root, config.resource_patterns(self.root))
        nearby = project.files_in(self.root, *SEARCHED)
        text = self.student_text()
        named = {name for name in nearby | declared if is_named(name, text)}
        declared -= {"benchmarks/results.json"} - named  # It is for our speed chapter.
        # A drawn picture looks like any other, and a helper may hold the answers.
        unsure = {n for n in named if n.startswith("file/") or n.endswith(".py")}
        tables = {name for name in nearby if name.startswith("data/")}
        candidates = {
            name
            for name in (declared | named | tables) - set(self.files)
            if not name.endswith((".ipynb", ".qmd")) and not name.startswith(BUILT)
        }
        carried = candidates & (declared | (named - unsure))
        carried -= private(self.root, carried)
        carried -= {n for n in carried if self.is_result(n) or is_hidden(self.root, n)}
        for name, content in project.contents(self.root, carried).items():
            self.files[name] = without_marked(name, content)
        pictures = {name for name in candidates if name.startswith("file/")}
        drawn = set(filter(self.is_result, pictures))
        return carried, candidates - carried - drawn

    def check_imports(self) -> None:
        """Refuse an assignment that imports code which students will lack."""
        for module in imports_in(self.notebooks.values()):
            homes = [f"{folder}/{module}" for folder in ("notebooks", "src")]
            forms = [home + end for home in homes for end in ("", ".py", ".ipynb")]
            code = project.files_in(self.root, *forms)
            given = code & {*self.files, *self.notebooks}
            if code and not given:
                is_notebook = min(code).endswith(".ipynb")
                where = "chapter-menu" if is_notebook else "project.resources"
                raise UserError(
                    f"The students' chapters import {module}, but {some(code)} may "
                    f"hold answers. If students may read it, list it under {where} "
                    "in _quarto.yml. If not, put the import between solution markers."
                )

    def add_own_files(self) -> None:
        """Write the notebooks, and the menu, cover and README that go with them."""
        for source, notebook in self.notebooks.items():
            self.files[source] = f"{nbformat.writes(notebook)}\n".encode()
        sources = [page.source for page in self.pages]
        menu = (self.root / "_quarto.yml").read_bytes()
        self.files["_quarto.yml"] = config.with_pages(menu, sources)
        cover = self.files.get("cover.txt", PLAIN_COVER)  # A private one is no tool.
        self.files["cover.txt"] = re.sub(
            rb"(?im)^(\W*author *:)[^\r\n]*", rb"\1", cover
        )
        self.files["file/README.md"] = PICTURES_NOTE
        self.files["README.md"] = self.readme().encode()

    def to_write(self, source: str) -> list[str]:
        """List the exercises of a student's chapter."""
        record = self.notebooks[source].metadata["blank"]
        return [*record["functions"], *record["exercises"]]

    def questions(self, source: str) -> int:
        """Count the questions of a student's chapter."""
        cells = self.notebooks[source].cells
        return sum(c.source.count(TEXT_STUB) for c in cells if c.cell_type != "code")

    def readme(self) -> str:
        """Write the instructions, with a table of the work and the hints for ours."""
        rows = ["| Chapter | To write | Questions |", "|---|---|---|"]
        hints = []
        for source in self.originals:
            names = ", ".join(f"`{name}`" for name in self.to_write(source))
            rows.append(
                f"| `{Path(source).name}` | {names} | {self.questions(source)} |"
            )
            for name in self.notebooks[source].metadata["blank"]["functions"]:
                hints.append(f"- **`{name}`.** {EXERCISES[name].hint}\n")
        form = Path(practice.__file__).with_name("assignment.md").read_text("utf-8")
        title = config.read_cover(self.root)["title"]
        text = form.format(title=title, chapters="\n".join(rows))
        return f"{text}\n## Hints\n\n{''.join(hints)}" if hints else text

    def account(self) -> Iterator[str]:
        """Tell the instructor what students get, and what they might miss."""
        for source in self.originals:
            names = ", ".join(self.to_write(source)) or "nothing"
            yield f"{source}: to write, {names}. Questions: {self.questions(source)}."
        if self.borrowed:
            yield f"Students get only the imported code of {some(self.borrowed)}."
        if self.carried:
            yield f"Students also get {some(self.carried)}."
        if self.left_out:
            yield (
                f"Left out: {some(self.left_out)}. To hand out a file that no cell "
                "writes, list it under project.resources in _quarto.yml, and not in "
                ".gitignore."
            )


def cut_down(chapter: SavedChapter, names: set[str]) -> NotebookNode:
    """Make a notebook of only the code that some names of a chapter need."""
    cells = [
        clean_copy(cell, student_source(cell, chapter.place(number)))
        for number, cell in enumerate(chapter.cells, 1)
        if not is_solution(cell)
    ]
    statements = all_statements(cells)
    code = program(statements, names)
    defined = {name for statement in statements for name in statement.binds}
    if "NotImplementedError" in code or names - defined:
        raise UserError(
            f"The chapters import an answer from {chapter.source}. "
            "List it in chapter-menu, so that students write that too."
        )
    cells = [v4.new_markdown_cell(BORROWED_NOTE), v4.new_code_cell(code.strip())]
    return v4.new_notebook(cells=cells, metadata={"supplied_by": "byhand"})


def without_marked(name: str, content: bytes) -> bytes:
    """Remove the marked solutions from a helper or a text. Other files stay whole."""
    stubs = {".py": CODE_STUB, ".md": TEXT_STUB, ".txt": TEXT_STUB}
    stub = stubs.get(Path(name).suffix)
    if stub is None:
        return content
    text = content.decode(errors="surrogateescape")
    return without_solutions(text, stub, name).encode(errors="surrogateescape")
