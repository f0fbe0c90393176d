"""Settings that follow from a corpus's length. docs/automatic.md has the evidence for them."""

from typing import Any

from wordvane.train.config import Config


def choose(words: int, given: Config) -> dict[str, Any]:
    """By `Word2Vec`'s names. Only the model and the loss are taken from the given settings."""
    if given.loss == "softmax":
        return {"alpha": given.start_rate}
    return {
        "vector_size": 100 if words < 3e6 else 200 if words < 5e7 else 300,
        "window": 8,
        "sample": float(f"{min(max(60 / words, 1e-5), 1e-3):.0e}"),
        "ns_exponent": 0.5,
        "alpha": 0.025 if given.hs and not given.cbow else 0.05,
        "epochs": round(min(max(20 * (words / 17e6) ** -0.3, 5), 100)),
        "postprocess": "sum" if given.has_outputs else "centre",
    }
