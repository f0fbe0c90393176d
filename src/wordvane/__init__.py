"""Word vectors from segmented text."""

__version__ = "0.1.0"
