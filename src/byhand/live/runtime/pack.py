"""Turns the packages into classic scripts, which alone a page on a disk may load."""

import base64
import gzip
import json
import shutil
import tarfile
import zipfile
from pathlib import Path

from byhand.live.runtime.download import call

HERE = Path(__file__).parent
# A script for each, so that the page can show how far it has come.
PARTS = {
    "interpreter.js": [
        "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json",
    ],
    "library.js": ["python_stdlib.zip"],
    "numpy.js": ["numpy.zip"],
}  # fmt: skip


def member(archive: Path, name: str) -> bytes:
    with tarfile.open(archive) as tar:
        file = tar.extractfile(f"package/{name}")
        assert file, f"{name} is no file in {archive.name}"
        return file.read()


def python_scripts(wheel: Path, pyodide: Path, work: Path) -> dict[str, str]:
    for name in [*PARTS["interpreter.js"], *PARTS["library.js"]]:
        (work / name).write_bytes(member(pyodide, name))
    shutil.copyfile(wheel, work / "numpy.zip")
    for name in ("precompile.mjs", "precompile.py"):
        shutil.copyfile(HERE / name, work / name)
    call(work, "node", "precompile.mjs")
    return {
        script: "".join(packed(work / name) for name in names)
        for script, names in PARTS.items()
    }


def packed(path: Path) -> str:
    text = base64.b64encode(gzip.compress(path.read_bytes(), 6, mtime=0)).decode()
    return f'Live.packed["{path.name}"] = "{text}";\n'


def editor_script(packages: dict[str, Path]) -> str:
    """Each package's own CommonJS build, in a function, so no bundler is needed."""
    script = ""
    for name, archive in packages.items():
        exports = json.loads(member(archive, "package.json"))["exports"]
        code = member(archive, exports["require"].removeprefix("./")).decode()
        script += f'Live.modules["{name}"] = (require, module, exports) => {{\n'
        script += f"{code}\n}};\n"
    return script


def licences(wheel: Path, packages: dict[str, Path]) -> str:
    with zipfile.ZipFile(wheel) as numpy:
        names = [name for name in numpy.namelist() if "/licenses/" in name]
        texts = {name: numpy.read(name) for name in names}
    texts |= {name: member(archive, "LICENSE") for name, archive in packages.items()}
    return (HERE / "licences.txt").read_text("utf-8") + "".join(
        f"\n\n======== {name} ========\n\n{text.decode()}"
        for name, text in texts.items()
        if text
    )


def scripts(wheel: Path, packages: dict[str, Path], work: Path) -> dict[str, str]:
    editor = {name: path for name, path in packages.items() if name != "pyodide"}
    return python_scripts(wheel, packages["pyodide"], work) | {
        "codemirror.js": editor_script(editor),
        "licences.txt": licences(wheel, editor),
    }
