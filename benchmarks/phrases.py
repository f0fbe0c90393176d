"""Time phrase finding beside gensim and the C tool, and compare the text that each one gives."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

# The clock covers the library's import, learning, freezing and one pass over the joined corpus.
PROGRAM = """
import importlib, sys, time
library, source, corpus = sys.argv[1:]
lists = [line.split() for line in open(corpus, encoding="utf-8")] if source == "lists" else None
started = time.perf_counter()
models = importlib.import_module(f"{library}.models")
text = lists or models.word2vec.LineSentence(corpus)
connectors = models.phrases.ENGLISH_CONNECTOR_WORDS if source == "connectors" else ()
frozen = models.Phrases(text, connector_words=connectors).freeze()
tokens = sum(map(len, frozen[text]))
print(time.perf_counter() - started, f"{len(frozen.phrasegrams):,} phrases, {tokens:,} tokens")
"""
JOBS = ["file", "connectors", "lists", "command"]


def run_library(name: str, job: str, corpus: Path) -> tuple[float, str]:
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, name, job, corpus], text=True)
    seconds, result = output.strip().split(" ", 1)
    return float(seconds), result


def run_command(program: Path, corpus: Path) -> tuple[float, str]:
    """A whole process. It runs in a scratch folder, since the C tool needs short paths."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").symlink_to(corpus.resolve())
        command = [program.resolve(), "-train", "in", "-output", "out", "-debug", "0"]
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - started
        tokens = Counter(Path(folder, "out").read_bytes().split())
    return seconds, f"{sum(b'_' in token for token in tokens):,} phrases, {tokens.total():,} tokens"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--c-tool", type=Path, metavar="PROGRAM")
    options = parser.parse_args()
    commands = {"wordvane": Path(sys.executable).with_name("word2phrase")}
    commands |= {"C tool": options.c_tool} if options.c_tool else {}

    def run(name: str, job: str) -> tuple[float, str]:
        if job == "command":
            return run_command(commands[name], options.corpus)
        return run_library(name, job, options.corpus)

    print("| Job | Program | Seconds | Times wordvane's | Result |\n|---|---|--:|--:|---|")
    for job in options.jobs:
        names = list(commands) if job == "command" else ["wordvane", "gensim"]
        run("wordvane", job)  # warms the kernel and file caches
        rounds = [{name: run(name, job) for name in names} for _ in range(options.runs)]
        times = {name: statistics.median(each[name][0] for each in rounds) for name in names}
        for name, seconds in times.items():
            ratio, result = seconds / times["wordvane"], rounds[-1][name][1]
            print(f"| {job} | {name} | {seconds:.2f} | {ratio:.1f} | {result} |", flush=True)


if __name__ == "__main__":
    main()
