"""Pyodide, NumPy and CodeMirror: fetched once, and kept in the environment.

They come through pip and npm, so that those tools' settings apply. They are packed
into classic scripts, which alone a page on a disk may load.
"""

import base64
import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from byhand.errors import UserError
from byhand.progress import tell

HERE, HOME = Path(__file__).parent, Path(sys.prefix) / "byhand-live"
PINS = tomllib.loads((HERE / "pins.toml").read_text("utf-8"))
# A script for each, so that the page can show how far it has come.
PARTS = {
    "interpreter.js": [
        "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json",
    ],
    "library.js": ["python_stdlib.zip"],
    "numpy.js": ["numpy.zip"],
}  # fmt: skip


def call(folder: Path, name: str, *arguments: str | Path) -> None:
    program = shutil.which(name)
    if not program:
        raise UserError(f"{name} is not on the PATH. It comes with Node.js.")
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-800:]
        raise UserError(f"{Path(name).name} failed:\n{cause}")


def verified(path: Path, pinned: str) -> Path:
    digest = base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode()
    if f"sha512-{digest}" != pinned:
        raise UserError(f"{path.name} does not have the pinned hash, and was not used.")
    return path


def download(work: Path) -> tuple[Path, dict[str, Path]]:
    """NumPy's wheel, and the folder of each npm package by its name."""
    pip, npm = PINS["pip"], PINS["npm"]
    # Set-up goes on without these, so it should not wait a minute for a dead network.
    brisk = "--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"
    call(work, "npm", "pack", "--ignore-scripts", "--loglevel=error", *brisk, *npm)
    call(
        work, sys.executable, "-m", "pip", "download", pip["requirement"],
        "--no-deps", "--only-binary=:all:", "--python-version", pip["python"],
        "--platform", pip["platform"],
    )  # fmt: skip
    packages = {}
    for pin, digest in npm.items():
        name, _, version = pin.rpartition("@")
        archive = work / f"{name.lstrip('@').replace('/', '-')}-{version}.tgz"
        shutil.unpack_archive(verified(archive, digest), work / name, filter="data")
        packages[name] = work / name / "package"
    return verified(next(work.glob("*.whl")), pip["hash"]), packages


def packed(path: Path) -> str:
    text = base64.b64encode(gzip.compress(path.read_bytes(), 6, mtime=0)).decode()
    return f'Live.packed["{path.name}"] = "{text}";\n'


def python_scripts(wheel: Path, pyodide: Path) -> dict[str, str]:
    shutil.copyfile(wheel, pyodide / "numpy.zip")
    for name in ("precompile.mjs", "precompile.py"):
        shutil.copyfile(HERE / name, pyodide / name)
    call(pyodide, "node", "precompile.mjs")
    return {part: "".join(packed(pyodide / n) for n in PARTS[part]) for part in PARTS}


def editor_module(name: str, package: Path) -> str:
    """The package's own CommonJS build, in a function, so no bundler is needed."""
    exports = json.loads((package / "package.json").read_bytes())["exports"]
    code = (package / exports["require"]).read_text("utf-8")
    return f'Live.modules["{name}"] = (require, module, exports) => {{\n{code}\n}};\n'


def licences(wheel: Path, packages: dict[str, Path]) -> str:
    with zipfile.ZipFile(wheel) as numpy:
        texts = {n: numpy.read(n) for n in numpy.namelist() if "/licenses/" in n}
    texts |= {name: (path / "LICENSE").read_bytes() for name, path in packages.items()}
    return (HERE / "licences.txt").read_text("utf-8") + "".join(
        f"\n\n======== {name} ========\n\n{text.decode()}"
        for name, text in texts.items()
        if text
    )


def folder() -> Path:
    """Named after the pins and the packing, so that a change in either fetches anew."""
    recipe = sorted(p for p in HERE.glob("[!.]*") if p.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in recipe))
    return HOME / digest.hexdigest()[:12]


def fetch() -> None:
    """The folder appears whole or not at all."""
    if folder().is_dir():
        return
    tell("Fetching Pyodide, NumPy and CodeMirror for the live pages")
    HOME.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=HOME) as temporary:
        wheel, packages = download(work := Path(temporary))
        texts = python_scripts(wheel, packages.pop("pyodide"))
        texts["codemirror.js"] = "".join(editor_module(*p) for p in packages.items())
        texts["licences.txt"] = licences(wheel, packages)
        (work / "packed").mkdir()
        for name, text in texts.items():
            (work / "packed" / name).write_text(text, "utf-8")
        (work / "packed").rename(folder())
    for outdated in set(HOME.glob("?" * len(folder().name))) - {folder()}:
        shutil.rmtree(outdated)


def files() -> dict[str, bytes]:
    """The packed scripts and their licences, or nothing before the fetch."""
    return {path.name: path.read_bytes() for path in sorted(folder().glob("[!.]*"))}
