"""Reads a vocabulary file: a word and its count on each line."""

from pathlib import Path

from wordvane.corpus.vocabulary import END_WORD
from wordvane.errors import InputError

_MOST_TOKENS = 10**18  # sums of counts stay within int64


def read_counts(path: Path) -> dict[str, int]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text at byte {error.start}; convert it to UTF-8"
        ) from error
    counts: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        match line.split():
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
                    f"{path}, line {number}: expected a word and its count, "
                    f"as `save_vocab` writes them, not {line[:40]!r}"
                )
    counts.pop(END_WORD, None)
    if not 0 < sum(counts.values()) <= _MOST_TOKENS:
        raise InputError(
            f"{path} counts no words, or over 1e18; give a file that `save_vocab` wrote"
        )
    return counts
