"""The `wordvane` command."""

import click

from wordvane import __version__
from wordvane.cli.analogy import analogy
from wordvane.cli.shell import run
from wordvane.cli.similar import similar
from wordvane.cli.train import train


@click.group(
    commands=[train, similar, analogy], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def wordvane() -> None:
    """Train word vectors from segmented text, and query them."""


def main() -> None:
    run(wordvane)
