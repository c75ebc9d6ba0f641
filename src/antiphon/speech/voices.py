"""Text to speech. A voice is named `engine:name`, such as `kokoro:af_heart`."""

import pkgutil
import re
import shlex
import subprocess
import tempfile
import unicodedata
from collections.abc import Callable
from functools import cache
from pathlib import Path

from antiphon.audio import Samples, check_samples, read_mono
from antiphon.errors import AntiphonError, VoiceError, first_line
from antiphon.speech.neural_voices import kokoro, piper
from antiphon.text.languages import language_code

COMMAND_TIMEOUT = 600  # seconds for one clip


def speak(voice: str, text: str, language: str = "en", speed: float = 1.0) -> Samples:
    """Mono samples at 24 kHz. The same arguments give the same sound in the built-in engines."""
    engine, _, name = voice.partition(":")
    if engine not in ENGINES or not name:
        raise VoiceError(f"'{voice}' is not a voice; write engine:name with {', '.join(ENGINES)}")
    if engine not in ("python", "command") and not re.fullmatch(r"\w[\w+-]*", name):
        raise VoiceError(f"{voice}: a voice's name has only letters, digits, _, + and -")
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z]+)?", language):  # it may come from a script
        raise VoiceError(f"'{language[:40]}' is not a language code, such as en or hi")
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


@cache
def _listing(*command: str) -> list[str]:
    """A synthesiser's voices. Given an unknown name, it would quietly use another."""
    try:
        return subprocess.run(command, capture_output=True, errors="replace").stdout.split()
    except OSError as error:
        raise VoiceError(f"cannot run {command[0]}: {first_line(error)}") from error


def espeak(name: str, text: str, language: str, speed: float) -> Samples:
    """A variant such as `m3`, or an accent and a variant such as `en-gb-scotland+f2`."""
    accent, _, variant = name.rpartition("+")
    if f"!v/{variant}" not in _listing("espeak-ng", "--voices=variant"):
        raise VoiceError(f"espeak:{name}: no such variant; see `espeak-ng --voices=variant`")
    if language_code(accent) != language_code(language):
        accent = "en-us" if language == "en" else language
    voice = f"{accent}+{variant}"
    pace = str(round(165 * speed))  # words a minute
    return _run(["espeak-ng", "--stdin", "-b", "1", "-v", voice, "-s", pace, "-w", "{out}"], text)


def flite(name: str, text: str, language: str, speed: float) -> Samples:
    if language_code(language) != "en":
        raise VoiceError(f"flite:{name} speaks only English, not '{language}'")
    if name not in _listing("flite", "-lv"):
        raise VoiceError(f"flite:{name}: no such voice; see `flite -lv`")
    stretch = f"duration_stretch={1 / speed:.3f}"
    return _run(["flite", "-voice", name, "--setf", stretch, "-f", "-", "-o", "{out}"], text)


def festival(name: str, text: str, language: str, speed: float) -> Samples:
    """`hindi_NSK_diphone`. The Indian voices choose no intonation, and fail without one."""
    # Their pauses last over a second, and hum loudly enough to pass for speech.
    pauses = "(set! duration_ph_info (cons '(pau 0.02 0) duration_ph_info))" * ("NSK" in name)
    setup = (
        f"(begin (Parameter.set 'Int_Method 'DuffInt) (Parameter.set 'Duration_Stretch 1) "
        f"(voice_{name}) {pauses} (Parameter.set 'Duration_Stretch "
        f"(/ (Parameter.get 'Duration_Stretch) {speed:.3f})))"
    )
    # The Hindi voice crashes on a separate nukta, which is how NFC writes these eight letters.
    for letter in map(chr, range(0x958, 0x960)):
        text = text.replace(unicodedata.normalize("NFC", letter), letter)
    text = text.replace("\N{DEVANAGARI SIGN NUKTA}", "")
    return _run(["text2wave", "-eval", setup, "-o", "{out}"], text)


def command(name: str, text: str, language: str, speed: float) -> Samples:
    """`my-tts --lang {language} --speed {speed} --to {out}`"""
    try:
        parts = [part.replace("{language}", language) for part in shlex.split(name)]
    except ValueError as error:
        raise VoiceError(f"command:{name}: {error}") from error
    if not any("{out}" in part for part in parts):
        raise VoiceError(f"command:{name}: write {{out}} where the audio file's name goes")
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
