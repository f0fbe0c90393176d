"""Finished vectors: keeping, querying and clustering them. Only text files may need Numba."""
