"""The one kind of error that is shown to the user as a plain message."""


class UserError(ValueError):
    """A problem that the user can fix. The command line prints it with no traceback."""

    def _render_traceback_(self) -> list[str]:
        """Have Jupyter show the message alone, too."""
        return [str(self)]
