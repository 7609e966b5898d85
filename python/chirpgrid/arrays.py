"""Writing an array to a file that gpuclient reads."""

import struct
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from chirpgrid.errors import UsageError

_VALUES_A_WRITE = 1 << 22  # An array may be mapped from a file that is larger than memory.
_SPECTRA_KEYWORDS = ("first_channel_hz", "channel_step_hz", "spectrum_s")


def write_array(array: NDArray[Any], folder: Path, keywords: dict[str, Any]) -> Path:
    """Takes from `keywords` what goes into the file, and adds what is needed to read it."""
    if array.dtype.kind not in "iufc":
        raise UsageError(f"the array holds {array.dtype}, not numbers")
    if array.size == 0:
        raise UsageError("the array is empty")
    if keywords.get("format") is not None:
        raise UsageError("format is for files: an array's dtype tells what it holds")
    # Blimpy's powers have an axis for their one polarisation, and MATLAB's voltages are a column.
    if array.ndim == 3 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and 1 in array.shape and keywords.get("sample_rate") is not None:
        array = array.ravel()
    if array.ndim == 1:
        return _write_voltages(array, folder / "array", keywords)
    if array.ndim == 2 and array.dtype.kind != "c":
        return _write_spectra(array, folder / "array.fil", keywords)
    raise UsageError(
        f"the array is {array.dtype} of shape {array.shape}: give voltages in one dimension, "
        "or powers by time and frequency in two"
    )


def _write_voltages(array: NDArray[Any], path: Path, keywords: dict[str, Any]) -> Path:
    if keywords.get("sample_rate") is None:
        raise UsageError("an array of voltages needs sample_rate, in Hz")
    is_complex = array.dtype.kind == "c"
    keywords.update(format="cf32_le" if is_complex else "rf32_le", trust_format=True)
    with path.open("wb") as file:
        _write_values(array, "<c8" if is_complex else "<f4", file)
    return path


def _write_spectra(array: NDArray[Any], path: Path, keywords: dict[str, Any]) -> Path:
    if missing := [name for name in _SPECTRA_KEYWORDS if keywords.get(name) is None]:
        raise UsageError(
            f"an array of powers by time and frequency needs {', '.join(missing)}; "
            "for I and Q in two columns, give array @ [1, 1j]"
        )
    first_hz, step_hz, spectrum_s = (_take_number(name, keywords) for name in _SPECTRA_KEYWORDS)
    fields = {
        "data_type": struct.pack("<i", 1),
        "nbits": struct.pack("<i", 32),
        "nifs": struct.pack("<i", 1),
        "nchans": struct.pack("<i", array.shape[1]),
        "fch1": struct.pack("<d", first_hz / 1e6),
        "foff": struct.pack("<d", step_hz / 1e6),
        "tsamp": struct.pack("<d", spectrum_s),
    }
    with path.open("wb") as file:
        for key, value in ({"HEADER_START": b""} | fields | {"HEADER_END": b""}).items():
            file.write(struct.pack("<i", len(key)) + key.encode() + value)
        _write_values(array, "<f4", file)
    return path


def _take_number(name: str, keywords: dict[str, Any]) -> float:
    value = keywords.pop(name)
    try:
        return float(value)
    except (TypeError, ValueError):
        raise UsageError(f"{name} takes a number, not {value!r}") from None


def _write_values(array: NDArray[Any], dtype: str, file: IO[bytes]) -> None:
    rows = max(_VALUES_A_WRITE * len(array) // array.size, 1)
    for first in range(0, len(array), rows):
        # The search leaves out what is not a number.
        file.write(np.ma.filled(array[first : first + rows].astype(dtype), np.nan).tobytes())
