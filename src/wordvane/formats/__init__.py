"""Words and arrays in and out of files."""
