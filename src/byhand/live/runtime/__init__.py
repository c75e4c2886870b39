"""The runtime of the live pages: Pyodide, NumPy and CodeMirror.

`download.py` fetches them, `pack.py` turns them into scripts, and `store.py` keeps
those in the Python environment.
"""
