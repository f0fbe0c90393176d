"""What `explain` and `huffman` share."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from wordvane.cli.shell import print_status, printable
from wordvane.files import writing

if TYPE_CHECKING:
    from wordvane.explain.blocks import Section

language_option = click.option(
    "--lang", type=click.Choice(["en", "zh"]), help="English or Chinese.  [default: the locale's]"
)


def print_sections(sections: Iterable["Section"]) -> None:
    from wordvane.explain.terminal import as_text

    text = as_text(sections, shutil.get_terminal_size().columns)
    # A file gets UTF-8, since Windows's code pages lack some of the signs.
    click.echo(text if sys.stdout.isatty() else click.unstyle(text).encode())


def save(text: str, path: Path) -> None:
    with writing(path) as file:
        file.write(text.encode())
    print_status(printable(f"Wrote {path}; open it in a browser"), sys.stderr)
