"""Running gpuclient and gpuserver, with keywords for their flags."""

import os
import shutil
import signal
import subprocess
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, TypeAlias, TypeGuard

import numpy as np

from chirpgrid.errors import ChirpgridWarning, Error, UsageError

AnyPath: TypeAlias = str | os.PathLike[str]

USAGE_STATUS = 2
_SECONDS_TO_STOP = 10
_FLAGS_WITH_COMMAS = ("--searches", "--device", "--observatory")


def find_program(name: str, folder: AnyPath | None) -> str:
    found = shutil.which(name, path=None if folder is None else path_word(folder))
    if found is None:
        raise Error(
            f"{name} is not {'on the PATH' if folder is None else f'in {folder}'}: install "
            "Chirpgrid's programs, or give their folder as programs="
        )
    return found


def path_word(path: AnyPath) -> str:
    """An absolute path cannot be taken for a flag or a subcommand."""
    if not os.fspath(path):
        raise UsageError("a path is empty")
    return str(Path(path).expanduser().absolute())


def _value_word(value: object) -> str:
    if isinstance(value, np.datetime64):
        return f"{np.datetime_as_string(value, unit='ns')}Z"
    if isinstance(value, datetime):
        in_utc = value.astimezone(UTC) if value.tzinfo else value
        return f"{in_utc.replace(tzinfo=None).isoformat()}Z"
    if isinstance(value, os.PathLike):
        return path_word(value)
    return ":".join(map(str, value)) if _is_several(value) else str(value)


def _is_several(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, list | tuple | set) or getattr(value, "ndim", 0) > 0


def _values_of(flag: str, value: object) -> list[str]:
    """One for each time that the flag is given."""
    if not _is_several(value):
        return [_value_word(value)]
    parts = list(value)
    if flag in _FLAGS_WITH_COMMAS:
        return [",".join(map(_value_word, parts))]
    is_one_range = flag == "--mask" and not any(_is_several(p) or ":" in str(p) for p in parts)
    return [_value_word(part) for part in ([parts] if parts and is_one_range else parts)]


def flag_words(keywords: Mapping[str, object]) -> list[str]:
    """`max_drift=5` gives `--max-drift=5`, and `swap_iq=True` gives `--swap-iq`."""
    words = []
    for name, value in keywords.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if isinstance(value, bool | np.bool_):
            words += [flag] if value else []
        elif value is not None:
            # After "=", a value may start with a dash, but may not be empty.
            for word in _values_of(flag, value):
                words += [f"{flag}={word}"] if word else [flag, ""]
    return words


@contextmanager
def running(
    words: list[str], stdout: IO[bytes] | int, stderr: IO[bytes] | int
) -> Iterator["subprocess.Popen[str]"]:
    """The program never outlives the block, whether that ends by Ctrl-C or by an error."""
    with subprocess.Popen(
        words,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(_SECONDS_TO_STOP)
            finally:
                process.kill()


def cause_of_failure(name: str, status: int, messages: list[str]) -> str:
    if status < 0:
        hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
        return f"{name} was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
    own = [line for line in messages if line.startswith(f"{name}: ") and not _is_warning(line)]
    lines = own or messages[-1:] or [f"{name} exited with status {status}"]
    return "\n".join(line.removeprefix(f"{name}: ").removeprefix("error: ") for line in lines)


def _is_warning(message: str) -> bool:
    return ": warning: " in message


def pass_on_warnings(messages: list[str], stacklevel: int) -> None:
    for message in filter(_is_warning, messages):
        warnings.warn(message.replace(": warning: ", ": ", 1), ChirpgridWarning, stacklevel + 1)


def run(words: list[str]) -> str:
    """Returns what the program printed."""
    with running(words, subprocess.PIPE, subprocess.PIPE) as process:
        printed, said = process.communicate()
    messages = said.splitlines()
    if process.returncode != 0:
        cause = cause_of_failure(Path(words[0]).name, process.returncode, messages)
        raise UsageError(cause) if process.returncode == USAGE_STATUS else Error(cause)
    pass_on_warnings(messages, stacklevel=4)
    return printed
