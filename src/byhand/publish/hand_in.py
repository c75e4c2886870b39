"""The files of the hand-in, and the check that its notebook runs alone."""

from pathlib import Path

from byhand.errors import UserError
from byhand.progress import some, tell
from byhand.publish import config, extras, project
from byhand.publish.build import DOCUMENTS, REPORT, Build
from byhand.publish.cell_outputs import comparable_texts
from byhand.publish.execute import Run, execute_all
from byhand.publish.privacy import is_inside
from byhand.publish.standalone_notebook import without_results
from byhand.publish.usage import Usage

ZIP = "project.zip"
FILES = *DOCUMENTS, REPORT, ZIP


def zip_names(build: Build) -> set[str]:
    """Name the project's files that go into the zip."""
    inventory = build.inventory
    material = project.files_in(build.root, *project.MATERIAL)
    unused = material - inventory.used - inventory.added
    names = (build.allowed - unused) | project.tools(build.root)
    return set(filter(is_inside, names))


def zipped_project(build: Build) -> bytes:
    """Zip a project that has the handed-in pages, and what it takes to rebuild them."""
    files = build.contents(zip_names(build))
    for name in files.keys() - build.chapters.keys():
        files[name] = without_results(name, files[name])
    if "_quarto.yml" in files:
        sources = [page.source for page in build.pages]
        files["_quarto.yml"] = config.with_pages(files["_quarto.yml"], sources)
    written = filter(is_inside, build.inventory.written)
    return project.zipped(extras.trimmed(files), written, "project/")


def files(build: Build) -> dict[str, bytes]:
    """Collect the hand-in, once Quarto has rendered the documents."""
    return build.documents() | {ZIP: zipped_project(build)}


def why_not_alone(build: Build) -> str:
    """Run report.ipynb in an empty folder, and return the cause of any failure."""
    folder = build.scratch / "empty"
    project.lay_out({REPORT: build.report_notebook("The cover")}, folder)
    allow_errors = any(chapter.run.allow_errors for chapter in build.report.chapters)
    run = Run(folder / REPORT, allow_errors)
    stored = [comparable_texts(cell.get("outputs", [])) for cell in run.notebook.cells]
    try:
        execute_all([run])
    except UserError as error:
        return f"{error}\n{advice(build)}"
    for index, cell in enumerate(run.notebook.cells):
        if comparable_texts(cell.get("outputs", [])) != stored[index]:
            tell(f"Run alone, {REPORT} shows something else in {run.place(index)}.")
    reached = reached_outside(build.root, run, folder)
    return f"It opens {some(reached)} by a path of this machine." if reached else ""


def advice(build: Build) -> str:
    """Say what may be missing from a notebook that fails when it runs alone."""
    if build.report.lacking:
        return f"It lacks {some(build.report.lacking)}."
    return "If it needs a file that it lacks, list that under `hand-in` in _quarto.yml."


def reached_outside(root: Path, run: Run, folder: Path) -> set[str]:
    """Name the project's and byhand's files that a run read outside its folder.

    They would not be there on the grader's machine.
    """
    read = run.seen["read"]
    run.seen["read"] = [path for path in read if not Path(path).is_relative_to(folder)]
    usage = Usage(root, run)
    return usage.code | usage.data | {f"byhand's {name}" for name in usage.package}
