"""Install Antiphon from this checkout into .venv, if it is not there yet, and run it.

python3 start.py talk    any `antiphon` command
python3 start.py test    the tests; further arguments go to pytest
python3 start.py dev     only install what the tests, linters and benchmarks need
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
VERSION = (ROOT / ".python-version").read_text().strip()
TORCH = "torch==2.16.0"  # the release that the tests are run on
# Without their own requirements, which pin an older PyTorch or need a compiler.
ORACLES = ["moshi==0.2.13", "resemblyzer==0.1.4"]
PROGRAMS = ["chromium", "espeak-ng", "festival", "flite", "openssl"]
VOICES = ["festvox-hi-nsk", "festvox-te-nsk"]
LIGHT_COMMANDS = {"talk", "reply", "info", "init", "speed", "export", "--help"}


def make_environment() -> None:
    """With the Python that all the libraries have builds for, whichever one runs this file."""
    if not PYTHON.exists():
        is_running = sys.version.startswith(f"{VERSION}.")
        python = sys.executable if is_running else shutil.which(f"python{VERSION}")
        if not python:
            sys.exit(f"error: Antiphon needs Python {VERSION}; put python{VERSION} on PATH")
        subprocess.run([python, "-m", "venv", ENVIRONMENT], check=True)
    found = subprocess.check_output([PYTHON, "--version"], text=True).strip()
    if not found.startswith(f"Python {VERSION}."):
        sys.exit(f"error: {ENVIRONMENT} has {found}, not {VERSION}; delete it and run this again")


def install(extras: str) -> None:
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    note = ENVIRONMENT / f"installed{extras}"
    if note.exists() and note.read_text() == wanted:
        return
    make_environment()
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    subprocess.run([*pip, TORCH, "-e", f"{ROOT}{extras}"], check=True, stdout=sys.stderr)
    if extras == "[dev]":
        subprocess.run([*pip, "--no-deps", *ORACLES], check=True, stdout=sys.stderr)
    note.write_text(wanted)


def install_programs() -> None:
    """As root on Debian. Elsewhere, the tests that need a missing program are skipped."""
    if not shutil.which("apt-get") or os.geteuid():
        return
    has_voices = not subprocess.run(["dpkg", "-s", *VOICES], capture_output=True).returncode
    if has_voices and all(map(shutil.which, PROGRAMS)):
        return
    quiet = {
        "stdout": subprocess.DEVNULL,
        "env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
    }
    subprocess.run(["apt-get", "update"], check=True, **quiet)
    subprocess.run(["apt-get", "install", "-y", *PROGRAMS, *VOICES], check=True, **quiet)


def main(command: str = "--help", *arguments: str) -> int:
    if command in ("dev", "test"):
        install("[dev]")
        install_programs()
        tests = [PYTHON, "-m", "pytest", *arguments]
        return subprocess.call(tests, cwd=ROOT) if command == "test" else 0
    install("" if command in LIGHT_COMMANDS else "[train,voices]")
    process = subprocess.Popen([PYTHON, "-m", "antiphon", command, *arguments])
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # it gets Ctrl-C too, and may need time to save
            continue


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError:
        sys.exit("error: the installation failed; the cause is above")
