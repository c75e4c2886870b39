class UserError(ValueError):
    """A problem that the user can fix. The command line prints it with no traceback."""

    def _render_traceback_(self) -> list[str]:
        """Nor does Jupyter show one."""
        return [str(self)]
