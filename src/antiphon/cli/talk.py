"""The command that serves live calls."""

from pathlib import Path
from typing import Annotated

import typer

from antiphon.cli.options import Exact, ModelOption

app = typer.Typer()


@app.command()
def talk(
    model: ModelOption = "starter",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8998,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    host: Annotated[
        str, typer.Option(help="Where to listen. Beyond loopback, callers need a token.")
    ] = "127.0.0.1",
    callers: Annotated[int, typer.Option(min=1, max=64, help="The most calls at once.")] = 4,
    token: Annotated[
        str | None,
        typer.Option(envvar="ANTIPHON_TOKEN", help="Require this token, on loopback too."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Another site whose pages may call.")
    ] = None,
    cert: Annotated[Path | None, typer.Option(help="Serve HTTPS with this PEM file.")] = None,
    key: Annotated[Path | None, typer.Option(help="The certificate's key, if kept apart.")] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep each call here as a stereo WAV.")
    ] = None,
    exact: Exact = False,
) -> None:
    """Talk to a model: serve the page, and Moshi's protocol at /api/chat."""
    from antiphon.engine.model import load
    from antiphon.server import run

    settings = run.Settings(
        host, port, callers, browser, token, allow_origin or [], cert, key, record
    )
    run.talk(lambda: load(model, exact), settings)
