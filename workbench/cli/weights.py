"""`workbench weights`."""

from typing import Any

import click

from workbench.cli.output import progress_bar
from workbench.cli.root import main


@main.command()
@click.option(
    "--encoder",
    type=click.Choice(["whisper-base", "whisper-tiny"]),
    default="whisper-base",
    show_default=True,
    help="The recipe's model.encoder.",
)
@click.option("--folder", metavar="FOLDER", help="Copy model.safetensors from here instead.")
def weights(encoder: Any, folder: str | None) -> None:
    """Download the weights that the recipe pretrained needs.

    They come from Hugging Face: 290 MB for whisper-base, or 151 MB for whisper-tiny.
    """
    from workbench.engine.methods.weights import fetch_weights

    with progress_bar() as progress:
        path = fetch_weights(encoder, folder, progress)
    click.echo(f"The weights of {encoder} are in {path}")
