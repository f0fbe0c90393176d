"""A corpus as a mapped file of word ids, which is all that training ever reads.

Blocks are written under provisional ids while the words are counted. Once the counts have settled
the vocabulary, the file is renumbered in place.
"""

import logging
import mmap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from io import BufferedRandom

import numpy as np
from numpy.typing import NDArray

from wordvane.corpus.text import Block
from wordvane.corpus.tokenizer import WordTable
from wordvane.corpus.vocabulary import END_ID, Vocabulary
from wordvane.errors import InputError
from wordvane.files import scratch_file
from wordvane.jit import kernel

logger = logging.getLogger(__name__)

_DROPPED = -2
_IDS_PER_READ = 1 << 18


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    ids: NDArray[np.int32]  # the words in the vocabulary, with one END_ID after each sentence
    first_seen: NDArray[np.int64]  # for each word, a number that sorts it by first appearance
    sentences: int
    longest_sentence: int

    @property
    def words(self) -> int:
        return len(self.ids) - self.sentences


def encode_corpus(
    blocks: Iterable[Block],
    name: str,
    min_count: int,
    given_counts: Mapping[str, int] | None = None,
) -> Corpus:
    """Count and encode the blocks. With `given_counts`, the vocabulary comes from those instead."""
    with scratch_file() as scratch:
        table, counts = _spool(blocks, scratch)
        if not len(table):
            raise InputError(f"{name} has no words; give a text file with spaces between the words")
        provisional = np.flatnonzero(counts >= (min_count if given_counts is None else 1))
        words = table.words(provisional)
        if given_counts is None:
            _check_min_count(counts, min_count, name)
            vocabulary = Vocabulary.from_counts(
                zip(words, counts[provisional].tolist(), strict=True)
            )
        else:
            _check_min_count(
                np.array(list(given_counts.values())), min_count, "the `read_vocab` file"
            )
            vocabulary = Vocabulary.from_counts(
                (word, count) for word, count in given_counts.items() if count >= max(1, min_count)
            )
        index = {word: id_ for id_, word in enumerate(vocabulary.words)}
        final = np.full(len(table), _DROPPED, np.int32)
        final[provisional] = [index.get(word, _DROPPED) for word in words]
        length, sentences, longest = _renumber_file(scratch, final)
        if not length:
            raise InputError(
                f"no word of {name} is in the `read_vocab` file; "
                "give that corpus's own vocabulary, or none"
            )
        present = np.flatnonzero(final != _DROPPED)
        first_seen = np.full(len(vocabulary), len(table))
        first_seen[final[present]] = present
        if absent := len(vocabulary) - len(present):
            logger.warning(
                "%d words of the `read_vocab` file are not in %s, so stay untrained", absent, name
            )
        mapped = mmap.mmap(scratch.fileno(), 4 * length, access=mmap.ACCESS_READ)
    return Corpus(vocabulary, np.frombuffer(mapped, np.int32), first_seen, sentences, longest)


def _spool(blocks: Iterable[Block], scratch: BufferedRandom) -> tuple[WordTable, NDArray[np.int64]]:
    table, counts = WordTable(), np.zeros(0, np.int64)
    for block in blocks:
        provisional = table.encode(block.spelling)
        if len(table) > len(counts):
            counts = np.pad(counts, (0, len(table)))
        counts[provisional] += block.counts
        # END_ID is -1, so it picks the last entry.
        scratch.write(np.append(provisional, np.int32(END_ID)).take(block.ids).data)
    return table, counts[: len(table)]


def _check_min_count(counts: NDArray[np.int64], min_count: int, name: str) -> None:
    if counts.max() < min_count:
        raise InputError(
            f"`min_count` {min_count} leaves no words: {name} has {counts.sum()} tokens and its "
            f"highest count is {counts.max()}; lower `min_count` or use more text, "
            "with spaces between its words"
        )


def _renumber_file(scratch: BufferedRandom, final: NDArray[np.int32]) -> tuple[int, int, int]:
    """Return the number of ids that remain, of sentences, and of words in the longest one."""
    buffer = np.empty(_IDS_PER_READ, np.int32)
    length = sentences = longest = current = 0
    for position in range(0, scratch.tell(), buffer.nbytes):
        scratch.seek(position)
        ids = buffer[: scratch.readinto(buffer.data) // 4]
        kept, sentences, longest, current = _renumber(ids, final, sentences, longest, current)
        scratch.seek(4 * length)
        scratch.write(ids[:kept].data)
        length += kept
    scratch.truncate(4 * length)
    return length, sentences, longest


@kernel
def _renumber(
    ids: NDArray[np.int32], final: NDArray[np.int32], sentences: int, longest: int, current: int
) -> tuple[int, int, int, int]:
    """Drop rare words and empty sentences, in place. `current` counts the open sentence's words."""
    kept = 0
    for id_ in ids:
        if id_ != END_ID:
            ids[kept] = final[id_]
            stays = final[id_] != _DROPPED
            kept += stays
            current += stays
        elif current:
            ids[kept] = END_ID
            kept += 1
            sentences, longest, current = sentences + 1, max(longest, current), 0
    return kept, sentences, longest, current
