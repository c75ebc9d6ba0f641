"""Text to speech. A voice is named `engine:name`, such as `kokoro:af_heart`."""

import pkgutil
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from antiphon.audio import Samples, check_samples, read_mono
from antiphon.errors import AntiphonError, VoiceError, first_line
from antiphon.speech.neural_voices import kokoro, piper

COMMAND_TIMEOUT = 600  # seconds for one clip


def speak(voice: str, text: str, language: str = "en", speed: float = 1.0) -> Samples:
    """Mono samples at 24 kHz. The same arguments give the same sound in the built-in engines."""
    engine, _, name = voice.partition(":")
    if engine not in ENGINES or not name:
        raise VoiceError(f"'{voice}' is not a voice; write engine:name with {', '.join(ENGINES)}")
    if engine not in ("python", "command") and not re.fullmatch(r"\w[\w+-]*", name):
        raise VoiceError(f"{voice}: a voice's name has only letters, digits, _, + and -")
    return ENGINES[engine](name, text, language, speed)


def _run(command: list[str], text: str) -> Samples:
    """Run a synthesiser, with no shell. The text is its standard input, `{out}` its audio file."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "clip.wav"
        try:
            finished = subprocess.run(
                [part.replace("{out}", str(out)) for part in command],
                input=text.encode(),
                capture_output=True,
                timeout=COMMAND_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise VoiceError(f"cannot run {command[0]}: {first_line(error)}") from error
        if finished.returncode or not out.exists() or not out.stat().st_size:
            reason = " ".join(finished.stderr.decode(errors="replace").split())[:200]
            raise VoiceError(f"{command[0]} failed: {reason or 'it wrote no audio'}")
        return read_mono(out)


def espeak(name: str, text: str, language: str, speed: float) -> Samples:
    """A variant such as `m3`, or an accent and a variant such as `en-gb-scotland+f2`."""
    voice = name if "+" in name else f"{'en-us' if language == 'en' else language}+{name}"
    pace = str(round(165 * speed))  # words a minute
    return _run(["espeak-ng", "--stdin", "-b", "1", "-v", voice, "-s", pace, "-w", "{out}"], text)


def flite(name: str, text: str, language: str, speed: float) -> Samples:
    stretch = f"duration_stretch={1 / speed:.3f}"
    return _run(["flite", "-voice", name, "--setf", stretch, "-f", "-", "-o", "{out}"], text)


def festival(name: str, text: str, language: str, speed: float) -> Samples:
    stretch = f"(Parameter.set 'Duration_Stretch {1 / speed:.3f})"
    return _run(["text2wave", "-eval", f"(begin (voice_{name}) {stretch})", "-o", "{out}"], text)


def command(name: str, text: str, language: str, speed: float) -> Samples:
    """`my-tts --lang {language} --speed {speed} --to {out}`"""
    parts = [part.replace("{language}", language) for part in shlex.split(name)]
    return _run([part.replace("{speed}", f"{speed:g}") for part in parts], text)


def python(name: str, text: str, language: str, speed: float) -> Samples:
    """`package.module:function`, called with text, language and speed; returns 24 kHz samples."""
    try:
        return check_samples(pkgutil.resolve_name(name)(text, language, speed), f"python:{name}")
    except AntiphonError:
        raise
    except Exception as error:  # the user's own code
        raise VoiceError(f"python:{name} failed: {first_line(error)}") from error


ENGINES: dict[str, Callable[[str, str, str, float], Samples]] = {
    engine.__name__: engine for engine in (kokoro, piper, espeak, flite, festival, command, python)
}
