"""From settings and a corpus to trained weights."""
