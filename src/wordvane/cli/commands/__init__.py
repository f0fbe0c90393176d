"""The commands of `wordvane`. Each file defines the one that it is named after."""
