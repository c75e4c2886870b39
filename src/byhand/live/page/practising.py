"""What the practice page asks: a check of one function, or a run of them all."""

from contextlib import suppress
from typing import Any

import numpy as np

from byhand.live.page.clock import clock
from byhand.live.page.editors import Names, place_of
from byhand.practice import Verdict, examine, using
from byhand.practice.tracing import traced


def gather(preamble: str, work: dict[str, str]) -> Names:
    """The exercises so far, in order. A broken earlier one matters only if used."""
    names = Names()
    names.run(preamble, "preamble")
    *earlier, last = work
    for name in earlier:
        with suppress(Exception):
            names.run(work[name], name)
    names.run(work[last], last)
    return names


def check(preamble: str, work: dict[str, str]) -> dict[str, Any]:
    """The verdict on the last exercise of the work."""
    names, name = gather(preamble, work), list(work)[-1]
    if name not in names:
        raise NameError(f"the function must be called {name}")

    def judge(exercise: str) -> Verdict:
        def timed(*case: Any) -> Any:
            clock.renew()  # a right answer may be slow over a thousand calls
            return names(exercise, *case)

        return examine(exercise, timed)

    verdict = traced(name, names, judge)
    place = place_of(verdict.error) if verdict.error else {}
    return verdict._replace(error=None)._asdict() | place


def finale(
    preamble: str, work: dict[str, str], chapter: str, points: list[list[float]], k: int
) -> dict[str, Any]:
    X, rng = np.array(points, dtype=float), np.random.default_rng(0)
    theirs = Names()
    theirs.run(chapter, "code")
    outcome = using(gather(preamble, work), theirs, X, k, rng)
    return outcome._asdict() | {"summary": str(outcome)}
