"""The `word2vec` command, with the flags and files of Google's C tool."""

from typing import Any

import click

from wordvane.cli.options import PATH, SHARED, SWITCH, Flag, Option, Request
from wordvane.cli.shell import Command, run

_OWN = [
    Option("output", PATH, "Write the vectors or classes to this file."),
    Option("binary", SWITCH, "1 writes the vectors in binary, 0 as text.", 0),
]
_CORPUS = Option(
    "corpus",
    PATH,
    "UTF-8 text: a sentence a line, spaces between words.",
    c_name="train",
    other_names=["input"],
)
_C_DEFAULTS = {"threads": 12}


class _FirstWins(Command):
    """As in the C tool, the first of a repeated flag counts."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for param in self.params for flag in param.opts}
        if len(args) % 2 == 0 and flags.issuperset(
            args[::2]
        ):  # click keeps the last, so reverse them
            args = [
                argument
                for at in reversed(range(0, len(args), 2))
                for argument in args[at : at + 2]
            ]
        return super().parse_args(ctx, args)


@click.command(
    cls=_FirstWins,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "-help", "--help"]},
    params=[
        Flag(_CORPUS, c_style=True, required=True),
        *(
            Flag(
                option._replace(default=_C_DEFAULTS.get(option.name, option.default)), c_style=True
            )
            for option in _OWN + SHARED
        ),
    ],
)
def word2vec(**values: Any) -> None:
    """Train word vectors from segmented text.

    \b
    word2vec -train novel.seg -output novel.vec -cbow 0 -size 200 -hs 1 -negative 0
    """
    request = Request.of(as_c_tool=True, **values)

    from wordvane.cli.job import run_job

    run_job(request)


def main() -> None:
    run(word2vec)
