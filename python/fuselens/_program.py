"""Runs the program. It is a process of its own, so its libraries never meet those of the caller."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PROGRAM = os.environ.get("FUSELENS_PROGRAM") or str(Path(__file__).with_name("bundle") / "bin/fuselens")


class Error(RuntimeError):
    """The program failed, and has written nothing. `exit_code` is as on the command line."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def environment() -> dict[str, str]:
    """The program looks for the package `tokenizers` in this Python too."""
    return {**os.environ, "FUSELENS_WHEEL_PYTHON": sys.executable}


def run(words: Sequence[str]) -> str:
    """Gives the standard output. A report is an answer, whatever the exit code."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [PROGRAM, *words],
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        errors="replace",
        env=environment(),
    ) as process:
        try:
            report, complaint = process.communicate()
        except BaseException:
            # On this the program cleans up. A second SIGINT, after the terminal's, would end it at once.
            process.terminate()
            process.communicate()
            raise
    code = process.returncode
    if code < 0 or (code != 0 and not report):
        raise Error(complaint.strip().removeprefix("fuselens: ") or f"The program ended with {code}.", code)
    return report
