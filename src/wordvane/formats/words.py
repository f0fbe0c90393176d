"""Words as other tools' files hold them."""

import codecs
from pathlib import Path

from wordvane.errors import InputError


def decode_word(path: Path, word: bytes) -> str:
    """The C tool cuts long words in mid-character, so an unfinished last character is dropped."""
    try:
        return codecs.utf_8_decode(word, "strict", False)[0]
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path}: the word {word[:20]!r} is not UTF-8; convert the file's words to UTF-8"
        ) from error
