"""Small made-up recordings."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 2000
QUICK: dict[str, Any] = {"max_drift": 4, "searches": ["spikes"], "false_alarms": 0.001}


def noise(seconds: float) -> NDArray[Any]:
    samples = np.random.default_rng(1).normal(size=(round(seconds * RATE_HZ), 2))
    return np.asarray(samples @ np.array([1, 1j]))


def voltages() -> NDArray[Any]:
    """A strong carrier at -400 Hz, and a faint tone that falls from 300 Hz by 2.5 Hz/s."""
    t = np.arange(4 * RATE_HZ) / RATE_HZ
    carrier = np.exp(2j * np.pi * -400 * t)
    return np.asarray(noise(4) + carrier + 0.3 * np.exp(2j * np.pi * (300 - 1.25 * t) * t))


def write_sky(path: Path) -> Path:
    voltages().astype(np.complex64).tofile(path)
    return path
