"""The files that `make` builds, and the other programs that we run."""

import ctypes
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from barebench.errors import Refusal

ROOT = Path(__file__).resolve().parents[2]
PR_SET_PDEATHSIG = 1


def built(name: str) -> Path:
    path = Path(os.environ.get("BAREBENCH_BUILD", ROOT / "build")).resolve() / name
    if not path.exists():
        raise Refusal(f"{path} is missing: run `make` in {ROOT}")
    return path


def program(name: str | Path) -> str:
    found = shutil.which(name)
    if not found:
        raise Refusal(f"{name} is not installed")
    return found


def run_tool(command: Sequence[str | Path], **options: Any) -> bytes:
    """Runs a program to its end and returns its output, or refuses with what it said."""
    done = subprocess.run([program(command[0]), *command[1:]], capture_output=True, **options)
    if done.returncode:
        raise Refusal(f"{command[0]} failed:\n{done.stderr.decode(errors='replace').rstrip()}")
    output: bytes = done.stdout
    return output


def spawn(command: Sequence[str | Path], **options: Any) -> "subprocess.Popen[bytes]":
    """Starts a program that dies with this one, even if this one is killed."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [program(command[0]), *command[1:]],
        preexec_fn=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        start_new_session=True,  # Ctrl-C is ours to handle
        **options,
    )
