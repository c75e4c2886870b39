"""The compiled estimators: arrays in and arrays out, with no files and no figures.

README.md, in this folder, has the map of the code and the words that it uses.
"""
