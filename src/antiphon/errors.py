"""The failures that users can cause and mend. Each message is one line: what, where and why."""

from pydantic import ValidationError


class AntiphonError(Exception):
    """Base of every error that the command line prints without a traceback."""


class AudioError(AntiphonError, ValueError):
    """A recording or an array of samples cannot be used."""


class ModelError(AntiphonError):
    """A model or the codec is unknown, damaged or from a later release."""


class DownloadError(ModelError):
    """A file could not be fetched from Hugging Face."""


class OutputError(AntiphonError):
    """A result cannot be written, or would replace something."""


class ScriptError(AntiphonError):
    """A script cannot be read or contradicts itself."""


class VoiceError(AntiphonError):
    """A voice is unknown, not installed or failed to speak."""


class CorpusError(AntiphonError):
    """A corpus is missing, damaged or made with another codec."""


class TrainingError(AntiphonError):
    """A recipe is invalid or a run cannot go on."""


class SettingError(AntiphonError, ValueError):
    """An option is out of range or cannot be honoured."""


def first_line(error: BaseException) -> str:
    """The gist of another library's exception."""
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        place = ".".join(str(part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        return f"{place}: {message}" if place else message
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().splitlines()[0]
