"""`gpuclient search`, as a function."""

import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from numbers import Number
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import TqdmWarning

from chirpgrid.arrays import write_array
from chirpgrid.errors import SearchError, UsageError
from chirpgrid.programs import (
    USAGE_STATUS,
    AnyPath,
    cause_of_failure,
    find_program,
    flag_words,
    pass_on_warnings,
    path_word,
    running,
)
from chirpgrid.tables import table

# Without ipywidgets, a notebook gets a bar of text, which is as good and needs no warning.
with warnings.catch_warnings(action="ignore", category=TqdmWarning):
    from tqdm.auto import tqdm

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


def search(
    path_or_array: AnyPath | Iterable[AnyPath] | ArrayLike,
    max_drift: float | None = None,
    *,
    pictures: int = 10,
    progress: bool = True,
    programs: AnyPath | None = None,
    **flags: Any,
) -> pd.DataFrame:
    """Searches recordings on this machine, and returns a row for each signal, the strongest first.

    Args:
        path_or_array: A file or folder, several of them, or an array. One dimension holds voltages,
            complex or real, and needs `sample_rate`. Two hold powers by time and frequency, and
            need `first_channel_hz`, `channel_step_hz` and `spectrum_s`.
        max_drift: The fastest drift to try, either way, in Hz/s.
        pictures: How many of the strongest rows keep their pictures, for `draw`.
        progress: Whether to show a progress bar.
        programs: The folder of gpuclient, if that is not on the PATH.
        **flags: Any flag of `gpuclient search`, such as `center_frequency=1420e6`, `from_=10`,
            `mask=[(1574e6, 1577e6)]`, `report="out.html"` or `events=True`.

    Returns:
        The columns of `gpuserver export`. `attrs["searches"]` says what was searched and how
        deeply, and `attrs["messages"]` has all that the program said.

    Raises:
        UsageError: If an argument is wrong.
        SearchError: If any recording could not be searched.
    """
    program = find_program("gpuclient", programs)
    flags.update(max_drift=max_drift, pictures=pictures)
    # As gpuclient does, it avoids /tmp, which is often memory.
    scratch = None if os.environ.get("TMPDIR") or not os.access("/var/tmp", os.W_OK) else "/var/tmp"
    with (
        tempfile.TemporaryDirectory(prefix="chirpgrid-", dir=scratch) as folder,
        tempfile.TemporaryFile(dir=folder) as printed,
    ):
        paths = _paths_of(path_or_array, Path(folder), flags)
        words = [program, "search", "--machine-readable", *flag_words(flags), *paths]
        status, messages = _run_with_progress(words, printed, progress)
        # An array's temporary file means nothing to the caller.
        messages = [line.replace(f"{folder}/", "") for line in messages]
        printed.seek(0)
        results = printed.read()
    signals = _table_of(json.loads(results), messages) if results.endswith(b"}\n") else None
    pass_on_warnings(messages, stacklevel=2)
    if status == 0 and signals is not None:
        return signals
    if status == 0:
        return _show_estimate(messages + results.decode().splitlines())
    # Without results, the last line says why. The others are notes, such as the choice of device.
    causes = [line for line in messages if line.startswith("gpuclient: error: ")]
    if signals is None:
        causes += [line for line in messages[-1:] if line not in causes]
    cause = cause_of_failure("gpuclient", status, causes)
    raise UsageError(cause) if status == USAGE_STATUS else SearchError(cause, signals)


def _show_estimate(messages: list[str]) -> pd.DataFrame:
    """A dry run has no columns, so that it cannot pass for a search that found nothing."""
    print(*messages, sep="\n")
    nothing = pd.DataFrame()
    nothing.attrs["messages"] = messages
    return nothing


def _holds_numbers(given: object) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Number)
    return hasattr(given, "__array__") and np.asanyarray(given).dtype.kind not in "UO"


def _paths_of(given: object, folder: Path, flags: dict[str, Any]) -> list[str]:
    if _holds_numbers(given):
        return [path_word(write_array(np.asanyarray(given), folder, flags))]
    words = []
    for path in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if not isinstance(path, str | os.PathLike):
            raise UsageError(f"give paths or one array, not {type(path).__name__}")
        words.append(path_word(path))
    if not words:
        raise UsageError("there are no paths to search")
    return words


def _run_with_progress(words: list[str], stdout: IO[bytes], shown: bool) -> tuple[int, list[str]]:
    """Returns the exit status and the messages."""
    messages = []
    with (
        tqdm(total=1.0, desc="Searching", bar_format=_BAR, disable=not shown) as bar,
        running(words, stdout, subprocess.PIPE) as process,
    ):
        for line in process.stderr or ():
            if line.startswith('{"progress":') and line.endswith("}\n"):
                bar.update(json.loads(line)["progress"] - bar.n)
            else:
                messages.append(line.rstrip("\n"))
        if process.wait() == 0:
            bar.update(1 - bar.n)
    return process.returncode, messages


def _table_of(results: dict[str, Any], messages: list[str]) -> pd.DataFrame:
    signals = table(results.pop("fields"), results.pop("rows"))
    # pandas copies attrs at every step, which is quick only for text.
    pictures = {str(one["signal"]["id"]): json.dumps(one) for one in results.pop("pictures")}
    signals.attrs = results | {"messages": messages, "pictures": pictures}
    return signals
