"""Settings that follow from a corpus's statistics. docs/automatic.md has the evidence for them."""

from typing import Any

from wordvane.corpus.vocabulary import Vocabulary
from wordvane.training.config import Config
from wordvane.training.schedule import default_epochs


def choose(vocabulary: Vocabulary, given: Config, subwords: bool | None) -> dict[str, Any]:
    """By `Word2Vec`'s names. Only the model and the loss are taken from the given settings."""
    words = max(1, int(vocabulary.counts.sum()))
    millions = words / 1e6
    if given.loss == "softmax":  # these models are for comparison, so they stay plain
        return {"alpha": 0.25 if given.cbow else 0.05, "epochs": max(5, default_epochs(words) // 2)}
    if subwords is None:
        subwords = millions >= 0.5 and _share_spelt(vocabulary) > 0.7
    # Words that share n-grams learn from each other, so they need less context and fewer passes.
    most_epochs = 15 if subwords and millions >= 0.5 else 100
    return {
        "vector_size": 100 if millions < 3 else 200 if millions < 50 else 300,
        "window": 5 if subwords else 8,
        "sample": float(f"{min(max(5e-5 * millions**-0.35, 20 / words, 1e-5), 0.1):.0e}"),
        "ns_exponent": 0.5,
        "alpha": 0.025 if given.hs and not given.cbow else 0.045,
        "epochs": round(min(max(30 * millions**-0.4, 5), most_epochs)),
        "subwords": subwords,
        "postprocess": "sum" if given.has_outputs else "centre",
    }


def _share_spelt(vocabulary: Vocabulary) -> float:
    """The spelling of a language's words says something about them; that of ids does not."""
    return sum(str(word).isalpha() for word in vocabulary.words) / len(vocabulary)
