"""The Python API. Its names are exported by the package, and the commands call them too."""
