"""Puts a finished study into words, figures and files."""
