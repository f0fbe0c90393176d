"""Time a raw Chinese novel to vectors beside jieba and gensim, and counting in two encodings."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import wordvane

PEER = """
import sys, gensim, jieba
path, encoding, sg, epochs = sys.argv[1:]
with open(path, encoding=encoding) as file:
    sentences = [[word for word in jieba.cut(line) if word.isalnum()] for line in file]
model = gensim.models.Word2Vec(
    sentences, sg=int(sg), epochs=int(epochs), workers=2, alpha=0.025 if int(sg) else 0.05
)
model.wv.save_word2vec_format("theirs.vec")
"""


def medians(jobs: list[Callable[[], object]], runs: int) -> list[float]:
    """The jobs take turns."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, seconds in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - started)
    return [statistics.median(seconds) for seconds in times]


def time_novel(options: argparse.Namespace, sg: int, folder: Path) -> None:
    def runner(*command: object) -> Callable[[], object]:
        words = [sys.executable, *map(str, command)]
        return lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)

    novel = options.novel.resolve()
    ours = ["-m", "wordvane", "train", novel, "--segment", "zh", "--cbow", 1 - sg, "--threads", 2]
    runner(*ours, "-o", "ours.model")()  # warms the caches, and settles the epochs
    model = wordvane.load(folder / "ours.model")
    settings = ["--loss", "ns", "--size", 100, "--window", 5, "--sample", 1e-3]
    settings += ["--ns-exponent", 0.75, "--postprocess", "none", "--no-subwords"]
    settings += ["--alpha", 0.025 if sg else 0.05, "--epochs", options.epochs or model.epochs]
    jobs = [runner(*ours, *settings, "-o", "ours.vec")]
    jobs.append(runner("-c", PEER, novel, options.encoding, sg, settings[-1]))
    mine, theirs = medians(jobs, options.runs)
    name = f"{'skip-gram' if sg else 'CBOW'}, {settings[-1]} epochs"
    print(f"| novel, {name} | {mine:.2f} | {theirs:.2f} | {theirs / mine:.1f} |")
    for file in "ours.vec", "theirs.vec":
        nearest = wordvane.load(folder / file).most_similar(options.word, topn=6)
        print(file, *(word for word, _ in nearest), file=sys.stderr)


def time_encodings(corpus: Path, runs: int, folder: Path) -> None:
    (folder / "gb").write_bytes(corpus.read_text(encoding="utf-8").encode("gb18030"))

    def counter(path: Path) -> Callable[[], object]:
        def count() -> None:
            model = wordvane.Word2Vec(workers=2)
            model.scan_vocab(path)
            model.prepare_vocab()

        return count

    plain, other = medians([counter(corpus), counter(folder / "gb")], 2 * runs + 1)
    print(
        f"| count and encode, UTF-8 and GB18030 | {plain:.2f} | {other:.2f} | {other / plain:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path)
    parser.add_argument("corpus", type=Path, help="segmented Chinese in UTF-8")
    parser.add_argument("--encoding", default="utf-8", help="the novel's, which jieba must be told")
    parser.add_argument("--word", required=True, help="whose neighbours are shown")
    parser.add_argument("--epochs", type=int, help="by default, as many as wordvane chooses")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for sg in 1, 0:
            time_novel(options, sg, Path(folder))
        time_encodings(options.corpus, options.runs, Path(folder))


if __name__ == "__main__":
    main()
