"""Packs the downloads into classic scripts, the only kind that loads from a disk."""

import base64
import gzip
import json
import shutil
import zipfile
from pathlib import Path

from byhand.live.runtime.download import call

HERE = Path(__file__).parent
# The files in each script. There are three scripts, so that the page can show progress.
PARTS = {
    "interpreter.js": [
        "pyodide.mjs",
        "pyodide.asm.mjs",
        "pyodide.asm.wasm",
        "pyodide-lock.json",
    ],
    "library.js": ["python_stdlib.zip"],
    "numpy.js": ["numpy.zip"],
}


def as_statement(path: Path) -> str:
    """Return a line of JavaScript that puts a file, gzipped, into `Live.packed`."""
    compressed = gzip.compress(path.read_bytes(), compresslevel=6, mtime=0)
    text = base64.b64encode(compressed).decode()
    return f'Live.packed["{path.name}"] = "{text}";\n'


def python_scripts(wheel: Path, pyodide: Path) -> dict[str, str]:
    """Precompile Python's library and NumPy, and return the scripts of `PARTS`."""
    shutil.copyfile(wheel, pyodide / "numpy.zip")
    for name in ("precompile.mjs", "precompile.py"):
        shutil.copyfile(HERE / name, pyodide / name)
    call(pyodide, "node", "precompile.mjs")
    return {
        script: "".join(as_statement(pyodide / name) for name in names)
        for script, names in PARTS.items()
    }


def editor_script(packages: dict[str, Path]) -> str:
    """Wrap each package's CommonJS build in a function, so no bundler is needed."""
    script = ""
    for name, folder in packages.items():
        manifest = json.loads((folder / "package.json").read_bytes())
        code = (folder / manifest["exports"]["require"]).read_text("utf-8")
        script += f'Live.modules["{name}"] = (require, module, exports) => {{\n'
        script += f"{code}\n}};\n"
    return script


def licences(wheel: Path, packages: dict[str, Path]) -> str:
    """Join Pyodide's licences, in licences.txt, with those in the other downloads."""
    with zipfile.ZipFile(wheel) as numpy:
        names = [name for name in numpy.namelist() if "/licenses/" in name]
        texts = {name: numpy.read(name) for name in names}
    for name, folder in packages.items():
        texts[name] = (folder / "LICENSE").read_bytes()
    joined = (HERE / "licences.txt").read_text("utf-8")
    for name, text in texts.items():
        if text:
            joined += f"\n\n======== {name} ========\n\n{text.decode()}"
    return joined


def pack(wheel: Path, packages: dict[str, Path]) -> dict[str, str]:
    """Return the text of each file of the runtime, by its name."""
    editor = {name: folder for name, folder in packages.items() if name != "pyodide"}
    texts = python_scripts(wheel, packages["pyodide"])
    texts["codemirror.js"] = editor_script(editor)
    texts["licences.txt"] = licences(wheel, editor)
    return texts
