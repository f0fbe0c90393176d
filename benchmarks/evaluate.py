"""Time an analogy file in wordvane and in gensim, in turn, and check that the answers agree."""

import argparse
import statistics
import time
from pathlib import Path

import gensim

import wordvane


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="a model or a vector file")
    parser.add_argument("analogies", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    ours = wordvane.load(options.vectors).wv
    theirs = gensim.models.KeyedVectors(ours.vector_size)
    theirs.add_vectors(ours.index_to_key, ours.vectors)
    contenders = {
        "gensim": (theirs, "most_similar"),
        "wordvane, 3CosAdd": (ours, "most_similar"),
        "wordvane, 3CosMul": (ours, "most_similar_cosmul"),
    }
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    results = {}
    for _ in range(options.runs):
        for name, (vectors, method) in contenders.items():
            started = time.perf_counter()
            results[name] = vectors.evaluate_word_analogies(
                str(options.analogies), similarity_function=method
            )
            seconds[name].append(time.perf_counter() - started)
    print(f"{len(ours)} words of size {ours.vector_size}\n")
    print("| | Seconds | Times gensim's speed | Right | Wrong |\n|---|---|---|---|---|")
    for name, (_, sections) in results.items():
        median, total = statistics.median(seconds[name]), sections[-1]
        print(
            f"| {name} | {median:.3f} | {statistics.median(seconds['gensim']) / median:.1f} "
            f"| {len(total['correct'])} | {len(total['incorrect'])} |"
        )
    print("\nThe same answers as gensim:", results["gensim"] == results["wordvane, 3CosAdd"])


if __name__ == "__main__":
    main()
