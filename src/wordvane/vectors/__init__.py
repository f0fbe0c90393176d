"""Queries and clustering on finished vectors. Nothing here imports Numba."""
