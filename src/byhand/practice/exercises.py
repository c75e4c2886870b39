"""The wording of the exercises, from exercises.toml."""

import tomllib
from pathlib import Path
from typing import NamedTuple


class Exercise(NamedTuple):
    """One of the nine functions, as it is set to a learner."""

    name: str
    chapter: str
    signature: str
    summary: str
    task: str
    hint: str

    @property
    def notebook(self) -> str:
        """Name the chapter's file, from the project's folder."""
        return f"notebooks/{self.chapter}.ipynb"

    @property
    def starter(self) -> str:
        """Give the code that a learner starts from."""
        body = f'    """{self.summary}"""\n    raise NotImplementedError'
        return f"def {self.name}{self.signature}:\n{body}\n"

    def _repr_markdown_(self) -> str:
        """Show the task in Jupyter, with the hint folded away."""
        hint = f"<details><summary>A hint</summary>\n\n{self.hint}\n\n</details>"
        return f"{self.task}\n\n{hint}"


WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
EXERCISES = {name: Exercise(name, **parts) for name, parts in WORDING.items()}
