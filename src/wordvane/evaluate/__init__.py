"""Scores vectors on analogies and on people's ratings of word pairs."""
