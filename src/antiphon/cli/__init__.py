"""The `antiphon` command. Each command imports what it needs when it runs, so help is instant."""

import io
import sys

import typer

from antiphon.cli import bench, data, models, speak, speed, talk, teach, train, vocab

app = typer.Typer(
    help="Build, train, measure and serve full-duplex speech models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(talk.app)
app.add_typer(speak.app)
app.add_typer(teach.app)
app.add_typer(models.app)
app.add_typer(speed.app)
app.add_typer(train.app)
app.add_typer(data.app, name="data")
app.add_typer(vocab.app, name="vocab")
app.add_typer(bench.app, name="bench")

# The extra that provides each optional package.
_TRAIN = "ctranslate2 faster_whisper pyarrow python_calamine scipy tensorboardX transformers uroman"
EXTRAS = dict.fromkeys(_TRAIN.split(), "train") | {"piper_tts": "voices"}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a script's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except ModuleNotFoundError as error:
        package = (error.name or "").split(".")[0]
        if package not in EXTRAS:
            raise
        sys.exit(
            f"error: this needs {package}; install Antiphon with its [{EXTRAS[package]}] extra"
        )
    except Exception as error:
        from antiphon.errors import AntiphonError

        if not isinstance(error, AntiphonError):
            raise
        sys.exit(f"error: {error}")
