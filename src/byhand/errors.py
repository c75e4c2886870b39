class UserError(ValueError):
    """A problem that the user can fix. The command line prints it with no traceback."""
