"""`wordvane train`."""

from pathlib import Path
from typing import Any

import click

from wordvane.cli.notices import show_notices
from wordvane.cli.options import PATH, SHARED, Flag, Request, format_of
from wordvane.cli.shell import Command


@click.command(
    cls=Command,
    no_args_is_help=True,
    params=[
        click.Argument(["corpus"], nargs=-1, required=True),
        click.Option(
            ["-o", "--output"],
            type=PATH,
            metavar="FILE",
            required=True,
            help="A model, or else text (.vec, .txt), binary (.bin) or projector (.tsv) vectors.",
        ),
        *(Flag(option, c_style=False) for option in SHARED),
    ],
)
def train(output: Path, **values: Any) -> None:
    """Train word vectors on CORPUS.

    CORPUS is files, folders, patterns, URLs, or - for standard input, compressed or not. It has a
    sentence on each line and white space between the words, unless --segment is given.
    """
    request = Request.of(output=output, output_format=format_of(output), as_c_tool=False, **values)
    show_notices(request.debug)

    from wordvane.cli.job import run_job

    run_job(request)
