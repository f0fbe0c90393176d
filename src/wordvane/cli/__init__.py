"""The commands: the only layer that prints."""
