"""`wordvane train`."""

from pathlib import Path
from typing import Any

import click

from wordvane.cli.options import PATH, SHARED, Flag, Request
from wordvane.cli.shell import Command

_IS_BINARY = {".vec": False, ".txt": False, ".bin": True}


@click.command(
    cls=Command,
    no_args_is_help=True,
    params=[
        click.Argument(["corpus"], type=PATH),
        click.Option(
            ["-o", "--output"],
            type=PATH,
            metavar="FILE",
            required=True,
            help="Text (.vec, .txt) or binary (.bin).",
        ),
        *(Flag(option, c_style=False) for option in SHARED),
    ],
)
def train(output: Path, **values: Any) -> None:
    """Train word vectors on CORPUS.

    CORPUS is UTF-8 text, with a sentence on each line and white space between the words.
    """
    suffix = output.suffix.lower()
    if suffix not in _IS_BINARY and not values["classes"]:
        raise click.UsageError(
            f"cannot tell a format from the name {output}; "
            "end it in .vec or .txt for text, or .bin for binary"
        )
    request = Request.of(
        output=output, binary=_IS_BINARY.get(suffix, False), as_c_tool=False, **values
    )

    from wordvane.cli.job import run_job

    run_job(request)
