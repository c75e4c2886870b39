"""All that `byhand check` finds in a project, as text and as JSON."""

import json
from dataclasses import dataclass, field

from byhand.practice.verdict import Verdict

EVIDENCE = "failed", "given", "expected", "got", "where", "hint", "waits_for"


@dataclass
class Results:
    """The verdict on each exercise, and what else a student or a marker should know."""

    verdicts: list[Verdict] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)  # questions
    warnings: list[str] = field(default_factory=list)
    # These two name passing exercises that may not be the student's work.
    never_blank: list[str] = field(default_factory=list)
    like_ours: list[str] = field(default_factory=list)

    def named(self, status: str) -> list[str]:
        """List the exercises that have a status."""
        return [verdict.name for verdict in self.verdicts if verdict.status == status]

    @property
    def passed(self) -> bool:
        """Say whether every exercise passes. Questions are for a person to mark."""
        return all(verdict.passed for verdict in self.verdicts)

    @property
    def failing(self) -> list[str]:
        """List the wrong exercises, and whatever else holds an exercise up."""
        causes = [verdict.waits_for for verdict in self.verdicts if verdict.waits_for]
        waiting = self.named("waiting")
        names = [
            *self.named("wrong"),
            *(name for name in causes if name not in waiting),
        ]
        return list(dict.fromkeys(names))

    @property
    def notes(self) -> list[str]:
        """List the advice on exercises that pass, and then the warnings."""
        advised = [
            verdict for verdict in self.verdicts if verdict.passed and verdict.hint
        ]
        return [
            f"{verdict.name}: {verdict.hint}" for verdict in advised
        ] + self.warnings

    @property
    def may_fail(self) -> bool:
        """Say whether errors in the chapters are to be expected, and shown."""
        return bool(self.failing)

    def summary(self) -> str:
        """Count what passes, and say how much of that byhand may have supplied."""
        if not self.verdicts:
            return "The listed chapters have no exercise."
        sentences = [f"{len(self.named('passed'))} of {len(self.verdicts)} pass."]
        if self.never_blank:
            sentences.append(f"Not left blank: {', '.join(self.never_blank)}.")
        if self.like_ours:
            sentences.append(f"The same code as byhand's: {', '.join(self.like_ours)}.")
        return " ".join(sentences)

    def __str__(self) -> str:
        lines = [str(verdict._replace(held=[])) for verdict in self.verdicts]
        lines += [f"Not answered yet, in {question}" for question in self.unanswered]
        return "\n".join([*lines, *self.warnings, self.summary()])

    def as_json(self) -> str:
        """Give the results in the form that docs/course.md describes."""
        supplied = [*self.never_blank, *self.like_ours]
        functions = {}
        for verdict in self.verdicts:
            functions[verdict.name] = {
                "status": verdict.status,
                "supplied": verdict.name in supplied,
                **{key: getattr(verdict, key) for key in EVIDENCE},
            }
        document = {
            "passed": len(self.named("passed")),
            "supplied": len(supplied),
            "total": len(functions),
            "unanswered": self.unanswered,
            "notes": self.notes,
            "functions": functions,
        }
        return json.dumps(document, indent=2)
