"""The wording of the exercises, from exercises.toml."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Exercise(NamedTuple):
    name: str
    chapter: str
    signature: str
    summary: str
    task: str
    hint: str

    @property
    def notebook(self) -> str:
        return f"notebooks/{self.chapter}.ipynb"

    @property
    def starter(self) -> str:
        body = f'    """{self.summary}"""\n    raise NotImplementedError'
        return f"def {self.name}{self.signature}:\n{body}\n"

    def _repr_markdown_(self) -> str:
        hint = f"<details><summary>A hint</summary>\n\n{self.hint}\n\n</details>"
        return f"{self.task}\n\n{hint}"


WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
EXERCISES = {name: Exercise(name, **parts) for name, parts in WORDING.items()}
