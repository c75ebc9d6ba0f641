"""Commands for a text model's vocabulary."""

import typer

app = typer.Typer(help="Extend and examine a text vocabulary.", no_args_is_help=True)
