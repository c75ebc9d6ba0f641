"""The command that serves live calls."""

import typer

app = typer.Typer()
