"""How much of `cadence_bench verdicts`' faint interference must pass as events, whatever the test.

It simulates the likelihood-ratio test, which is the best there is. That test is told the track,
the tone's shape and strength, and how far it may wander. The noise is Gaussian. An argument
scales the interference's strength.
"""

import sys
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

# As in made_up_cadence.cc and cadence_bench.cc.
CHANNEL_HZ = 2.794
SPECTRUM_S = 18.25
SPECTRA = 16
NOISE = np.sqrt(2 / 204)
DEPTH_HZ = 0.68
DRIFTS_HZ_PER_S = np.linspace(0.115, 0.385, 10)
OFFSETS_HZ = np.linspace(-50, 50, 101)
ON_TRACK = len(OFFSETS_HZ) // 2

LOST_SOURCES = 0.009
TRIALS = 20_000  # For each drift.
SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
FAINT = 0.75 * SCALE
WEAK = 0.5 * SCALE


def overlaps_of_paths(drift_hz_per_s: float) -> Array:
    """The inner products of tones at the search's depth, in the noise's variance."""
    times_s = (np.arange(SPECTRA * 20) + 0.5) / 20 * SPECTRUM_S
    tone_hz = OFFSETS_HZ[:, None] + drift_hz_per_s * times_s
    powers = np.sinc(tone_hz[..., None] / CHANNEL_HZ - np.arange(-30, 75)) ** 2
    spectra = powers.reshape(len(OFFSETS_HZ), SPECTRA, 20, -1).mean(axis=2)
    shapes = spectra.reshape(len(OFFSETS_HZ), -1) * DEPTH_HZ / CHANNEL_HZ / NOISE
    return shapes @ shapes.T


def odds_of_cases(sums: Array, overlaps: Array) -> list[Array]:
    """For each case and trial, from the sums along every path of three off-target scans."""
    weak, faint = (np.exp(s * sums - s * s * np.diag(overlaps) / 2) for s in (WEAK, FAINT))
    return [
        weak[..., ON_TRACK].prod(axis=1),
        faint[..., ON_TRACK].mean(axis=1),
        faint.mean(axis=2).prod(axis=1),
    ]


def simulate(drift_hz_per_s: float, random: np.random.Generator) -> list[list[Array]]:
    """The odds, by what is there (noise, and then each case), the case tested for and the trial."""
    overlaps = overlaps_of_paths(drift_hz_per_s)
    noise = random.multivariate_normal(np.zeros(len(overlaps)), overlaps, (TRIALS, 3))
    tones = [
        0,
        WEAK * overlaps[ON_TRACK],
        FAINT * np.outer([0, 1, 0], overlaps[ON_TRACK]),
        FAINT * overlaps[random.integers(len(overlaps), size=(TRIALS, 3))],
    ]
    print(
        f"{drift_hz_per_s:.3f} Hz/s: faint is {FAINT * np.diag(overlaps).mean() ** 0.5:.1f} sigma"
    )
    return [odds_of_cases(noise + tone, overlaps) for tone in tones]


def percent_passing(in_noise: Array, in_case: Array) -> float:
    return 100 * float(np.mean(in_case < np.quantile(in_noise, 1 - LOST_SOURCES)))


def main() -> None:
    random = np.random.default_rng(1)
    noise, *cases = np.concatenate([simulate(d, random) for d in DRIFTS_HZ_PER_S], axis=2)
    print("Events of 100, with a test for that case alone, and with one test for all three:")
    names = [
        "At 0.5 times off target",
        "Faint in one off-target scan",
        "Up to 50 Hz away, and faint",
    ]
    for i, (name, odds) in enumerate(zip(names, cases, strict=True)):
        alone = percent_passing(noise[i], odds[i])
        together = percent_passing(noise.sum(axis=0), odds.sum(axis=0))
        print(f"{alone:5.1f} {together:5.1f}  {name}")


if __name__ == "__main__":
    main()
