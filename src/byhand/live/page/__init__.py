"""The Python that runs in the page. It may import NumPy, and nothing else of note."""
