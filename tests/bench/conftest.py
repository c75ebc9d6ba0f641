import json

import pytest
from typer.testing import CliRunner

from antiphon.cli import app
from antiphon.models.weights import initialise


@pytest.fixture(scope="session")
def small_moshi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "moshi"
    initialise("moshi-tiny", folder)
    return folder


@pytest.fixture(scope="session")
def bench():
    """`antiphon bench ... --json` in this process, which has the networks loaded already."""

    def run(*arguments, status=0):
        line = ["bench", *map(str, arguments), "--json"]
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    return run
