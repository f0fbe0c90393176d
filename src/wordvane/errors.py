"""Errors that a user can cause and cure.

Each message is one line that names the cause and the cure. It writes a setting in backticks,
like `min_count`, so that each interface can show the setting under its own name.
"""


class WordvaneError(Exception):
    """The base of all errors below."""


class SettingError(WordvaneError, ValueError):
    """A setting is out of range, or the settings do not go together."""


class InputError(WordvaneError, ValueError):
    """A file's content cannot be used."""


class OutputError(WordvaneError, OSError):
    """A file cannot be written."""


class DivergenceError(WordvaneError, ArithmeticError):
    """Training made the weights worse instead of better."""


class UnknownWordError(WordvaneError, KeyError):
    """A query names a word that has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put quotes around the message
