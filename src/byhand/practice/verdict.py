"""The outcome of checking one exercise, and how it is printed."""

from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple, TypeAlias

Place: TypeAlias = tuple[str, int]  # a file name and a line

# A claim is what should be true of a function, in words that follow "It".
# An exercise that fails one of these two has a status of its own.
UNWRITTEN = "has a body in place of its raise"
STOPPED = "comes to an end"


class Verdict(NamedTuple):
    """The claims that hold of a function, and the evidence against one that fails."""

    name: str
    held: Sequence[str] = ()
    failed: str = ""  # the claim that does not hold, if there is one
    given: str = ""
    expected: str = ""
    got: str = ""
    hint: str = ""
    where: str = ""  # `place`, in words
    place: Place | None = None
    waits_for: str = ""  # the earlier exercise or cell that is the cause of the failure
    cell: str = ""  # the chapter and cell of an instructor's exercise

    @property
    def passed(self) -> bool:
        """Say whether every claim holds."""
        return not self.failed

    @property
    def status(self) -> str:
        """Sum the verdict up in the one word that `byhand check --json` prints."""
        if self.passed:
            return "passed"
        if self.waits_for:
            return "waiting"
        if self.failed == UNWRITTEN:
            return "unwritten"
        if self.failed == STOPPED:
            return "stopped"
        return "wrong"

    def at(self, code: CodeType, line: int) -> "Verdict":
        """Return this verdict, pointing at a line of the learner's code."""
        outer_function = code.co_qualname.partition(".")[0]
        where = f"in {outer_function}, on line {line} of its cell"
        return self._replace(where=where, place=(code.co_filename, line))

    def __str__(self) -> str:
        if self.failed == UNWRITTEN:
            text = f"{self.name} is not written yet: it is missing, or has its raise."
            return f"{text} See {self.cell}." if self.cell else text
        outcome = "passes" if self.passed else "does not pass yet"
        lines = [f"{self.name} {outcome}."]
        lines += [f"  ✓ {claim}" for claim in self.held]
        if self.failed:
            lines.append(f"  ✗ {self.failed}")
        for label in ("given", "expected", "got", "where", "hint"):
            text = getattr(self, label)
            if text:
                indented = text.replace("\n", "\n" + " " * 14)
                lines.append(f"    {label:10}{indented}")
        return "\n".join(lines)


def waiting(name: str, earlier: str) -> Verdict:
    """Give the verdict on an exercise that fails only because an earlier one does."""
    claim = f"has a working {earlier} to call"
    hint = f"Your {earlier} does not pass yet. Check it, and fix it first."
    return Verdict(name, failed=claim, hint=hint, waits_for=earlier)
