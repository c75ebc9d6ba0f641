"""Commands that make and examine corpora."""

import typer

app = typer.Typer(help="Make and examine corpora.", no_args_is_help=True)
