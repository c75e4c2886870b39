"""Removes what an instructor has marked as not for students, as nbgrader does."""

import re

from byhand.errors import UserError

CODE_PROMPT = "# YOUR CODE HERE"
CODE_STUB = f"{CODE_PROMPT}\nraise NotImplementedError"
TEXT_STUB = "YOUR ANSWER HERE"

KINDS = "SOLUTION|HIDDEN TESTS|MARK SCHEME"
# In capitals, a marker counts anywhere in a line. Alone in its line, it counts however
# it is typed, since a marker that was overlooked would give a solution away.
IN_CAPITALS = re.compile(rf"\b(BEGIN|END)[ _]+({KINDS})")
ALONE = re.compile(rf"(?i)^[\W_]*(BEGIN|END)[\s_-]*({KINDS})S?[\W_]*$")


def markers_in(line: str) -> list[tuple[str, str]]:
    """List the markers in a line, each as its two parts, such as BEGIN and SOLUTION."""
    found = IN_CAPITALS.findall(line) or ALONE.findall(line)
    return [(side.upper(), kind.upper()) for side, kind in found]


def has_solution(text: str) -> bool:
    """Say whether a text has a marked solution."""
    return any(("BEGIN", "SOLUTION") in markers_in(line) for line in text.splitlines())


def indented_like(region: list[str], stub: str) -> list[str]:
    """Give the lines of a stub, indented like the first code of a marked region."""
    inside = [line for line in region[1:] if line.strip()]
    code = [line for line in inside if not line.lstrip().startswith("#")]
    model = code[0] if code else region[0]
    indent = model.removesuffix(model.lstrip())
    return [indent + line for line in stub.splitlines()]


def without_solutions(text: str, stub: str, place: str) -> str:
    """Put a stub in place of each solution, and drop hidden tests and mark schemes."""
    kept: list[str] = []
    region: list[str] = []  # the lines since a BEGIN marker
    open_kind = ""
    for line in text.split("\n"):
        markers = markers_in(line)
        if not markers:
            (region if open_kind else kept).append(line)
            continue
        side, kind = markers[0]
        if len(markers) == 1 and side == "BEGIN" and not open_kind:
            open_kind = kind
            region = [line]
        elif markers == [("END", open_kind)]:
            if open_kind == "SOLUTION":
                kept += indented_like(region, stub)
            open_kind = ""
        else:
            raise UserError(
                f"{place}: `{line.strip()}` is out of place. Give each marker its own "
                "line, and follow each BEGIN with its END in the same cell."
            )
    if open_kind:
        raise UserError(f"{place}: BEGIN {open_kind} has no END {open_kind} after it.")
    return "\n".join(kept)
