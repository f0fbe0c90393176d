"""Reads a vocabulary file: a word and its count on each line."""

import codecs
import logging
from pathlib import Path

from wordvane.corpus.vocabulary import END_WORD
from wordvane.errors import InputError
from wordvane.formats.words import decode_word

logger = logging.getLogger(__name__)

_MOST_TOKENS = 10**18  # sums of counts stay within int64


def read_counts(path: Path) -> dict[str, int]:
    counts: dict[str, int] = {}
    spaced = 0
    for number, line in enumerate(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        fields = [decode_word(path, field) for field in line.split()]
        if len(fields) == 2 and fields[0].split() != fields[:1]:
            spaced += 1  # the C tool takes U+3000 and its like for letters
            continue
        match " ".join(fields).split():
            case []:
                pass
            case [word, _] if word in counts:
                raise InputError(
                    f"{path}, line {number}: {word!r} is listed twice; keep one of its lines"
                )
            case [word, count] if count.isdecimal() and len(count) < 20:
                counts[word] = int(count)
            case _:
                raise InputError(
                    f"{path}, line {number}: expected a word and its count; correct that line"
                )
    if spaced:
        logger.warning("Left out %d words of %s that have white space in them", spaced, path)
    counts.pop(END_WORD, None)
    if not 0 < sum(counts.values()) <= _MOST_TOKENS:
        raise InputError(
            f"{path} counts no words, or over 1e18; give a file that `save_vocab` wrote"
        )
    return counts
