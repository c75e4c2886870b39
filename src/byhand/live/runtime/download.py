"""Gets the pinned packages through pip and npm, so that their settings apply."""

import base64
import hashlib
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from byhand.errors import UserError

PINS = tomllib.loads(Path(__file__).with_name("pins.toml").read_text("utf-8"))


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


def pinned(folder: Path) -> tuple[Path, dict[str, Path]]:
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
