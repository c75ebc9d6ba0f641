import pytest
from siba_kit import kyutai_model, made_up, write_kyutai
from typer.testing import CliRunner

from antiphon.cli import app
from antiphon.models.folder import ModelFolder
from antiphon.models.moshi.extension import extend_from_text


@pytest.fixture(scope="session")
def oracle():
    return kyutai_model()


@pytest.fixture(scope="session")
def kyutai_folder(oracle, tmp_path_factory):
    return write_kyutai(tmp_path_factory.mktemp("kyutai"), oracle.state_dict())


@pytest.fixture(scope="session")
def moshi(kyutai_folder):
    return ModelFolder.open(kyutai_folder).network().requires_grad_(False)


@pytest.fixture(scope="session")
def new_text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    for language in ("hi", "te"):
        words = " ".join(made_up(language, 3000))
        (folder / f"{language}.txt").write_text(f"A “café” in 1999: {words}", encoding="utf-8")
    return sorted(folder.iterdir())


@pytest.fixture(scope="session")
def extended_folder(kyutai_folder, new_text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended") / "model"
    extend_from_text(ModelFolder.open(kyutai_folder), new_text, 400, folder)
    return folder


@pytest.fixture(scope="session")
def antiphon_cli():
    """A command's standard output. It runs in this process, which has PyTorch loaded."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
