"""A is to B as C is to what? The answer is the best word that is none of the three."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from wordvane import search
from wordvane.evaluate.lookup import Lookup
from wordvane.evaluate.sets import Section

_QUESTIONS_AT_ONCE = 1024


class Answers(TypedDict):
    section: str
    correct: list[tuple[str, ...]]
    incorrect: list[tuple[str, ...]]


def answer_analogies(
    lookup: Lookup, sections: Sequence[Section], multiply: bool, unknown_is_wrong: bool = False
) -> list[Answers]:
    """The answers of each section and then of all, by 3CosMul if `multiply`, or else 3CosAdd."""
    folded = [[tuple(map(lookup.fold, words)) for words in questions] for _, questions in sections]
    known = {
        words for part in folded for words in part if all(map(lookup.rows.__contains__, words))
    }
    asked = sorted({words[:3] for words in known})
    rows = np.array([[lookup.rows[word] for word in words] for words in asked], np.intp)
    guesses = {}
    for start in range(0, len(asked), _QUESTIONS_AT_ONCE):
        best = _best_rows(lookup, rows[start : start + _QUESTIONS_AT_ONCE], multiply)
        for words, candidates in zip(asked[start:], best.tolist(), strict=False):
            spelt = (lookup.words[row] for row in candidates)
            guesses[words] = next((word for word in spelt if word not in words), None)
    results = []
    for section, questions in zip(sections, folded, strict=True):
        answers = Answers(section=section.name, correct=[], incorrect=[])
        for words in questions:
            if words in known and guesses[words[:3]] == words[3]:
                answers["correct"].append(words)
            elif words in known or unknown_is_wrong:
                answers["incorrect"].append(words)
        results.append(answers)
    correct = [words for answers in results for words in answers["correct"]]
    incorrect = [words for answers in results for words in answers["incorrect"]]
    return [*results, Answers(section="Total accuracy", correct=correct, incorrect=incorrect)]


def accuracy(answers: Answers) -> float:
    return len(answers["correct"]) / max(1, len(answers["correct"]) + len(answers["incorrect"]))


def _best_rows(lookup: Lookup, questions: NDArray[np.intp], multiply: bool) -> NDArray[np.intp]:
    """Enough rows to pass the question's own words, and as in gensim four other spellings."""
    count = 4 if len(lookup.rows) == len(lookup.words) else 8
    words, places = np.unique(questions.T, return_inverse=True)
    units = search.unit(lookup.vectors[words])
    a, b, c = places.reshape(3, -1)
    queries = units[b] + units[c] - units[a]

    def score(block: search.Floats) -> search.Floats:
        if not multiply:
            return block @ queries.T
        cosines = units @ block.T
        above, below = search.cosmul_factors(cosines)
        return (above[b] * above[c] * below[a]).T

    return search.highest_for_each(lookup.vectors, score, len(questions), count)
