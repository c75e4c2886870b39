"""Arrays in, arrays out: no files, no figures. docs/estimators.md maps the code."""
