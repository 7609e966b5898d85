"""Prints the gains that define workunits/dsp/filters/band_filter.cc. It needs SciPy.

The filter need not be flat, because whitening divides by its gain. So a linear program keeps
every alias 130 dB under a signal of the same frequency, and loses the least at the usable edge.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

Floats: TypeAlias = NDArray[np.float64]

FRAMES = 24
GAINS = 16
USABLE_HALF_WIDTH = 0.43
FADE_WIDTH = 0.02
LARGEST_ALIAS = 10 ** (-131.5 / 20)  # The rest is for the taps' rounding to floats.


def responses(frequencies: Floats, decimation: int) -> Floats:
    """A row for each frequency, in units of the band's rate, and a column for each gain."""
    times = np.arange(-FRAMES * decimation // 2, FRAMES * decimation // 2 + 1) / decimation
    taps = np.cos(2 * np.pi * np.outer(times, np.arange(GAINS)) / FRAMES) / (FRAMES * decimation)
    taps[:, 1:] *= 2
    return np.cos(2 * np.pi * np.outer(frequencies, times)) @ taps


def main() -> None:
    reach = USABLE_HALF_WIDTH + FADE_WIDTH
    band = np.linspace(-reach, reach, 901)
    outside = np.maximum(np.abs(band) - USABLE_HALF_WIDTH, 0)
    fade = (1 + np.cos(np.pi * outside / FADE_WIDTH))[:, None] / 2
    falls = np.diff(responses(np.linspace(0, 0.5, 200), 8), axis=0)
    never_positive = [falls]
    for decimation in (2, 3, 4, 8, 64):
        for image in range(1, min(decimation, 4)):
            alias = responses(band + image, decimation) * fade / LARGEST_ALIAS
            own = responses(band, decimation)
            never_positive += [(alias - own) / 100, (-alias - own) / 100]
    rows = np.vstack(never_positive)
    edge = responses(np.array([USABLE_HALF_WIDTH]), 8)[0]
    best = linprog(-edge, rows, np.zeros(len(rows)), np.eye(1, GAINS), [1], bounds=(-2, 2))
    print(", ".join(f"{gain:.10g}" for gain in best.x))
    print(f"{20 * np.log10(edge @ best.x):.1f} dB at the usable edge")


if __name__ == "__main__":
    main()
