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
import tarfile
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
    done = subprocess.run(
        [program, *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise UserError(f"{Path(name).name} failed:\n{done.stderr.strip()[-800:]}")


def verified(path: Path, pinned: str) -> Path:
    digest = base64.b64encode(hashlib.sha512(path.read_bytes()).digest()).decode()
    if f"sha512-{digest}" != pinned:
        raise UserError(f"{path.name} does not have the pinned hash, and was not used.")
    return path


def download(folder: Path) -> tuple[Path, dict[str, Path]]:
    """NumPy's wheel, and the archive of each npm package by its name."""
    pip, npm = PINS["pip"], PINS["npm"]
    # Set-up goes on without these, so it should not wait a minute for a dead network.
    brisk = "--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"
    call(folder, "npm", "pack", "--ignore-scripts", "--loglevel=error", *brisk, *npm)
    call(
        folder, sys.executable, "-m", "pip", "download", pip["requirement"],
        "--no-deps", "--only-binary=:all:", "--python-version", pip["python"],
        "--platform", pip["platform"],
    )  # fmt: skip
    packages = {}
    for pin, digest in npm.items():
        name, _, version = pin.rpartition("@")
        archive = f"{name.lstrip('@').replace('/', '-')}-{version}.tgz"
        packages[name] = verified(folder / archive, digest)
    return verified(next(folder.glob("*.whl")), pip["hash"]), packages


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
        work = Path(temporary)
        wheel, packages = download(work)
        (work / "packed").mkdir()
        for name, text in scripts(wheel, packages, work).items():
            (work / "packed" / name).write_text(text, "utf-8")
        (work / "packed").rename(folder())
    for outdated in set(HOME.glob("?" * len(folder().name))) - {folder()}:
        shutil.rmtree(outdated)


def files() -> dict[str, bytes]:
    """The packed scripts and their licences, or nothing before the fetch."""
    return {path.name: path.read_bytes() for path in sorted(folder().glob("[!.]*"))}
