"""Downloads the packages of pins.toml, and checks each against its hash.

They come through pip and npm, so that those tools' settings apply.
"""

import base64
import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from byhand.errors import UserError

PINS = tomllib.loads(Path(__file__).with_name("pins.toml").read_text("utf-8"))
NPM_OPTIONS = (
    "--ignore-scripts",
    "--loglevel=error",
    # Set-up can go on without the runtime, so it should not wait long for the network.
    "--fetch-retry-mintimeout=500",
    "--fetch-retry-maxtimeout=2000",
)


def call(folder: Path, name: str, *arguments: str | Path) -> None:
    """Run a program in a folder. If it fails, raise the end of what it said."""
    program = shutil.which(name)
    if not program:
        raise UserError(f"{name} is not on the PATH. It comes with Node.js.")
    done = subprocess.run([program, *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-800:]
        raise UserError(f"{Path(name).name} failed:\n{cause}")


def check_hash(path: Path, pinned: str) -> None:
    """Refuse a file that lacks the pinned hash, which is written as npm writes it."""
    digest = hashlib.sha512(path.read_bytes()).digest()
    if f"sha512-{base64.b64encode(digest).decode()}" != pinned:
        raise UserError(f"{path.name} does not have the pinned hash, and was not used.")


def npm_packages(work: Path) -> dict[str, Path]:
    """Download and unpack the npm packages, and return their folders by name."""
    call(work, "npm", "pack", *NPM_OPTIONS, *PINS["npm"])
    folders = {}
    for pin, pinned_hash in PINS["npm"].items():
        name, version = pin.rsplit("@", 1)
        stem = name.removeprefix("@").replace("/", "-")
        archive = work / f"{stem}-{version}.tgz"
        check_hash(archive, pinned_hash)
        shutil.unpack_archive(archive, work / name, filter="data")
        folders[name] = work / name / "package"
    return folders


def numpy_wheel(work: Path) -> Path:
    """Download NumPy as it is built for Pyodide, and return the wheel's path."""
    pin = PINS["pip"]
    options = (
        "--no-deps",
        "--only-binary=:all:",
        f"--python-version={pin['python']}",
        f"--platform={pin['platform']}",
    )
    call(work, sys.executable, "-m", "pip", "download", pin["requirement"], *options)
    wheel = next(work.glob("*.whl"))
    check_hash(wheel, pin["hash"])
    return wheel
