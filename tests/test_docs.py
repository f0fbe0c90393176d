"""The manual's examples run, on tiny stand-ins for their files, and its links lead somewhere."""

import ast
import inspect
import io
import logging
import random
import re
import shlex
import tomllib
from pathlib import Path

import pytest

import wordvane
from wordvane.cli.main import wordvane as group
from wordvane.cli.word2phrase import word2phrase
from wordvane.cli.word2vec import word2vec
from wordvane.errors import MissingError
from wordvane.models import FastText, Word2Vec

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
OTHER_COMMANDS = {"word2vec": word2vec, "word2phrase": word2phrase}
NEEDS_MORE = re.compile(r"cuda|\bray|://")  # a card, a cluster or the network
OUTPUTS = {"-o", "-output", "--output", "--html", "--svg", "--checkpoint", "--save-vocab"}
PLACEHOLDERS = {
    "CORPUS": "corpus.txt",
    "FILE...": "questions.txt",
    **dict.fromkeys(["VECTORS", "MODEL", "FILE", "IN"], "my.model"),
    "OUT": "out",
    "FORMAT": "text",
    "N": "3",
}
FILE_NAME = re.compile(r"[\w.-]+\.(txt|seg|model|vec|bin)")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(page):
    """Each program, and each command as a list. The tutorials' listings have their own test."""
    for language, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
        lines = re.split(r"\n| -- +(?=word)", text.replace("\\\n", " "))  # a launcher's has two
        if language == "python":
            yield text
        elif language == "sh":
            yield from filter(None, map(arguments_of, lines))
        elif not page.name.startswith("tutorial"):
            yield from (arguments_of(line[2:]) for line in lines if line.startswith("$ "))


def arguments_of(line):
    """A synopsis is filled in, with all its optional parts."""
    line = re.sub(r"\[(flags|options)\]|(?<= )\[([^]]*)\]", lambda found: found[2] or "", line)
    words = shlex.split(re.sub(r"^(\w+=\S+ +)+", "", line), comments=True)
    bare = (word if word in PLACEHOLDERS else word.removesuffix("...") for word in words)
    return [PLACEHOLDERS.get(word, word) for word in bare]


@pytest.fixture(scope="module")
def stand_ins():
    """Sentences with every word that an example asks about, and a model of them."""
    typed = " ".join(str(example) for page in PAGES for example in examples(page))
    words = sorted(set(re.findall(r"""['"]([^\W\d_]+)['"]""", typed))) * 12
    random.Random(0).shuffle(words)
    sentences = [words[start : start + 8] for start in range(0, len(words), 8)]
    return sentences, Word2Vec(sentences, vector_size=8, epochs=2, workers=1)


def provide(name, sentences, model):
    words = model.wv.index_to_key
    if Path(name).exists() or not FILE_NAME.fullmatch(name):
        return
    if name.endswith(".model"):
        model.save(name)
    elif name.endswith((".vec", ".bin")):
        model.wv.save_word2vec_format(name)
    else:
        if name.startswith("questions"):
            sentences = [words[:4], words[4:8]]
        elif name.startswith(("EN-", "MEN")):
            sentences = [[*words[n : n + 2], str(n)] for n in range(5)]
        elif name.startswith("names"):
            sentences = [["孔明"]]
        wordvane.utils.save_as_line_sentence(sentences, name)


def run_program(program, stand_ins):
    nodes = list(ast.walk(ast.parse(program)))
    if NEEDS_MORE.search(program):
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            if ast.unparse(call.func).endswith(("Word2Vec", "wordvane.train")):
                inspect.signature(Word2Vec).bind(**{given.arg: None for given in call.keywords})
        return
    for node in nodes:
        if isinstance(node, ast.Constant) and str(node.value).endswith((".txt", ".seg")):
            provide(node.value, *stand_ins)
    known = {"sentences": stand_ins[0], "Word2Vec": Word2Vec, "FastText": FastText}
    exec(program, {} if "import " in program else known)


def run_command(command, arguments, stand_ins):
    pairs = list(zip([None, *arguments], arguments, strict=False))
    for name in (name for flag, name in pairs if flag not in OUTPUTS):
        provide(name, *stand_ins)
    with command.make_context(command.name, list(arguments)) as context:
        if NEEDS_MORE.search(" ".join(arguments)):
            return
        try:
            command.invoke(context)
        except MissingError as error:
            if "no installed font" not in str(error):
                raise
            return
    assert all(Path(name).stat().st_size for flag, name in pairs if flag in OUTPUTS)


def check_other_program(program, arguments):
    if program == "make":
        targets = re.findall(r"(?m)^([\w./ -]+):(?!=)", (ROOT / "Makefile").read_text("utf-8"))
        assert {word for word in arguments if "=" not in word} <= set(" ".join(targets).split())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for extras in re.findall(r"(?:\.|wordvane)\[(.*?)\]", " ".join(arguments)):
        assert set(extras.split(",")) <= project["optional-dependencies"].keys()
    for script in filter(re.compile(r"(benchmarks|examples|tests)/.*\.py").fullmatch, arguments):
        source = (ROOT / script).read_text("utf-8")
        for name in re.findall(r"(?m)^(?:from|import) (\w+)", source):  # scripts share some flags
            source += "".join(
                path.read_text("utf-8") for path in ROOT.glob(f"benchmarks/{name}.py")
            )
        for flag in (word for word in arguments if word.startswith("--") and program == "python"):
            assert re.search(f'"(--)?{flag[2:].partition("=")[0]}"', source), (script, flag)


@every_page
def test_examples_run(page, stand_ins, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.setattr(logging.getLogger("wordvane"), "handlers", [])
    for name in "wordvane", "wordvane.training.progress":  # the commands set these
        caplog.set_level(logging.NOTSET, name)
    for example in examples(page):
        print(example)
        if isinstance(example, str):
            run_program(example, stand_ins)
        elif (program := Path(example[0]).name) == "wordvane":
            run_command(group.commands[example[1]], example[2:], stand_ins)
        elif program in OTHER_COMMANDS:
            run_command(OTHER_COMMANDS[program], example[1:], stand_ins)
        else:
            check_other_program(program, example[1:])


def test_the_examples_are_found():
    assert ["./wordvane", "explain"] in examples(ROOT / "README.md")
    assert sum(isinstance(example, str) for example in examples(ROOT / "docs/python.md")) >= 2


def test_every_setting_is_in_the_manual():
    def page(name):
        return (ROOT / "docs" / name).read_text("utf-8")

    flags = set(re.findall(r"--[\w-]+", page("commands.md") + page("text.md")))
    own = [option.opts[-1] for option in group.commands["train"].params[2:]]
    assert not set(own) - flags
    settings = list(inspect.signature(Word2Vec).parameters)[2:]
    assert not [name for name in settings if f"`{name}`" not in page("python.md")]


@every_page
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
