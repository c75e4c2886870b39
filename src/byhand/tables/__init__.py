"""A user's file to a checked table."""
