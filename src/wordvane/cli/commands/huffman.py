"""`wordvane huffman`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wordvane.cli.options import PATH, SHARED, Flag, top_option
from wordvane.cli.shell import Command
from wordvane.cli.worked import language_option, print_sections, save
from wordvane.errors import UnknownWordError
from wordvane.files import check_outputs

if TYPE_CHECKING:
    from wordvane.explain.tree import CodeTree


@click.command(
    cls=Command,
    no_args_is_help=True,
    params=[Flag(option, c_style=False) for option in SHARED if option.name == "min_count"],
)
@click.argument("given", nargs=-1, required=True, metavar="(WORD=COUNT... | FILE) [WORD]...")
@top_option
@language_option
@click.option("--svg", type=PATH, metavar="FILE", help="Draw the tree in this file.")
def huffman(
    given: tuple[str, ...], min_count: int, top: int, lang: str | None, svg: Path | None
) -> None:
    """Show a Huffman tree, its codes, and the path to each WORD.

    Give counts, as in "a=16 b=4 c=8", or a FILE: a corpus, a vocabulary file or a model.
    """
    from wordvane.explain import sources
    from wordvane.explain.drawings import tree_file
    from wordvane.explain.huffman import sections
    from wordvane.explain.wording import Wording

    typed = " ".join(given).replace("＝", "=").split()
    is_file = os.path.exists(given[0]) or "=" not in "".join(typed[:1])
    check_outputs(filter(None, [svg]), [Path(given[0])] if is_file else [])
    if is_file:
        (tree, origin), words = sources.from_file(Path(given[0]), min_count), list(given[1:])
    else:
        tree, origin = sources.from_pairs([item for item in typed if "=" in item])
        words = [item for item in typed if "=" not in item]
    traced, say = [_find(tree, word) for word in dict.fromkeys(words)], Wording(lang)
    if svg:
        save(tree_file(tree.outline(traced, say)), svg)
    else:
        print_sections(sections(tree, origin, traced, top, say))


def _find(tree: "CodeTree", word: str) -> int:
    from wordvane.vectors.spelling import Speller

    spelt = [str(key) for key in tree.words]
    if word not in spelt:
        raise UnknownWordError(
            f"{word!r} is not in the tree", lambda: Speller(tree.words).advice(word)
        )
    return spelt.index(word)
